import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { anyExit, userGit } from './git';
import { readHead } from './repo';

function isFilled(path: string): boolean {
  return existsSync(join(path, '.git'));
}

function succeeds(path: string, args: string[]): boolean {
  return userGit(path)(args, { allow: anyExit }).code === 0;
}

export function hasLocalChanges(path: string): boolean {
  return userGit(path)(['status', '--porcelain'], { allow: anyExit }).text !== '';
}

/** One that is behind the commit in the index has not moved: nobody has run `git submodule update` yet. */
export function inspectSubmodule(path: string, staged: string): { hasMoved: boolean; isDirty: boolean } {
  if (!isFilled(path)) return { hasMoved: false, isDirty: false };
  const { code } = userGit(path)(['merge-base', '--is-ancestor', 'HEAD', staged], { allow: anyExit });
  return { hasMoved: code === 1, isDirty: hasLocalChanges(path) };
}

/** Copies a commit from another checkout of the same submodule, where both are filled. */
export function fetchSubmoduleCommit(path: string, source: string, commit: string): void {
  if (!isFilled(path) || !isFilled(source) || succeeds(path, ['cat-file', '-e', commit])) return;
  const flags = ['-q', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  succeeds(path, ['-c', 'protocol.file.allow=always', 'fetch', ...flags, '--', source, commit]);
}

/** Checks out `commit`, unless git says that this would lose a change. Returns whether the submodule is on it. */
export function moveSubmodule(path: string, commit: string): boolean {
  if (!isFilled(path)) return false;
  if (readHead(path).head === commit) return true;
  const pointing = ['for-each-ref', '--count=1', '--format=%(refname:lstrip=2)', `--points-at=${commit}`, 'refs/heads'];
  const branch = userGit(path)(pointing, { allow: anyExit }).text;
  return succeeds(path, [
    'checkout',
    '-q',
    '--no-overwrite-ignore',
    ...(branch ? [branch] : ['--detach', commit]),
    '--',
  ]);
}
