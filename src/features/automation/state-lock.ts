import { makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { automationFile, automationFolder } from './paths';

export function withStateLock<T>(root: string, work: () => T): T {
  makeFolder(automationFolder(root), 0o700);
  return withLock(automationFile(root, 'state.lock'), work);
}
