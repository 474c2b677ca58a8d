import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import { sandboxingHarness } from '../../../core/harness/lookup';
import { withoutRepoVariables } from '../../../data/git/environment';
import { orLog } from '../../../data/os/debug-log';
import { writeDocument } from '../../../data/os/documents';
import { readText, remove } from '../../../data/os/files';
import { type JobArguments, jobCommand, startJob } from '../../../data/os/jobs';
import { isLocked } from '../../../data/os/lock';
import { isAlive, refOf, signal, TAG_VARIABLE } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { parseJson } from '../../../domain/events';
import { Refusal } from '../../../domain/refusal';
import { HARNESSES } from '../../../harnesses/list';
import { automationFile, withStateLock } from '../paths';

/** Finds, starts and stops a workspace's runner process. */

const STOP_WAIT_MS = 15_000;
const RunnerSchema = v.object({ version: v.number(), pid: v.number(), start: v.string() });

/** It only reads, so it also works on a read-only workspace. */
export function livingRunner(root: string): v.InferOutput<typeof RunnerSchema> | undefined {
  const runner = parseJson(readText(automationFile(root, 'runner.json')) ?? '');
  return v.is(RunnerSchema, runner) && isAlive(runner) ? runner : undefined;
}

export function noteRunner(root: string, pid: number): void {
  const runner = { version: 2, ...refOf(pid) } as const;
  writeDocument(automationFile(root, 'runner.json'), runner);
}

/** It must not count as a process of the agent whose shell started it, nor act in that agent's name. */
export function runnerEnvironment(root: string): NodeJS.ProcessEnv {
  return {
    ...withoutRepoVariables(process.env),
    [TAG_VARIABLE]: undefined,
    PI_AGENT_NAME: undefined,
    PI_WORKSPACE_ROOT: root,
  };
}

/** Starts a job whose errors go to runner.log, and gives its process id. */
export function startLoggedJob<Kind extends 'runner' | 'monitor' | 'engine'>(
  kind: Kind,
  args: JobArguments[Kind],
): number | undefined {
  const [root] = args;
  const stderr = openSync(automationFile(root, 'runner.log'), 'a', 0o600);
  const { pid } = startJob(kind, args, { env: runnerEnvironment(root), stderr });
  closeSync(stderr);
  return pid;
}

/**
 * Starts the runner unless one lives. It exits again if it finds no work. Gives false inside a harness's sandbox, where
 * a new process would end with the command: the agent's supervisor is then asked to start it.
 */
export function ensureRunner(root: string): boolean {
  return withStateLock(root, () => {
    remove(automationFile(root, 'runner.wanted'));
    if (livingRunner(root) || isLocked(automationFile(root, 'runner.lock'))) return true;
    if (sandboxingHarness(HARNESSES)) {
      writeFileSync(automationFile(root, 'runner.wanted'), '');
      return false;
    }
    const pid = startLoggedJob('runner', [root]);
    if (pid) noteRunner(root, pid);
    return pid !== undefined;
  });
}

/** For a supervisor, which stands outside its agent's sandbox: starts the runner that a command inside asked for. */
export function startWantedRunner(root: string): void {
  // If this fails, the agent must go on, and the dashboard says that work waits.
  orLog('starting the runner', () => {
    if (existsSync(automationFile(root, 'runner.wanted'))) ensureRunner(root);
  });
}

/** Restarts a runner that was killed. Only such a runner leaves runner.json behind. */
export function reviveRunner(root: string): void {
  if (existsSync(automationFile(root, 'runner.json'))) ensureRunner(root);
}

/** Gives whether there was a runner, and it is now gone. */
export async function stopRunner(root: string): Promise<boolean> {
  const runner = livingRunner(root);
  for (const name of ['SIGTERM', 'SIGKILL'] as const) {
    if (!runner || !isAlive(runner)) break;
    signal(runner.pid, name);
    await waitUntil(() => !isAlive(runner), STOP_WAIT_MS);
  }
  if (livingRunner(root)) return false;
  remove(automationFile(root, 'runner.json'));
  return runner !== undefined;
}

/** An older build's runner would not find the state of an agent that we have written to, so ours takes its place. */
export async function renewOlderRunner(root: string): Promise<void> {
  if (livingRunner(root)?.version !== 1 || sandboxingHarness(HARNESSES)) return;
  await stopRunner(root);
  ensureRunner(root);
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
