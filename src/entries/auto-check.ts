import { runAutoCheck } from '../core/checks/check-agent';
import { logError } from '../data/os/debug-log';
import { interruptible } from '../data/os/interruption';
import { AgentPaths } from '../data/store/paths';

const [root = '', name = '', id = ''] = process.argv.slice(2);
const context = { root, progress: (): void => undefined };

interruptible((stop) => runAutoCheck(new AgentPaths(root, name), id, { ...context, stop })).catch((error) =>
  logError(`checking ${name}`, error),
);
