import { watchLimit } from '../core/lifecycle/after-limit';
import { logCrashes } from '../data/os/debug-log';
import { AgentPaths } from '../data/store/paths';
import { HARNESSES } from '../harnesses/list';

logCrashes();
const [root = '', name = '', harness] = process.argv.slice(2);
const context = { workspace: { root }, root, cwd: root, harnesses: HARNESSES, progress: (): void => undefined };
void watchLimit(new AgentPaths(root, name), harness, context);
