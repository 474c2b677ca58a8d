import { join } from 'node:path';
import { makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';

type AutomationFile =
  'state.json' | 'state.lock' | 'runner.json' | 'runner.lock' | 'runner.log' | 'runner.wanted' | 'pass.lock';

export function automationFolder(root: string): string {
  return join(root, 'automation');
}

export function automationFile(root: string, name: AutomationFile): string {
  return join(automationFolder(root), name);
}

/** A monitor's output, and the environment that it is to start in. */
export function monitorFile(root: string, tag: string, kind: 'log' | 'env'): string {
  return join(automationFolder(root), `monitor-${tag}.${kind}`);
}

export function withStateLock<T>(root: string, work: () => T): T {
  makeFolder(automationFolder(root), 0o700);
  return withLock(automationFile(root, 'state.lock'), work);
}
