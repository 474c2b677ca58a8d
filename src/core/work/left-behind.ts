import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { anyExit, userGit } from '../../data/git/git';
import { hasFilesOf } from '../../data/git/nested-repos';
import { readHead } from '../../data/git/repo';
import { linkStatOf } from '../../data/os/files';
import type { Target } from '../../domain/agent';

/** Whether the project has the same large file or nested repo as the worktree, as after a copy by hand. */
export function wasCopied({ path: worktree, project }: Target, path: string): boolean {
  const [theirs, ours] = [join(worktree, path), join(project, path)];
  const [theirStats, ourStats] = [linkStatOf(theirs), linkStatOf(ours)];
  if (theirStats?.isFile() && ourStats?.isFile()) {
    if (theirStats.size !== ourStats.size) return false;
    const hashed = userGit(project)(['hash-object', '--no-filters', '--', theirs, ours], { allow: anyExit });
    return hashed.code === 0 && new Set(hashed.text.split('\n')).size === 1;
  }
  if (![theirs, ours].every((folder) => existsSync(join(folder, '.git')))) return false;
  const { head } = readHead(theirs);
  return head !== undefined && head === readHead(ours).head && hasFilesOf(theirs, ours);
}
