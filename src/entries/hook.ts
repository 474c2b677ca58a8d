import type { HookAdapter } from '../core/harness/hooks/adapter';
import { runHook } from '../core/harness/hooks/run';
import { ensureSupervisor } from '../core/runtime/supervisor/start';
import { logError } from '../data/os/debug-log';

const [name, origin] = process.argv.slice(2);
// The bundler takes in every file that this pattern matches. Only the one that is named is run.
import(`../harnesses/${name}/hook.ts`)
  .then(({ adapter }: { adapter: HookAdapter }) => runHook(adapter, origin === 'launched', ensureSupervisor))
  // Whatever goes wrong here, the agent goes on.
  .catch((error) => logError(`running a hook of ${name}`, error));
