import { join } from 'node:path';
import { entriesIn } from '../../data/git/trees/compare';
import { isDirect, snapshot, whyUnsaveable } from '../../data/git/trees/snapshot';
import type { Tree } from '../../data/git/trees/tree';
import { linkStatOf } from '../../data/os/files';
import { type Change, modesIn, type TreeState, whySkipped } from '../../domain/checkpoint';
import type { PlanFile } from '../../domain/plan';
import { isNoChange, type ProposedChange } from './proposed-change';
import { obstaclesTo } from './write-files';

export interface TreePlan {
  tree: Tree;
  /** It holds every file that `changes` overwrites or deletes. */
  present: TreeState;
  changes: Change[];
  files: PlanFile[];
}

export interface Rules {
  maxFileBytes: number;
  force: boolean;
}

/** Makes the wishes for a present state. `hidden` are the ignored files that this state holds for once. */
type Wisher = (present: TreeState, hidden: ReadonlySet<string>) => ProposedChange[];

function whyLost({ root }: Tree, path: string, { maxFileBytes }: Rules): string | undefined {
  const stats = linkStatOf(join(root, path));
  return stats && whyUnsaveable(join(root, path), stats, maxFileBytes);
}

/** Returns the deletions that `--force` adds, to make room for the files that the wishes write. */
function clearTheWay(
  tree: Tree,
  present: TreeState,
  wishes: readonly ProposedChange[],
  rules: Rules,
): ProposedChange[] {
  const active = wishes.filter((wish) => !wish.keep && !isNoChange(wish));
  const deleted = new Set(active.filter(({ to }) => !to).map(({ path }) => path));
  const kept = new Set(wishes.filter(({ keep }) => keep).map(({ path }) => path));
  const extra = new Set<string>();
  for (const wish of active.filter(({ from, to }) => to && !from)) {
    const obstacles = obstaclesTo(tree.root, wish.path).filter((path) => !deleted.has(path));
    const fixed = obstacles.find((path) => whyLost(tree, path, rules) || whySkipped(path, present));
    if (fixed) wish.keep = `${fixed} is in the way, and no checkpoint can hold it`;
    else if (obstacles[0]) {
      wish.conflict ??= `${obstacles[0]} is in the way`;
      if (rules.force) for (const path of obstacles) extra.add(path);
    }
  }
  for (const wish of wishes)
    if (kept.has(wish.path) && extra.delete(wish.path)) Object.assign(wish, { to: null, keep: undefined });
  const entries = entriesIn(tree, present, [...extra]);
  const modeOf = modesIn(present);
  return [...extra].map((path) => {
    const from = entries.get(path) ?? null;
    return { path, from, fromMode: modeOf(path, from), to: null, note: 'it is in the way' };
  });
}

function isOnDisk({ root }: Tree, path: string): boolean {
  return linkStatOf(join(root, path))?.isDirectory() === false && isDirect(root, path);
}

function checked(tree: Tree, present: TreeState, wishes: ProposedChange[], rules: Rules): ProposedChange[] {
  for (const wish of wishes) {
    const why =
      whySkipped(wish.path, present) ?? (!wish.from && isOnDisk(tree, wish.path) && whyLost(tree, wish.path, rules));
    if (why) wish.keep ??= why;
    if (tree.excluded.some((path) => wish.path === path)) wish.keep ??= 'part of the workspace';
  }
  return [...wishes, ...clearTheWay(tree, present, wishes, rules)];
}

function fileOf({ root }: Tree, { path, to, keep, conflict, note }: ProposedChange, force: boolean): PlanFile {
  if (keep) return { action: 'keep', path, root, note: keep };
  if (conflict && !force) return { action: 'conflict', path, root, note: conflict };
  return { action: to ? 'restore' : 'delete', path, root, note: conflict ?? note };
}

/** Snapshots a tree and works out what to write in it. The snapshot is widened until it holds all that would be lost. */
export function planTree(tree: Tree, wisher: Wisher, rules: Rules): TreePlan {
  const hidden = new Set<string>();
  for (;;) {
    const present = snapshot(tree, { maxFileBytes: rules.maxFileBytes, include: [...hidden] });
    const wishes = checked(tree, present, wisher(present, hidden), rules);
    const unheld = wishes.filter(({ path, from, keep }) => !keep && !from && isOnDisk(tree, path));
    const unseen = unheld.filter(({ path }) => !hidden.has(path));
    for (const { path } of unseen) hidden.add(path);
    if (unseen.length) continue;
    for (const wish of unheld) wish.keep = 'no checkpoint can hold it';
    const real = wishes.filter((wish) => !isNoChange(wish)).sort((a, b) => (a.path < b.path ? -1 : 1));
    for (const wish of real) if (hidden.has(wish.path)) wish.note = 'ignored by git now, and saved first';
    return {
      tree,
      present,
      changes: real
        .filter(({ keep }) => !keep)
        .map(({ path, from, to, fromMode, toMode }) => ({ path, from, to, fromMode, toMode })),
      files: real.map((wish) => fileOf(tree, wish, rules.force)),
    };
  }
}
