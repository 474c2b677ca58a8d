import { join } from 'node:path';
import { entriesIn } from '../../data/git/trees/compare';
import { snapshot, whyUnsaveable } from '../../data/git/trees/snapshot';
import { requireObjects } from '../../data/git/trees/store';
import type { Tree } from '../../data/git/trees/tree';
import { digest } from '../../data/os/digest';
import { FolderView } from '../../data/os/folder-view';
import { blobOf, type Change, modesIn, type TreeState, whySkipped } from '../../domain/checkpoint';
import type { PlanFile } from '../../domain/plan';
import { isNoChange, type ProposedChange } from './proposed-change';
import { requireWritable } from './write';

export interface TreePlan {
  tree: Tree;
  /** A snapshot that holds every file that `changes` overwrites or deletes. */
  present: TreeState;
  changes: Change[];
  files: PlanFile[];
}

export interface WriteRules {
  maxFileBytes: number;
  force: boolean;
  /** Leave a file in conflict as it is. */
  keepConflicts?: boolean;
}

/** Proposes changes to `present`. `ignored` are the ignored files that this snapshot holds as an exception. */
type Proposer = (present: TreeState, ignored: ReadonlySet<string>) => ProposedChange[];

interface Disk extends WriteRules {
  tree: Tree;
  view: FolderView;
  present: TreeState;
}

/** Why no snapshot can hold what is at `path`. */
function whyNotSaved({ tree, view, present, maxFileBytes }: Disk, path: string): string | undefined {
  const stats = view.stat(path);
  return whySkipped(path, present) ?? (stats && whyUnsaveable(join(tree.root, path), stats, maxFileBytes));
}

/** Marks the new files that have something in their way, and returns the deletions that `--force` adds for them. */
function clearObstacles(disk: Disk, proposals: readonly ProposedChange[]): ProposedChange[] {
  const { tree, view, present, force } = disk;
  const active = proposals.filter((proposal) => !proposal.keep && !isNoChange(proposal));
  const deleted = new Set(active.filter(({ to }) => !to).map(({ path }) => path));
  const extra = new Set<string>();
  for (const proposal of active.filter(({ from, to }) => to && !from)) {
    const obstacles = view.obstaclesTo(proposal.path).filter((path) => !deleted.has(path));
    const unsaveable = obstacles.find((path) => whyNotSaved(disk, path));
    if (unsaveable) proposal.keep = `${unsaveable} is in the way, and no checkpoint can hold it`;
    else if (obstacles[0] && disk.keepConflicts) proposal.keep = `${obstacles[0]} is in the way`;
    else if (obstacles[0]) {
      proposal.conflict ??= `${obstacles[0]} is in the way`;
      if (force) for (const path of obstacles) extra.add(path);
    }
  }
  for (const proposal of proposals) {
    if (extra.delete(proposal.path)) Object.assign(proposal, { to: null, keep: undefined, note: 'it is in the way' });
  }
  const entries = entriesIn(tree, present, [...extra]);
  const modeOf = modesIn(present);
  return [...extra].map((path) => {
    const from = entries.get(path) ?? null;
    return { path, from, fromMode: modeOf(path, from), to: null, note: 'it is in the way' };
  });
}

function checkAgainstDisk(disk: Disk, proposals: ProposedChange[]): ProposedChange[] {
  for (const proposal of proposals) {
    const { path, from } = proposal;
    proposal.keep ??= !from && disk.view.hasFile(path) ? whyNotSaved(disk, path) : whySkipped(path, disk.present);
    if (disk.tree.excluded.includes(path)) proposal.keep ??= 'part of the workspace';
    if (disk.keepConflicts) proposal.keep ??= proposal.conflict;
  }
  return [...proposals, ...clearObstacles(disk, proposals)];
}

function fileOf({ root }: Tree, { path, to, keep, conflict, note }: ProposedChange, force: boolean): PlanFile {
  if (keep) return { action: 'keep', path, root, note: keep };
  if (conflict && !force) return { action: 'conflict', path, root, note: conflict };
  return { action: to ? 'restore' : 'delete', path, root, note: conflict ?? note };
}

/**
 * Snapshots a tree and works out what to write in it. An ignored file is in no snapshot, so when a change would
 * overwrite one, the snapshot is taken again with that file in it, and the changes are proposed again.
 */
export function planTree(tree: Tree, propose: Proposer, rules: WriteRules): TreePlan {
  const ignored = new Set<string>();
  for (;;) {
    const present = snapshot(tree, { maxFileBytes: rules.maxFileBytes, include: [...ignored] });
    const view = new FolderView(tree.root);
    const proposals = checkAgainstDisk({ ...rules, tree, view, present }, propose(present, ignored));
    const unsaved = proposals.filter(({ path, from, keep }) => !keep && !from && view.hasFile(path));
    const untried = unsaved.filter(({ path }) => !ignored.has(path));
    for (const { path } of untried) ignored.add(path);
    if (untried.length) continue;
    for (const proposal of unsaved) proposal.keep = 'no checkpoint can hold it';
    const listed = proposals.filter((proposal) => !isNoChange(proposal)).sort((a, b) => (a.path < b.path ? -1 : 1));
    for (const proposal of listed)
      if (ignored.has(proposal.path)) proposal.note = 'ignored by git now, and saved first';
    return {
      tree,
      present,
      changes: listed
        .filter(({ keep }) => !keep)
        .map(({ path, from, to, fromMode, toMode }) => ({ path, from, to, fromMode, toMode })),
      files: listed.map((proposal) => fileOf(tree, proposal, rules.force)),
    };
  }
}

/** Refuses a plan that could not be written to its end, or not be taken back. */
export function requireFeasible({ tree, changes }: TreePlan): void {
  const entries = changes.flatMap(({ from, to }) => [from, to]);
  requireObjects(tree, entries.filter((entry) => entry !== null).map(blobOf));
  requireWritable(tree.root, changes);
}

/** Differs as soon as any of these changes does. */
export function fingerprintOf(changes: readonly Change[]): string {
  return digest(changes.map(({ path, from, to }) => [path, from, to]));
}
