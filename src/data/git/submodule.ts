import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeState } from '../../domain/checkpoint';
import { anyExit, nulSeparated, tryGit } from './git';
import { readLooseHead } from './loose-objects';
import { gitDirOf } from './nested-repos';
import { hasObject } from './objects';
import { readHead } from './repo';
import { storeGit, type TreeStore } from './trees/tree';

function isFilled(path: string): boolean {
  return existsSync(join(path, '.git'));
}

/** The commit that each of a checkout's submodules stands on, among the nested repos that a snapshot `skipped`. */
export function submoduleHeads(root: string, skipped: TreeState['skipped']): TreeState['submodules'] {
  if (!skipped.length || !existsSync(join(root, '.gitmodules'))) return undefined;
  const heads = skipped.flatMap(({ path }): [string, string][] => {
    const folder = join(root, path);
    if (!path.endsWith('/') || !isFilled(folder)) return [];
    // This runs in every checkpoint, so git is asked only where plain files do not tell.
    const gitDir = gitDirOf(folder);
    const head = readLooseHead(gitDir, gitDir)?.id ?? readHead(folder).head;
    return head ? [[path.slice(0, -1), head]] : [];
  });
  return heads.length ? Object.fromEntries(heads) : undefined;
}

/** The paths that the `.gitmodules` in `tree` names. Any other nested repo has nowhere to be fetched from. */
export function declaredSubmodules(store: TreeStore, tree: string): Set<string> {
  const args = ['config', '-z', `--blob=${tree}:.gitmodules`, '--get-regexp', '^submodule\\..*\\.path$'];
  return new Set(
    nulSeparated(storeGit(store)(args, { allow: anyExit })).map((line) => line.slice(line.indexOf('\n') + 1)),
  );
}

/** One that is behind the commit in the index has not moved: nobody has run `git submodule update` yet. */
export function inspectSubmodule(path: string, staged: string): { hasMoved: boolean; isDirty: boolean } {
  if (!isFilled(path)) return { hasMoved: false, isDirty: false };
  const { code } = tryGit(path, ['merge-base', '--is-ancestor', 'HEAD', staged]);
  return { hasMoved: code === 1, isDirty: tryGit(path, ['status', '--porcelain', '-unormal']).text !== '' };
}

/** Copies a commit from another checkout of the same submodule, where both are filled. */
export function fetchSubmoduleCommit(path: string, source: string, commit: string): void {
  if (!isFilled(path) || !isFilled(source) || hasObject(path, commit)) return;
  const flags = ['-q', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
  tryGit(path, ['-c', 'protocol.file.allow=always', 'fetch', ...flags, '--', source, commit]);
}

/** Checks out `commit`, unless git says that this would lose a change. Returns whether the submodule is on it. */
export function moveSubmodule(path: string, commit: string): boolean {
  if (!isFilled(path)) return false;
  if (readHead(path).head === commit) return true;
  const pointing = ['for-each-ref', '--count=1', '--format=%(refname:lstrip=2)', `--points-at=${commit}`, 'refs/heads'];
  const branch = tryGit(path, pointing).text;
  const place = branch ? [branch] : ['--detach', commit];
  return tryGit(path, ['checkout', '-q', '--no-overwrite-ignore', ...place, '--']).code === 0;
}
