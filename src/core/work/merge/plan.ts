import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { storeCheckout } from '../../../data/git/merge/stored-form';
import { workingEntries } from '../../../data/git/merge/working-form';
import { hasFilesOf } from '../../../data/git/nested-repos';
import { haveSameBytes } from '../../../data/git/objects';
import { headOf, readHead } from '../../../data/git/repo';
import { declaredSubmodules } from '../../../data/git/submodule';
import { entriesIn } from '../../../data/git/trees/compare';
import type { Tree } from '../../../data/git/trees/tree';
import { linkStatOf } from '../../../data/os/files';
import { FolderView, foldCase, ignoresCase } from '../../../data/os/folder-view';
import type { Target } from '../../../domain/agent';
import {
  blobOf,
  type Change,
  isAtOrUnder,
  isGitlink,
  isRegularFile,
  modeOf,
  modesIn,
  type TreeState,
} from '../../../domain/checkpoint';
import type { ProposedChange } from '../../checkout/proposed-change';
import { planTree, type TreePlan, type WriteRules } from '../../checkout/tree-plan';
import { type StoredMerge, type Trial, trialMerge } from './trial-merge';

interface MergeInputs extends Trial, WriteRules {
  /** The checkout that is written to, or a preview of it. */
  tree: Tree;
  /** The checkout that the work is in. */
  source: Target;
}

export interface MergePlan extends TreePlan {
  /** The checkout's files after it, as git would store them. */
  merged: string;
  indexChanges: Change[];
  conflicts: string[];
  /** What the merge cannot bring, and why. */
  skipped: TreeState['skipped'];
}

export const REWORKED = 'you changed these lines after the last merge';

function mergeStored(inputs: MergeInputs, include: ReadonlySet<string>): StoredMerge {
  const { repo, tree, maxFileBytes } = inputs;
  const ours = storeCheckout(repo, repo.target, { maxFileBytes, include, excluded: tree.excluded }).tree;
  return trialMerge(inputs, ours, headOf(repo.target).head);
}

/** Where the disk ignores case, git sees no rename from `button.tsx` to `Button.tsx` unless its index has it. */
function caseRenames(root: string, changes: readonly Change[]): Change[] {
  if (!ignoresCase(root)) return [];
  const deleted = new Map(changes.filter(({ to }) => !to).map((change) => [foldCase(change.path), change]));
  return changes.flatMap(({ path, from }) => {
    const old = from ? undefined : deleted.get(foldCase(path));
    return old ? [old, { path, from: null, to: old.from }] : [];
  });
}

/** A change goes to the file or folder that is there, whatever its letter case, unless the merge renames that. */
function pathOnDisk(view: FolderView, { path, from }: Change, changes: readonly Change[]): string {
  if (from) return view.spelling(path);
  const folder = view.spelling(dirname(path));
  if (folder === dirname(path)) return path;
  const isRenamed = changes.some((other) => !other.to && isAtOrUnder(other.path, folder.split('/')[0] ?? folder));
  return isRenamed ? path : join(folder, basename(path));
}

/** Turns the merge into changes to the bytes on disk. */
function proposeFiles(
  inputs: MergeInputs,
  present: TreeState,
  merged: StoredMerge,
  files: readonly Change[],
): ProposedChange[] {
  const { repo, tree, source, maxFileBytes } = inputs;
  const written = workingEntries(repo, tree, { ...merged, files: files.filter(({ to }) => to) }, maxFileBytes);
  const view = new FolderView(tree.root);
  const paths = files.map((change) => pathOnDisk(view, change, files));
  const [onDisk, permissionsOf] = [entriesIn(tree, present, paths), modesIn(present)];
  return files.map((stored, at): ProposedChange => {
    const path = paths[at] ?? stored.path;
    const [from, to] = [onDisk.get(path) ?? null, written.get(stored.path) ?? null];
    const fromMode = permissionsOf(path, from);
    if (stored.to && !to) return { path, from, to: stored.to, keep: 'over the size cap' };
    const note = merged.conflicts.includes(stored.path) ? "in conflict: the agent's side is taken" : undefined;
    const conflict = path !== stored.path && from && !stored.from ? 'both added it' : undefined;
    if (
      isRegularFile(from) &&
      isRegularFile(to) &&
      stored.from &&
      stored.to &&
      modeOf(stored.from) === modeOf(stored.to)
    ) {
      return { path, from, fromMode, to: `${modeOf(from)} ${blobOf(to)}`, toMode: fromMode, note };
    }
    const stats = linkStatOf(join(source.path, stored.path));
    const isAlike = stats?.isFile() && isRegularFile(to) && !(stats.mode & 0o100) === (modeOf(to) === '100644');
    return { path, from, fromMode, to, toMode: stats && isAlike ? stats.mode & 0o777 : undefined, note, conflict };
  });
}

/** Works out what a merge writes. The snapshot comes first, so an edit made during the merge stops the write. */
export function planMerge(inputs: MergeInputs): MergePlan {
  const { repo, tree, work } = inputs;
  let rest: Omit<MergePlan, keyof TreePlan> = { merged: '', indexChanges: [], conflicts: [], skipped: [] };
  const propose = (present: TreeState, ignored: ReadonlySet<string>): ProposedChange[] => {
    const merged = mergeStored(inputs, ignored);
    const gitlinks = merged.changes.filter(({ from, to }) => isGitlink(from) || isGitlink(to));
    const submodules = gitlinks.length ? declaredSubmodules(repo, work.tree) : new Set();
    const isNestedRepo = ({ path, to }: Change): boolean => isGitlink(to) && !submodules.has(path);
    const isUnnamed = ({ path }: Change): boolean => path.includes('\ufffd');
    const files = merged.changes.filter((change) => !isGitlink(change.to) && !isUnnamed(change));
    const view = new FolderView(tree.root);
    // The deletion of a file that a sparse checkout hides.
    const unseen = files.filter(({ path, from, to }) => !to && !isGitlink(from) && !view.hasFile(view.spelling(path)));
    const skip =
      (why: string) =>
      ({ path }: Pick<Change, 'path'>) => ({ path, why });
    rest = {
      merged: merged.after,
      indexChanges: [
        ...gitlinks.filter((change) => !isNestedRepo(change)),
        ...caseRenames(tree.root, files),
        ...unseen,
      ],
      conflicts: merged.conflicts,
      skipped: [
        ...gitlinks.filter(isNestedRepo).map(skip('a nested repo')),
        ...merged.changes.filter(isUnnamed).map(skip('its name is not UTF-8')),
        ...merged.reworked.map((path) => ({ path, why: REWORKED })),
      ],
    };
    return proposeFiles(inputs, present, merged, files);
  };
  return { ...planTree(tree, propose, inputs), ...rest };
}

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
