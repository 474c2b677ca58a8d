import { runDemoAgent } from '../harnesses/demo/agent';

void runDemoAgent(process.argv.slice(2));
