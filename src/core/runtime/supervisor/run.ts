import type { AgentPaths } from '../../../data/store/paths';
import type { Harnesses } from '../../harness/harness';
import { launchableHarness } from '../../harness/lookup';
import { withRecording } from '../../record/recording';
import { onLimitFollower } from '../usage-limit';
import { adoptEnvironment } from './environment';
import { supervise } from './supervise';

/** The supervisor's process. It calls `tend` twice a second, and once more at its end. */
export async function runSupervisor(agent: AgentPaths, harnesses: Harnesses, tend: () => void): Promise<void> {
  // Waits for the lock, which our parent holds. We exit unless it recorded us as the supervisor.
  const { spec, state } = withRecording(agent, (recording) => recording);
  if (state.supervisor?.pid !== process.pid) return;
  adoptEnvironment(agent);
  const followLimit = onLimitFollower(agent);
  const startHelpers = (): void => {
    followLimit();
    tend();
  };
  setInterval(startHelpers, 500).unref();
  await supervise(agent, launchableHarness(harnesses, agent.name, spec)).finally(startHelpers);
}
