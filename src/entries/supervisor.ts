import { launchableHarness } from '../core/harness/lookup';
import { withRecording } from '../core/record/recording';
import { adoptEnvironment } from '../core/runtime/supervisor/environment';
import { supervise } from '../core/runtime/supervisor/supervise';
import { onLimitFollower } from '../core/runtime/usage-limit';
import { logError } from '../data/os/debug-log';
import { AgentPaths } from '../data/store/paths';
import { startWantedRunner } from '../features/automation/runner/presence';
import { HARNESSES } from '../harnesses/list';

// Every agent has one, so it has a small bundle of its own.
process.on('uncaughtExceptionMonitor', (error) => logError('crashing', error));
const [root = '', name = ''] = process.argv.slice(2);
const agent = new AgentPaths(root, name);
// Waits for the lock, which our parent holds. We exit unless it recorded us as the supervisor.
const { spec, state } = withRecording(agent, (recording) => recording);
if (state.supervisor?.pid === process.pid) {
  adoptEnvironment(agent);
  const followLimit = onLimitFollower(agent);
  const startHelpers = (): void => {
    followLimit();
    startWantedRunner(root);
  };
  setInterval(startHelpers, 500).unref();
  void supervise(agent, launchableHarness(HARNESSES, name, spec)).finally(startHelpers);
}
