import { runDemoAgent } from '../agent';

void runDemoAgent(process.argv.slice(2));
