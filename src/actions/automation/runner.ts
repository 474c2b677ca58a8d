import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { sandboxingHarness } from '../../core/harness/lookup';
import { Refusal, usageError } from '../../domain/refusal';
import { automationFolder } from '../../features/automation/paths';
import { ensureRunner, livingRunner, runOnePass, stopRunner } from '../../features/automation/runner/presence';
import { defineAction, type Result } from '../action';
import { command, flag } from '../inputs';
import { stateOf } from './shared';

/** Without a message, it says whether a runner is alive. */
function report(root: string, message?: string): Result {
  const pid = livingRunner(root)?.pid;
  const status = pid ? `The runner is alive, as process ${pid}. It exits when no work is left.` : 'No runner is alive.';
  const next = [pid ? command('runner', '--stop') : command('runner')];
  return { message: message ?? status, data: { running: pid !== undefined, pid: pid ?? null }, next };
}

export const runner = defineAction({
  usage: 'runner',
  summary: 'Start or stop the process that fires loops',
  examples: ['runner', 'runner --once', 'runner --stop'],
  options: {
    '--once': 'do what is due and exit, as from cron',
    '--stop': 'end the runner',
    '--status': 'only say whether one is alive',
  },
  effect: 'changes',
  input: v.object({ once: flag, stop: flag, status: flag }),
  async apply({ once, stop, status }, context) {
    const { root } = context;
    if ([once, stop, status].filter(Boolean).length > 1)
      throw usageError('Give only one of --once, --stop and --status.', 'For example: mission-control runner --once');
    const sandboxing = sandboxingHarness(context.harnesses);
    if (sandboxing) {
      const message = `The runner cannot be seen or started from inside ${sandboxing.title}'s sandbox.`;
      throw new Refusal('sandboxed', message, 'Ask the user to run this in their own shell.');
    }
    if (stop && (await stopRunner(root)))
      return report(root, 'Stopped the runner. Loops and wakes wait for the next one; monitors run on.');
    if (stop || status) return report(root);
    stateOf(context);
    if (!existsSync(automationFolder(root))) return report(root, 'There is no work for a runner.');
    if (once) {
      runOnePass(root);
      return report(root, 'Did all that was due.');
    }
    ensureRunner(root);
    return report(root);
  },
});
