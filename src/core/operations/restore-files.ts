import { changesBetween } from '../../data/git/trees/compare';
import { ignoredIn } from '../../data/git/trees/edit';
import type { Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { configOrDefaults } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { type Author, type Checkpoint, stateAt, type TreeState, whySkipped } from '../../domain/checkpoint';
import type { Turn } from '../../domain/timeline';
import { type ProposedChange, replay, reversal, takeBack } from '../checkout/proposed-change';
import { planTree, type TreePlan } from '../checkout/tree-plan';
import { type PathHistory, pathHistories } from './authorship';
import { type FileChoice, matchesAny } from './file-choice';
import { intervalsAlong, type Moment } from './intervals';
import { neighboursIn } from './neighbours';

export interface RestoreContext {
  agent: AgentPaths;
  state: Pick<AgentState, 'open' | 'unsaved' | 'head'>;
  ledger: readonly Checkpoint[];
  /** The agent's folder, then each target. */
  trees: readonly Tree[];
  destination: Checkpoint;
  /** To take back one restore and leave what came after it: the checkpoint that it ended with. */
  onlyUntil?: Checkpoint;
}

/** One of the agent's trees, by its place among them. */
interface TreeContext extends RestoreContext {
  tree: Tree;
  index: number;
  turns: readonly Turn[];
}

/** Whose changes lie between the last checkpoint and now. */
export function currentAuthor({ open, unsaved }: RestoreContext['state']): Author {
  const claimed = open ? 'agent' : 'others';
  return unsaved && unsaved !== claimed ? 'unclear' : claimed;
}

function historiesSince(context: TreeContext, then: TreeState, present: TreeState): Map<string, PathHistory> {
  const { agent, state, ledger, destination, tree, index, turns } = context;
  const isShared = tree.target?.owned === false;
  const trees = Object.assign([], { [index]: present });
  const now: Moment = { author: currentAuthor(state), turn: state.head, at: Date.now(), trees };
  const later = [...ledger.filter(({ id }) => id > destination.id), now];
  try {
    const intervals = intervalsAlong(tree, index, { at: destination.at, state: then }, later);
    return pathHistories(intervals, turns, isShared ? neighboursIn(agent, tree.root) : []);
  } catch (error) {
    // A tree that is restored whole needs the checkpoints in between only for its notes.
    if (isShared) throw error;
    logError('reading the checkpoints since the one to restore', error);
    return new Map();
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
  force: boolean,
): ProposedChange[] {
  const { ledger, destination, tree, index } = context;
  const isShared = tree.target?.owned === false;
  const then = stateAt(ledger, destination, index) ?? present;
  const differences = changesBetween(tree, present, then);
  if (!isShared && !differences.length) return [];
  const histories = historiesSince(context, then, present);
  const own = new Map([...histories].map(([path, { changes }]) => [path, reversal(changes)]));
  const proposals: ProposedChange[] = isShared
    ? replay(tree, present, own, 'someone else edited the same lines')
    : differences;
  for (const proposal of proposals) {
    const { unclear, doubt } = histories.get(proposal.path) ?? {};
    proposal.keep = whySkipped(proposal.path, then);
    proposal.note = isShared && doubt === 'changed outside its turns' ? "others' edits in it stay" : (unclear ?? doubt);
    if (isShared) proposal.conflict ??= unclear;
    if (proposal.conflict && ignored.has(proposal.path) && !force) proposal.keep ??= 'it changed while git ignored it';
  }
  const rulesDiffer = ignored.size > 0 || differences.some(({ path }) => path.endsWith('.gitignore'));
  if (rulesDiffer) keepOnceIgnored(tree, then, proposals, histories);
  return proposals;
}

/** What a restore writes in one of the agent's trees. */
export function planFiles(context: TreeContext, { only, keep, force, cwd }: FileChoice): TreePlan {
  const { agent, tree, index, onlyUntil } = context;
  const [isChosen, isKept] = [matchesAny(only, tree.root, cwd), matchesAny(keep, tree.root, cwd)];
  const propose = (present: TreeState, ignored: ReadonlySet<string>): ProposedChange[] => {
    const all = onlyUntil
      ? takeBack(tree, present, onlyUntil.written?.[index] ?? [])
      : goBack(context, present, ignored, force);
    const chosen = only.length ? all.filter(({ path }) => isChosen(path)) : all;
    return chosen.map((proposal) => (isKept(proposal.path) ? { ...proposal, keep: 'as you asked' } : proposal));
  };
  return planTree(tree, propose, { force, maxFileBytes: configOrDefaults(agent.root).maxFileBytes });
}
