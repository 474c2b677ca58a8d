import { orLog } from '../../data/os/debug-log';
import { startJob } from '../../data/os/jobs';
import { refOf } from '../../data/os/processes';
import { updateAgentChecks } from '../../data/store/checks';
import { commandsOf } from '../../domain/check';
import type { Recording } from './recording';

/** An agent that ends prompts faster than its checks run loses the oldest that wait. */
const MOST_AT_ONCE = 4;

/** At the end of a prompt, starts a process that checks the agent's work, if the user has turned that on. */
export function startAutoCheck({ agent, spec, state, config, isOff }: Recording): void {
  // A run checks the agents that it manages.
  if (!config.checks.auto || !commandsOf(config.checks).length || spec.run || isOff) return;
  const id = crypto.randomUUID();
  orLog('starting a check', () => {
    updateAgentChecks(agent, ({ running }) => {
      // With a tag of its own, it outlives a stop or a rollback of the agent.
      const child = startJob('auto-check', [agent.root, agent.name, id], { tag: id });
      for (const run of running.slice(1, 2 - MOST_AT_ONCE)) run.isCancelled = true;
      if (child.pid) running.push({ id, process: refOf(child.pid), turn: state.head, isCancelled: false });
    });
  });
}
