import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../../domain/agent';
import { makeFolder, withScratch } from '../../os/files';
import { type Git, userGit, withVariables } from '../git';
import { makeGitFolder, type Tree } from '../trees/tree';

/** A throwaway store that can read both a repo of the user's and our snapshots of it. New objects go nowhere else. */
export interface ScratchRepo extends Tree {
  target: Target;
  /** The tree of each commit that it was asked about. */
  trees: Map<string, string>;
}

/** The user's own settings decide how a file is stored, but these would write to their repo or stop at a warning. */
const OVERRIDES = { 'core.splitIndex': 'false', 'core.safecrlf': 'false', 'core.untrackedCache': 'false' };

/** Lets a scratch store read these object folders, and those of its target. They replace any that it read before. */
export function borrowObjects({ objects, target }: Tree, folders: readonly string[]): void {
  const borrowed = [...folders, ...(target ? [join(target.commonDir, 'objects')] : [])].filter((path) =>
    existsSync(path),
  );
  writeFileSync(join(makeFolder(join(objects, 'info')), 'alternates'), borrowed.map((path) => `${path}\n`).join(''));
}

/** The caller removes the folder `store` when it is done. */
export function scratchRepoIn(
  store: string,
  tree: Pick<Tree, 'root' | 'objects' | 'excluded'>,
  target: Target,
): ScratchRepo {
  makeGitFolder(store, target.objectFormat, []);
  const repo = {
    root: tree.root,
    excluded: tree.excluded,
    target,
    store,
    scan: store,
    objects: join(store, 'objects'),
    trees: new Map(),
    differences: new Map(),
  };
  borrowObjects(repo, [tree.objects]);
  return repo;
}

export function withScratchRepo<T>(tree: Tree, target: Target, work: (repo: ScratchRepo) => T): T {
  return withScratch((store) => work(scratchRepoIn(store, tree, target)));
}

/** Variables that give git these settings, as `-c` would. They follow the `first` that the user has set so. */
export function settingsAsVariables(
  settings: readonly (readonly [string, string])[],
  first = Number(process.env.GIT_CONFIG_COUNT) || 0,
): NodeJS.ProcessEnv {
  const pairs = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${first + at}`, key],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ]);
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(first + settings.length) };
}

export function newIndexPath({ store }: ScratchRepo): string {
  return join(store, `index-${crypto.randomUUID()}`);
}

/** git in one of the user's checkouts, with their filters and line-end rules, but on an index and objects of ours. */
export function checkoutGit(repo: ScratchRepo, checkout: string, index = newIndexPath(repo)): Git {
  const ours = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: repo.objects };
  return withVariables(userGit(checkout), { ...settingsAsVariables(Object.entries(OVERRIDES)), ...ours });
}

/** The same, with a scratch `folder` in place of the checkout's files, and an index that holds the tree `id`. */
export function folderGit(repo: ScratchRepo, folder: string, id: string): Git {
  const { gitDir, commonDir } = repo.target;
  const settings = { ...OVERRIDES, 'core.sparseCheckout': 'false', 'core.ignoreCase': 'false' };
  const env = {
    ...settingsAsVariables(Object.entries(settings)),
    GIT_DIR: existsSync(gitDir) ? gitDir : commonDir,
    GIT_WORK_TREE: folder,
    GIT_INDEX_FILE: newIndexPath(repo),
    GIT_OBJECT_DIRECTORY: repo.objects,
  };
  const git = withVariables(userGit(folder), env);
  git(['read-tree', id]);
  return git;
}
