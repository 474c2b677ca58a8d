import { spawn } from 'node:child_process';
import { logError } from '../../data/os/debug-log';
import { refOf, TAG_VARIABLE } from '../../data/os/processes';
import { updateAgentChecks } from '../../data/store/checks';
import { bundlePath } from '../../data/store/paths';
import { commandsOf } from '../../domain/check';
import type { Recording } from './recording';

/** An agent that ends prompts faster than its checks run loses the oldest that wait. */
const MOST_AT_ONCE = 4;

/** At the end of a prompt, starts a process that checks the agent's work, if the user has turned that on. */
export function startAutoCheck({ agent, spec, state, config, isOff }: Recording): void {
  // A run checks the agents that it manages.
  if (!config.checks.auto || !commandsOf(config.checks).length || spec.run || isOff) return;
  const id = crypto.randomUUID();
  try {
    updateAgentChecks(agent, ({ running }) => {
      // With a tag of its own, it outlives a stop or a rollback of the agent.
      const env = { ...process.env, [TAG_VARIABLE]: id };
      const argv = [bundlePath('auto-check.js'), agent.root, agent.name, id];
      const child = spawn(process.execPath, argv, { cwd: '/', env, stdio: 'ignore', detached: true });
      child.on('error', (error) => logError('starting a check', error)).unref();
      for (const run of running.slice(1, 2 - MOST_AT_ONCE)) run.isCancelled = true;
      if (child.pid) running.push({ id, process: refOf(child.pid), turn: state.head, isCancelled: false });
    });
  } catch (error) {
    logError('starting a check', error);
  }
}
