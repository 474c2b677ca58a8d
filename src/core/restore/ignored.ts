import { entriesIn } from '../../data/git/trees/compare';
import { type IgnoredList, isUnkept, readIgnoredLists } from '../../data/git/trees/ignored-list';
import type { Tree } from '../../data/git/trees/tree';
import { type Change, type Entry, type TreeState, whySkipped } from '../../domain/checkpoint';
import type { Interval } from '../authorship/intervals';
import type { Judge, Ownership } from '../authorship/judge';
import { isNoChange, type ProposedChange, replay, reversal } from '../checkout/proposed-change';

/**
 * A restore brings back an ignored file that the agent deleted, or changed with a tool that names it. Other changes
 * stay, since servers and builds write such files all the time. It deletes only one that an earlier restore made.
 */

interface IgnoredRequest {
  tree: Tree;
  then: TreeState;
  present: TreeState;
  /** From `then` to `present`. */
  intervals: readonly Interval[];
  /** When the agent was branched. What its source deleted before that was never in this tree. */
  bornAt: number;
  judge: Judge;
  /** Files that the user named one by one. They go back, whoever changed them. */
  asked: ReadonlySet<string>;
  force: boolean;
}

interface History {
  /** Those to take back, oldest first. */
  changes: Change[];
  madeByUs: boolean;
  /** It changed in the agent's turn, and that change stays. */
  isLeft: boolean;
}

/** Stands for the content of a file that was there, but too large to keep. Its size tells one version from the next. */
function unkeptEntry({ unkept }: IgnoredList, path: string): string {
  return `unkept ${unkept.get(path)}`;
}

function isUnkeptEntry(entry: Entry | undefined): boolean {
  return entry?.startsWith('unkept') === true;
}

/** When the ignore rules change, a file passes between the snapshot and the list, which is no change to it. */
function changesIn(
  tree: Tree,
  interval: Interval,
  [before, after]: [IgnoredList, IgnoredList],
  paths: ReadonlySet<string>,
): Change[] {
  const inSnapshot = new Map(
    interval.changes.filter(({ path }) => paths.has(path)).map((change) => [change.path, change]),
  );
  if (interval.author === 'action') return [...inSnapshot.values()];
  const large = [...before.unkept.keys()].filter((path) => paths.has(path));
  const candidates = before === after ? [] : [...before.files.keys(), ...after.files.keys(), ...large];
  return [...new Set([...candidates, ...inSnapshot.keys()])].flatMap((path) => {
    const [seen, old, now] = [inSnapshot.get(path), before.files.get(path), after.files.get(path)];
    const isStillThere = (): boolean => isUnkept(tree, after, path) || !!whySkipped(path, interval.state);
    const change = {
      path,
      from: old?.entry ?? seen?.from ?? (before.unkept.has(path) ? unkeptEntry(before, path) : null),
      to: now?.entry ?? seen?.to ?? (isStillThere() ? unkeptEntry(after, path) : null),
      fromMode: old?.mode ?? seen?.fromMode,
      toMode: now?.mode ?? seen?.toMode,
    };
    return isNoChange(change) ? [] : change;
  });
}

function goesBack({ from, to }: Change, verdict: Ownership, history: History, isShared: boolean): boolean {
  if (verdict.owner === 'others') return false;
  if (!to || history.changes.length || (verdict.owner === 'agent' && verdict.named && !verdict.isGuess)) return true;
  // So that a file which it made and then deleted does not come back.
  return !from && (verdict.owner === 'agent' || !isShared);
}

function historiesOf(
  request: IgnoredRequest,
  lists: readonly IgnoredList[],
  paths: ReadonlySet<string>,
): Map<string, History> {
  const { tree, intervals, judge, bornAt } = request;
  const histories = new Map<string, History>();
  for (const [at, interval] of intervals.entries()) {
    const [before, after] = [lists[at], lists[at + 1]];
    const changes = before && after && interval.until > bornAt ? changesIn(tree, interval, [before, after], paths) : [];
    if (!changes.length) continue;
    const verdictOn = judge.verdictsIn(interval, intervals[at + 1]);
    for (const change of changes) {
      const history = histories.get(change.path) ?? { changes: [], madeByUs: false, isLeft: false };
      histories.set(change.path, history);
      const verdict = verdictOn(change);
      if (!history.changes.length) history.madeByUs = interval.author === 'action';
      if (goesBack(change, verdict, history, tree.target?.owned === false)) history.changes.push(change);
      else if (change.from && (verdict.owner !== 'others' || verdict.inTurn)) history.isLeft = true;
    }
  }
  return histories;
}

/** Adds the ignored files to the proposals for the snapshot's. `left` are those that changed in its turns, and stay. */
export function withIgnored(
  request: IgnoredRequest,
  others: readonly ProposedChange[],
): { proposals: ProposedChange[]; left: string[] } {
  const { tree, then, present, intervals, asked, force } = request;
  const lists = readIgnoredLists(tree, [then, ...intervals.map(({ state }) => state)]);
  const latest = lists.at(-1);
  const [first, last] = [lists[0]?.files, latest?.files];
  const paths = new Set([...new Set(lists)].flatMap(({ files }) => [...files.keys()]));
  const histories = historiesOf(request, lists, paths);
  const steps = new Map<string, Change[]>();
  const grown = [...histories].flatMap(([path, { changes }]) => (isUnkeptEntry(changes.at(-1)?.to) ? path : []));
  // The snapshot holds such a file once a first plan has found it in the way.
  const saved = entriesIn(tree, present, grown);
  for (const [path, { changes, madeByUs }] of histories) {
    const back = reversal(changes).map((step) => ({
      ...step,
      from: latest && step.from === unkeptEntry(latest, path) ? (saved.get(path) ?? null) : step.from,
      to: isUnkeptEntry(step.to) ? (first?.get(path)?.entry ?? null) : step.to,
      toMode: isUnkeptEntry(step.to) ? first?.get(path)?.mode : step.toMode,
    }));
    steps.set(path, madeByUs || back.at(-1)?.to ? back : back.slice(0, -1));
  }
  for (const path of asked) {
    const [old, now] = [first?.get(path), last?.get(path)];
    if (old)
      steps.set(path, [{ path, from: now?.entry ?? null, fromMode: now?.mode, to: old.entry, toMode: old.mode }]);
  }
  // A file that the snapshot held then goes back like any other.
  const disputed = others.filter(({ path }) => paths.has(path));
  const held = entriesIn(
    tree,
    then,
    disputed.map(({ path }) => path),
  );
  const wanted = new Map([...steps].filter(([path, changes]) => changes.length && !held.has(path)));
  const own = replay(tree, present, wanted, 'edited since', last);
  for (const proposal of own) {
    proposal.note = 'ignored by git';
    if (proposal.conflict && !force && !asked.has(proposal.path)) proposal.keep = 'ignored by git, and edited since';
    proposal.conflict = undefined;
  }
  const isOwn = ({ path, from }: ProposedChange): boolean =>
    paths.has(path) && !held.has(path) && (wanted.has(path) || !from || last?.has(path) === true);
  return {
    proposals: [...others.filter((proposal) => !isOwn(proposal)), ...own],
    left: [...histories].flatMap(([path, { isLeft }]) => (isLeft && first?.has(path) && !wanted.has(path) ? path : [])),
  };
}
