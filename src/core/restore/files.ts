import { changesBetween } from '../../data/git/trees/compare';
import { ignoredIn } from '../../data/git/trees/edit';
import { type Vanished, vanishedSince } from '../../data/git/trees/ignored-list';
import type { Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentState } from '../../domain/agent-state';
import { type Checkpoint, stateAt, type TreeState, whySkipped } from '../../domain/checkpoint';
import { listSome } from '../../domain/text';
import { type Boundary, type Interval, intervalsAlong } from '../authorship/intervals';
import { type Judge, type PathHistory, pathHistories } from '../authorship/judge';
import { type ProposedChange, replay, reversal, takeBack } from '../checkout/proposed-change';
import { planTree, type TreePlan } from '../checkout/tree-plan';
import { currentAuthor } from '../record/checkpoint';
import { type FileChoice, matchesAny, pathsMeant } from '../work/file-choice';
import { withIgnored } from './ignored';

export interface RestoreContext {
  agent: LoadedAgent;
  state: AgentState;
  /** The agent's folder, then each target. */
  trees: readonly Tree[];
  destination: Checkpoint;
  /** To take back one restore and leave what came after it: the checkpoint that it ended with. */
  onlyUntil?: Checkpoint;
}

/** One of the agent's trees, by its place among them. */
export interface TreeContext extends RestoreContext {
  tree: Tree;
  index: number;
  judge: Judge;
}

/** What changed in the undone turns, and stays. */
interface Left {
  byOthers: string[];
  ignored: string[];
}

const MOST_NAMED = 10;

function intervalsSince(
  { agent: { ledger }, state, destination, tree, index }: TreeContext,
  then: TreeState,
  present: TreeState,
): Interval[] {
  const trees = Object.assign([], { [index]: present });
  const now: Boundary = { author: currentAuthor(state), turn: state.head, at: Date.now(), trees };
  const along = (moments: Boundary[]): Interval[] =>
    intervalsAlong(tree, index, { at: destination.at, state: then }, moments);
  try {
    return along([...ledger.filter(({ id }) => id > destination.id), now]);
  } catch (error) {
    // A tree that is restored whole can do without the checkpoints in between.
    if (tree.target?.owned === false) throw error;
    logError('reading the checkpoints since the one to restore', error);
    return along([{ ...now, author: 'unclear' }]);
  }
}

/** A file that the old rules ignored may have been there all along, so its absence from that checkpoint proves nothing. */
function keepOnceIgnored(
  tree: Tree,
  then: TreeState,
  proposals: ProposedChange[],
  histories: Map<string, PathHistory>,
): void {
  const deletions = proposals.filter(({ path, from, to }) => from && !to && !histories.get(path)?.madeByUs);
  const paths = deletions.map(({ path }) => path);
  const ignored = ignoredIn(tree, then.tree, paths);
  for (const deletion of deletions) if (ignored.has(deletion.path)) deletion.keep ??= 'git ignored it then';
}

/** A tree of the agent's own goes back whole. In a shared one, only the agent's changes are reversed. */
function goBack(
  context: TreeContext,
  present: TreeState,
  ignored: ReadonlySet<string>,
  { only, force, cwd }: FileChoice,
): { proposals: ProposedChange[]; left?: Left } {
  const { destination, tree, index, judge } = context;
  const { ledger } = context.agent;
  const isShared = tree.target?.owned === false;
  const then = stateAt(ledger, destination, index) ?? present;
  const differences = changesBetween(tree, present, then);
  const since = ledger.filter(({ id }) => id >= destination.id);
  const ignoredDiffer = since.some(({ trees }) => trees[index] && trees[index].ignored !== present.ignored);
  if (!isShared && !differences.length && !ignoredDiffer) return { proposals: [] };
  const intervals = intervalsSince(context, then, present);
  const asked = new Set(pathsMeant(only, tree.root, cwd));
  const histories = pathHistories(intervals, judge, force ? asked : new Set());
  const own = new Map([...histories].map(([path, { changes }]) => [path, reversal(changes)]));
  const proposals: ProposedChange[] = isShared
    ? replay(tree, present, own, 'someone else edited the same lines')
    : differences;
  for (const proposal of proposals) {
    const { unclear, doubt } = histories.get(proposal.path) ?? {};
    proposal.keep = whySkipped(proposal.path, then);
    proposal.note = isShared && doubt === 'changed outside its turns' ? "others' edits in it stay" : doubt;
    if (isShared) proposal.conflict ??= unclear;
    if (proposal.conflict && ignored.has(proposal.path) && !force) proposal.keep ??= 'it changed while git ignored it';
  }
  const rulesDiffer = ignored.size > 0 || differences.some(({ path }) => path.endsWith('.gitignore'));
  if (rulesDiffer) keepOnceIgnored(tree, then, proposals, histories);
  const bornAt = ledger.findLast(({ kind, written }) => kind === 'restored' && !written)?.at ?? 0;
  const all = ignoredDiffer
    ? withIgnored({ tree, then, present, intervals, bornAt, judge, asked, force }, proposals)
    : { proposals, left: [] };
  const byOthers = isShared
    ? differences.map(({ path }) => path).filter((path) => histories.get(path)?.changedMeanwhile)
    : [];
  return { proposals: all.proposals, left: { byOthers, ignored: all.left } };
}

