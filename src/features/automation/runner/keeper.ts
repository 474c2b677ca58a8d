import { existsSync } from 'node:fs';
import { shortTail } from '../../../data/os/command-output';
import { remove } from '../../../data/os/files';
import { isAlive, killProcessTree, refOf, signal } from '../../../data/os/processes';
import { argvOf, GRACE_MS, runCommand } from '../../../data/os/run-command';
import { savedEnvironment } from '../../../data/os/saved-environment';
import { waitUntil } from '../../../data/os/waiting';
import type { ProcessRef } from '../../../domain/process';
import { automationFolder, monitorFile } from '../paths';
import { lookUp } from '../reducers/family';
import { Store } from '../store';
import { reviveRunner } from './presence';

/** A keeper is the parent process of one monitor's command. It saves the output and exit status even if the runner is killed. */

export async function keepMonitor(root: string, id: number): Promise<void> {
  const stop = new AbortController();
  process.on('SIGTERM', () => stop.abort());
  // With the workspace deleted, nobody could see or stop the command.
  setInterval(() => existsSync(automationFolder(root)) || stop.abort(), 1000).unref();
  const store = new Store(root);
  const monitor = lookUp(store.dispatch({ type: 'monitor_kept', id, keeper: refOf(process.pid) }).state.monitors, id);
  // Only the first keeper to register runs the command, so it never runs twice.
  if (monitor?.keeper?.pid !== process.pid) return;
  const saved = monitorFile(root, monitor.tag, 'env');
  const env = savedEnvironment(saved) ?? process.env;
  remove(saved);
  const { exitCode, timedOut, outcome, output } = await runCommand({
    argv: argvOf(monitor.command),
    cwd: monitor.cwd,
    env,
    tag: monitor.tag,
    timeoutSeconds: monitor.timeout,
    outputFile: monitorFile(root, monitor.tag, 'log'),
    stop: stop.signal,
  });
  const end = { exitCode, timedOut, outcome, tail: shortTail(output) };
  // Its id is another monitor's if the state file was moved aside meanwhile.
  if (lookUp(store.read().monitors, id)?.tag !== monitor.tag) return remove(monitorFile(root, monitor.tag, 'log'));
  store.dispatch({ type: 'monitor_exited', id, end });
  reviveRunner(root);
}

/** TERM to the tree, then KILL. The keeper does it where it lives, since it also knows processes that lost the tag. */
export async function endMonitor(root: string, tag: string, keeper: ProcessRef | null): Promise<void> {
  if (keeper && isAlive(keeper)) {
    signal(keeper.pid, 'SIGTERM');
    await waitUntil(() => !isAlive(keeper), 3 * GRACE_MS);
  }
  await killProcessTree({ tag, graceMs: GRACE_MS });
  remove(monitorFile(root, tag, 'env'));
}
