import { keepMonitor } from '../features/automation/runner/keeper';

const [root = '', id] = process.argv.slice(2);
void keepMonitor(root, Number(id));
