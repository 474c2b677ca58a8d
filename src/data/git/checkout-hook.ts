import { constants } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { canAccess, readEnd, statOf } from '../os/files';
import { anyExit, nulSeparated, userGit } from './git';

const HOOK = 'post-checkout';
/** A line of the hook that Git LFS installs. Its filter has already brought the files. */
const LFS_LINE = /^\s*(#.*|command -v git-lfs .*|git lfs post-checkout "\$@")?\s*$/;

function hooksFolder(project: string): string {
  const git = userGit(project);
  const listed = git(['config', '-z', '--show-scope', '--type=path', '--get-all', 'core.hooksPath'], {
    allow: anyExit,
  });
  // Scopes and values alternate. The `command` scope is our own setting, which turns hooks off.
  const configured = nulSeparated(listed).findLast((_, at, fields) => at % 2 === 1 && fields[at - 1] !== 'command');
  return resolve(project, configured ?? join(git(['rev-parse', '--git-common-dir']).text, 'hooks'));
}

/** The project's post-checkout hook, if it has one that does anything for a new worktree. */
export function checkoutHookOf(project: string): string | undefined {
  const folder = hooksFolder(project);
  const hook = join(folder, HOOK);
  if (!statOf(hook)?.isFile() || !canAccess(hook, constants.X_OK)) return undefined;
  // husky installs a stub for every hook in .husky/_, which runs the script of that name in .husky, if there is one.
  if (basename(folder) === '_' && !statOf(join(dirname(folder), HOOK))) return undefined;
  const lines = readEnd(hook, 8192).split('\n');
  return lines.every((line) => LFS_LINE.test(line)) ? undefined : hook;
}
