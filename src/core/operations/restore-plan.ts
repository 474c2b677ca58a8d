import { isAbsolute, join, relative, resolve } from 'node:path';
import { requireAtRest } from '../../data/git/repo';
import { changesBetween, entriesIn } from '../../data/git/trees/compare';
import type { Tree } from '../../data/git/trees/tree';
import { linkStatOf, realPath } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { type Checkpoint, isAtOrUnder, stateAt, type TreeState, whySkipped } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import type { Turn } from '../../domain/timeline';
import { type ProposedChange, replay, reversal } from '../checkout/proposed-change';
import { planTree, type Rules, type TreePlan } from '../checkout/tree-plan';
import { ignoredAt, ruleFilesFor } from '../checkout/write-files';
import { type History, historiesOf } from './authorship';
import { neighboursIn } from './neighbours';
import { type Point, stepsAlong } from './steps';

export interface FileChoice extends Rules {
  /** Only these, where any are given. */
  only: readonly string[];
  keep: readonly string[];
  /** Where relative paths were typed. */
  cwd: string;
}

export interface Scene {
  agent: AgentPaths;
  state: AgentState;
  ledger: readonly Checkpoint[];
  trees: readonly Tree[];
}

/** The paths in a tree that a typed one can mean: from the tree's top, or from the folder it was typed in. */
function meanings(typed: string, root: string, cwd: string): string[] {
  const absolute = resolve(cwd, typed);
  const candidates = [
    resolve(root, typed),
    absolute,
    join(realPath(join(absolute, '..')), relative(join(absolute, '..'), absolute)),
  ];
  const fromCwd = isAbsolute(typed) || isAtOrUnder(realPath(cwd), root);
  return candidates.slice(0, fromCwd ? 3 : 1).flatMap((path) => (isAtOrUnder(path, root) ? relative(root, path) : []));
}

function matches(typed: readonly string[], root: string, cwd: string): (path: string) => boolean {
  const folders = typed.flatMap((path) => meanings(path, root, cwd));
  return (path) => folders.some((folder) => folder === '' || isAtOrUnder(path, folder));
}

/** A mistyped `--keep` would protect nothing, so it is refused. */
function requireKnownPaths(plans: readonly TreePlan[], { only, keep, cwd }: FileChoice): void {
  const isKnown = (typed: string): boolean =>
    plans.some(({ tree: { root }, files }) => {
      const isMeant = matches([typed], root, cwd);
      return (
        files.some(({ path }) => isMeant(path)) ||
        meanings(typed, root, cwd).some((path) => linkStatOf(join(root, path)))
      );
    });
  const unknown = [...only, ...keep].find((typed) => !isKnown(typed));
  if (unknown === undefined) return;
  throw new Refusal(
    'unknown_path',
    `${JSON.stringify(unknown)} is no file of this agent's folder or targets.`,
    'Give the path as the plan of --dry-run shows it.',
  );
}

/** A file that the old rules ignored may have been there all along, so its absence from that checkpoint proves nothing. */
function keepOnceIgnored(
  tree: Tree,
  destination: TreeState,
  wishes: ProposedChange[],
  histories: Map<string, History>,
): void {
  const deletions = wishes.filter(({ path, from, to }) => from && !to && !histories.get(path)?.madeByUs);
  const paths = deletions.map(({ path }) => path);
  const ignored = paths.length ? ignoredAt(tree, entriesIn(tree, destination, ruleFilesFor(paths)), paths) : new Set();
  for (const wish of deletions) if (ignored.has(wish.path)) wish.keep ??= 'git ignored it then';
}

function planOne(
  { agent, state, ledger }: Scene,
  tree: Tree,
  index: number,
  to: Checkpoint,
  turns: Turn[],
  choice: FileChoice,
): TreePlan {
  const isShared = tree.target?.owned === false;
  const neighbours = isShared ? neighboursIn(agent, tree.root) : [];
  const claimed = state.open ? 'agent' : 'others';
  const author = state.unsaved && state.unsaved !== claimed ? 'unclear' : claimed;
  const isChosen = matches(choice.only, tree.root, choice.cwd);
  const isKept = matches(choice.keep, tree.root, choice.cwd);

  const historiesUntil = (destination: TreeState, present: TreeState): Map<string, History> => {
    const now: Point = { author, turn: state.head, at: Date.now(), trees: Object.assign([], { [index]: present }) };
    try {
      const steps = stepsAlong(tree, index, { at: to.at, state: destination }, [
        ...ledger.filter(({ id }) => id > to.id),
        now,
      ]);
      return historiesOf(steps, turns, neighbours);
    } catch (error) {
      // A tree that is restored whole needs the checkpoints in between only for its remarks.
      if (isShared) throw error;
      return new Map();
    }
  };

  const wisher = (present: TreeState, hidden: ReadonlySet<string>): ProposedChange[] => {
    const destination = stateAt(ledger, to, index) ?? present;
    const differences = changesBetween(tree, present, destination);
    if (!isShared && !differences.length) return [];
    const histories = historiesUntil(destination, present);
    const own = new Map([...histories].map(([path, { changes }]) => [path, reversal(changes)]));
    const all: ProposedChange[] = isShared
      ? replay(tree, present, own, 'someone else edited the same lines')
      : differences;
    const wishes = choice.only.length ? all.filter(({ path }) => isChosen(path)) : all;
    for (const wish of wishes) {
      const { unclear, doubt } = histories.get(wish.path) ?? {};
      wish.keep = isKept(wish.path) ? 'as you asked' : whySkipped(wish.path, destination);
      wish.note = isShared && doubt !== 'no tool named it' && doubt ? "others' edits in it stay" : (unclear ?? doubt);
      if (isShared) wish.conflict ??= unclear;
      if (wish.conflict && hidden.has(wish.path) && !choice.force) wish.keep ??= 'it changed while git ignored it';
    }
    const rulesDiffer = hidden.size > 0 || differences.some(({ path }) => path.endsWith('.gitignore'));
    if (rulesDiffer) keepOnceIgnored(tree, destination, wishes, histories);
    return wishes;
  };
  return planTree(tree, wisher, choice);
}

/** What going back to the checkpoint `to` writes in each of the agent's trees. */
export function planFiles(scene: Scene, to: Checkpoint, choice: FileChoice): TreePlan[] {
  for (const { target } of scene.trees) if (target) requireAtRest(target);
  const { turns } = readTimeline(scene.agent.audit);
  const plans = scene.trees.map((tree, index) => planOne(scene, tree, index, to, turns, choice));
  requireKnownPaths(plans, choice);
  return plans;
}
