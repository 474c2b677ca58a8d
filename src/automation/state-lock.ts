import { makeFolder } from '../data/files';
import { withLock } from '../data/lock';
import { automationFile, automationFolder } from './paths';

export function withStateLock<T>(root: string, work: () => T): T {
  makeFolder(automationFolder(root), 0o700);
  return withLock(automationFile(root, 'state.lock'), work);
}
