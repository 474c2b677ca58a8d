import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasFilesOf } from '../../data/git/nested-repos';
import { haveSameBytes } from '../../data/git/objects';
import { readHead } from '../../data/git/repo';
import { linkStatOf } from '../../data/os/files';
import type { Target } from '../../domain/agent';

/** Whether the project has the same large file or nested repo as the worktree, as after a copy by hand. */
export function wasCopied({ path: worktree, project }: Target, path: string): boolean {
  const [theirs, ours] = [join(worktree, path), join(project, path)];
  const [theirStats, ourStats] = [linkStatOf(theirs), linkStatOf(ours)];
  if (theirStats?.isFile() && ourStats?.isFile()) {
    return theirStats.size === ourStats.size && haveSameBytes(project, theirs, ours);
  }
  if (![theirs, ours].every((folder) => existsSync(join(folder, '.git')))) return false;
  const { head } = readHead(theirs);
  return head !== undefined && head === readHead(ours).head && hasFilesOf(theirs, ours);
}
