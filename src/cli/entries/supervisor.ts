import { startWantedRunner } from '../../automation/runner/presence';
import { AgentPaths } from '../../data/paths';
import { launchableHarness } from '../../harnesses/lookup';
import { adoptEnvironment } from '../../harnesses/supervisor/environment';
import { supervise } from '../../harnesses/supervisor/supervise';
import { withRecording } from '../../recorder/recording';
import { HARNESSES } from '../harness-list';

const [root = '', name = ''] = process.argv.slice(2);
const agent = new AgentPaths(root, name);
// The command that started us still holds the lock, and has yet to save that it did. If it is killed first, we are nobody.
const { spec, state } = withRecording(agent, (recording) => recording);
if (state.supervisor?.pid === process.pid) {
  adoptEnvironment(agent);
  setInterval(startWantedRunner, 500, root).unref();
  void supervise(agent, launchableHarness(HARNESSES, name, spec)).finally(() => startWantedRunner(root));
}
