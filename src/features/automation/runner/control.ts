import { spawnSync } from 'node:child_process';
import { remove } from '../../../data/os/files';
import { jobCommand } from '../../../data/os/jobs';
import { isAlive, signal } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { Refusal } from '../../../domain/refusal';
import { automationFile } from '../paths';
import { ensureRunner, livingRunner, runnerEnvironment } from './presence';

const STOP_WAIT_MS = 15_000;

/** Gives whether there was a runner, and it is now gone. */
export async function stopRunner(root: string): Promise<boolean> {
  const runner = livingRunner(root);
  if (runner) signal(runner.pid, 'SIGTERM');
  if (runner && !(await waitUntil(() => !isAlive(runner), STOP_WAIT_MS))) signal(runner.pid, 'SIGKILL');
  if (livingRunner(root)) return false;
  remove(automationFile(root, 'runner.json'));
  return runner !== undefined;
}

/** An older build's runner would not find the state of an agent that we have written to, so ours takes its place. */
export async function renewOlderRunner(root: string): Promise<void> {
  if (livingRunner(root)?.version === 1 && (await stopRunner(root))) ensureRunner(root);
}

/** Does what is due, in a runner that then exits. */
export function runOnePass(root: string): void {
  const [node, ...args] = jobCommand('runner', [root, 'once']);
  const { status, stderr } = spawnSync(node, args, {
    env: runnerEnvironment(root),
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status === 0) return;
  throw new Refusal('runner_failed', `The pass did not go through. ${stderr.trim()}`, 'Nothing is lost: run it again.');
}
