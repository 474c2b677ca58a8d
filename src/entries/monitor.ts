import { logCrashes } from '../data/os/debug-log';
import { keepMonitor } from '../features/automation/runner/keeper';

logCrashes();
const [root = '', id] = process.argv.slice(2);
void keepMonitor(root, Number(id));