/** What has gone since the destination, and is in no checkpoint. */
function lostSince(
  { agent: { ledger }, tree, index, destination, judge }: TreeContext,
  { present, changes }: TreePlan,
): Vanished[] {
  const states = ledger.flatMap(({ id, dropped, trees }) =>
    id < destination.id || (dropped && index) ? [] : (trees[index] ?? []),
  );
  const atTurns = new Set(judge.turns.flatMap(({ startedAt, lost }) => (startedAt >= destination.at ? lost : [])));
  const distinct = new Map(states.map((state) => [JSON.stringify([state.ignored, state.skipped]), state]));
  const vanished = [...distinct.values()].flatMap((state, at) =>
    vanishedSince(tree, state, present).filter(({ path, movedTo }) => !at || movedTo || atTurns.has(path)),
  );
  const restored = new Set(changes.map(({ path }) => path));
  return [...new Map(vanished.map((each) => [each.path, each])).values()].filter(({ path }) => !restored.has(path));
}

/** What a restore writes in one of the agent's trees, and what it cannot take back or leaves. */
export function planFiles(context: TreeContext, choice: FileChoice): TreePlan & { warnings: string[] } {
  const { agent, tree, index, onlyUntil } = context;
  const { only, keep, force, keepConflicts, cwd } = choice;
  const [isNamed, isKept] = [matchesAny(only, tree.root, cwd), matchesAny(keep, tree.root, cwd)];
  const isChosen = (path: string): boolean => !only.length || isNamed(path);
  let left: Left | undefined;
  const propose = (present: TreeState, ignored: ReadonlySet<string>): ProposedChange[] => {
    const all = onlyUntil
      ? { proposals: takeBack(tree, present, onlyUntil.written?.[index] ?? []) }
      : goBack(context, present, ignored, choice);
    left = all.left;
    return all.proposals
      .filter(({ path }) => isChosen(path))
      .map((proposal) => (isKept(proposal.path) ? { ...proposal, keep: 'as you asked' } : proposal));
  };
  const plan = planTree(tree, propose, {
    force,
    keepConflicts,
    maxFileBytes: agent.config.maxFileBytes,
  });
  const listed = new Set(plan.files.map(({ path }) => path));
  const warning = (paths: readonly string[] | undefined, say: (list: string) => string): string[] => {
    const named = paths?.filter((path) => isChosen(path) && !listed.has(path)) ?? [];
    return named.length ? [say(listSome(named, MOST_NAMED))] : [];
  };
  const vanished = onlyUntil ? [] : lostSince(context, plan);
  const lost = vanished.flatMap(({ path, movedTo }) => (movedTo ? [] : path));
  const moved = vanished.flatMap(({ movedTo }) => movedTo ?? []);
  const warnings = [
    ...warning(lost, (list) => `Gone, and cannot come back, since no checkpoint holds it: ${list}.`),
    ...warning(moved, (list) => `Moved here since, and left here, since no checkpoint holds it: ${list}.`),
    ...warning(left?.byOthers, (list) => `Left alone, since no tool of the agent's changed it: ${list}.`),
    ...warning(
      left?.ignored,
      (list) => `Ignored by git, changed since, and left alone: ${list}. A rollback with --path FILE restores one.`,
    ),
  ];
  return { ...plan, warnings };
}
