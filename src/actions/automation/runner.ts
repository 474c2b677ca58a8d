import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { remove } from '../../data/os/files';
import { isAlive, signal } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { bundlePath } from '../../data/store/paths';
import { Refusal, usageError } from '../../domain/refusal';
import { automationFile, automationFolder } from '../../features/automation/paths';
import {
  ensureRunner,
  isInCodexSandbox,
  livingRunner,
  runnerEnvironment,
} from '../../features/automation/runner/presence';
import { defineAction, type Result } from '../action';
import { command, flag } from '../inputs';
import { GROUP } from './inputs';
import { stateOf } from './workspace';

const STOP_WAIT_MS = 15_000;

function report(root: string, message: (pid: number | undefined) => string): Result {
  const pid = livingRunner(root)?.pid;
  const next = [pid ? command('runner', '--stop') : command('runner')];
  return { message: message(pid), data: { running: pid !== undefined, pid: pid ?? null }, next };
}

function statusText(pid: number | undefined): string {
  return pid ? `The runner is alive, as process ${pid}. It exits when no work is left.` : 'No runner is alive.';
}

async function stopRunner(root: string): Promise<Result> {
  const runner = livingRunner(root);
  if (runner) signal(runner.pid, 'SIGTERM');
  if (runner && !(await waitUntil(() => !isAlive(runner), STOP_WAIT_MS))) signal(runner.pid, 'SIGKILL');
  if (!livingRunner(root)) remove(automationFile(root, 'runner.json'));
  return report(root, (pid) =>
    runner && !pid ? 'Stopped the runner. Loops and wakes wait for the next one; monitors run on.' : statusText(pid),
  );
}

function passOnce(root: string): Result {
  const argv = [bundlePath('runner.js'), root, 'once'];
  const { status, stderr } = spawnSync(process.execPath, argv, {
    env: runnerEnvironment(root),
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status !== 0)
    throw new Refusal(
      'runner_failed',
      `The pass did not go through. ${stderr.trim()}`,
      'Nothing is lost: run it again.',
    );
  return report(root, () => 'Did all that was due.');
}

export const runner = defineAction({
  usage: 'runner',
  group: GROUP,
  summary:
    'Start the background process that fires loops and delivers wakes. Commands that need it start it by themselves',
  examples: ['runner', 'runner --once', 'runner --stop'],
  options: {
    '--once': 'do what is due and exit, as from cron',
    '--stop': 'end the runner',
    '--status': 'only say whether one is alive',
  },
  effect: 'changes',
  input: v.object({ once: flag, stop: flag, status: flag }),
  apply({ once, stop, status }, context) {
    const { root } = context;
    if ([once, stop, status].filter(Boolean).length > 1)
      throw usageError('Give only one of --once, --stop and --status.', 'For example: mission-control runner --once');
    if (isInCodexSandbox()) {
      const hint = 'Ask the user to run this in their own shell.';
      throw new Refusal('sandboxed', "The runner cannot be seen or started from inside Codex's sandbox.", hint);
    }
    if (stop) return stopRunner(root);
    if (status) return report(root, statusText);
    stateOf(context);
    if (!existsSync(automationFolder(root))) return report(root, () => 'There is no work for a runner.');
    if (once) return passOnce(root);
    ensureRunner(root);
    return report(root, statusText);
  },
});
