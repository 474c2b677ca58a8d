import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isAncestor } from '../../data/git/commits';
import type { Edit } from '../../data/git/index-entries';
import { reviveObjects } from '../../data/git/kept-objects';
import { treeOfCommit } from '../../data/git/merge/merge-base';
import { type ScratchRepo, scratchRepoIn } from '../../data/git/merge/scratch';
import { isStoredAsItIs, storeChanges } from '../../data/git/merge/stored-form';
import { declaredSubmodules } from '../../data/git/submodule';
import { entriesIn, treeChanges } from '../../data/git/trees/compare';
import { editTree } from '../../data/git/trees/edit';
import { previewOf } from '../../data/git/trees/preview';
import type { Tree } from '../../data/git/trees/tree';
import type { AgentPaths } from '../../data/store/paths';
import { blobOf, type Change, isGitlink, type TreeState, whySkipped } from '../../domain/checkpoint';
import type { IndexEntry } from '../../domain/git-state';
import type { Candidate } from '../checkout/candidate';
import { among, providedIn, spilledAmong } from '../checkout/provided';

/** Turns a snapshot of an agent's folder into the commit that its files would make. */

export interface FilesAt {
  /** The folder, with a store that holds the snapshot. */
  source: Tree;
  state: TreeState;
  /** What git's index had then, where that tells what the files cannot. */
  index(): { staged: IndexEntry[]; isSparse: boolean };
}

/** A submodule that is behind the commit in the index has not moved: nobody has run `git submodule update` yet. */
function submoduleEdits(repo: ScratchRepo, { state }: FilesAt, staged: IndexEntry[], links: Change[]): Edit[] {
  const stagedLinks = staged.filter(({ path, entry }) => isGitlink(entry) || links.some((link) => link.path === path));
  const recorded = new Map([
    ...links.map(({ path, from }) => [path, from] as const),
    ...stagedLinks.map(({ path, entry }) => [path, entry] as const),
  ]);
  const moved = Object.entries(state.submodules ?? {});
  const declared = moved.length ? declaredSubmodules(repo, state.tree) : new Set();
  for (const [path, commit] of moved.filter(([path]) => declared.has(path))) {
    const [entry, folder] = [recorded.get(path), join(repo.target.path, path)];
    const isBehind = entry && existsSync(join(folder, '.git')) && isAncestor(folder, commit, blobOf(entry));
    if (!isBehind) recorded.set(path, `160000 ${commit}`);
  }
  return [...recorded].map(([path, to]) => ({ path, to }));
}

function storedTree(repo: ScratchRepo, moment: FilesAt, head: Candidate['head']): string {
  const { state } = moment;
  const base = head?.tree ?? editTree(repo, null, []);
  const changes = treeChanges(repo, base, state.tree);
  const links = changes.filter(({ from, to }) => isGitlink(from) && !to);
  const needsIndex = state.submodules || changes.some(({ to }) => !to);
  const { staged = [], isSparse = false } = needsIndex ? moment.index() : {};
  const provided = repo.target.owned && changes.some(({ from }) => !from) ? providedIn(repo.target) : undefined;
  // A file that `setup` made and git does not ignore becomes work once the agent changes it.
  const [isIgnored, asMade] = [
    among([...(provided?.ignored ?? []), ...(provided?.secrets ?? [])]),
    new Set(provided?.asMade),
  ];
  const isProvided = (path: string, entry: string): boolean => isIgnored(path) || asMade.has(`${entry}\t${path}`);
  const spilled = new Set(repo.target.owned ? spilledAmong(repo.target, changes) : []);
  const isWork = ({ path, from, to }: Change): boolean =>
    !whySkipped(path, state) &&
    !spilled.has(path) &&
    (to ? !!from || !isProvided(path, to) : !isSparse && !isGitlink(from));
  const work = changes.filter(isWork);
  const isPlain = work.length === changes.length && isStoredAsItIs(repo, state.tree, work);
  const files = isPlain ? state.tree : storeChanges(repo, base, state.tree, work);
  return editTree(repo, files, submoduleEdits(repo, moment, staged, links));
}

/** `scratch` is an empty folder, which must stay for as long as the candidate is used. */
export function candidateOf(agent: AgentPaths, moment: FilesAt, scratch: string): Candidate {
  const { source, state } = moment;
  const { target } = source;
  const skipped = state.skipped.filter(({ path }) => !state.submodules?.[path.slice(0, -1)]);
  const lacking = skipped.slice(0, 4).map(({ path, why }) => `${path} (${why})`);
  if (!target || !existsSync(target.commonDir)) {
    const store = previewOf(source, scratch, [source.objects]);
    // Our own state.json differs at every checkpoint.
    const hasOurs = !target && entriesIn(store, state, ['state.json']).size > 0;
    const tree = editTree(store, state.tree, hasOurs ? [{ path: 'state.json', to: null }] : []);
    return { repo: target, source: store, tree, lacking };
  }
  const repo = scratchRepoIn(scratch, source, target);
  const commit = state.head ?? '';
  const revived = (): string | undefined =>
    reviveObjects(agent, target, commit) ? treeOfCommit(repo, commit) : undefined;
  const tree = commit && (treeOfCommit(repo, commit) ?? revived());
  const head = tree ? { commit, tree } : undefined;
  return { repo: target, source: repo, tree: storedTree(repo, moment, head), head, branch: state.branch, lacking };
}
