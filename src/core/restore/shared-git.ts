import { join } from 'node:path';
import { quote } from 'shell-quote';
import { namedCommits } from '../../data/git/commits';
import { entriesIn } from '../../data/git/trees/compare';
import type { Target } from '../../domain/agent';
import { type Change, type Entry, stateAt, type TreeState } from '../../domain/checkpoint';
import type { GitState } from '../../domain/git-state';
import { listSome } from '../../domain/text';
import type { Boundary } from '../authorship/intervals';
import type { TreePlan } from '../checkout/tree-plan';
import { currentAuthor } from '../record/checkpoint';
import { currentGitState, gitStateAt } from '../record/git-record';
import type { TreeContext } from './files';
import { type GitPlan, lostStashWarnings } from './worktree-git';

/** In a shared folder a rollback takes back what the agent staged. It moves no branch, and names what it leaves. */

/** The index at one checkpoint. */
interface IndexMoment {
  /** Whether the agent, or a restore of it, made the change to a path's entry that led here. */
  isAgents(path: string): boolean;
  head: string | undefined;
  staged: Map<string, Entry>;
}

const INTENT_TO_ADD = 'intent to add';
const MOST_COMMITS_NAMED = 5;

function momentOf(
  isAgents: IndexMoment['isAgents'],
  head: string | undefined,
  { staged, intended }: GitState,
): IndexMoment {
  const entries = new Map(staged.filter(({ stage }) => !stage).map(({ path, entry }) => [path, entry]));
  for (const path of intended) entries.set(path, INTENT_TO_ADD);
  return { isAgents, head, staged: entries };
}

/** Goes back through the changes to one path's entry while they are the agent's or ours, and gives the moment before. */
function beforeAgentStaged(moments: readonly IndexMoment[], path: string): IndexMoment | undefined {
  let found: IndexMoment | undefined;
  for (let at = moments.length - 1; at > 0; at--) {
    const [earlier, later] = [moments[at - 1], moments[at]];
    if (earlier?.staged.get(path) === later?.staged.get(path)) continue;
    if (!later?.isAgents(path)) break;
    found = earlier;
  }
  return found;
}

function indexChanges({ commonDir }: Target, moments: readonly IndexMoment[]): Change[] {
  const now = moments.at(-1);
  const paths = [...new Set(moments.flatMap(({ staged }) => [...staged.keys()]))];
  if (!now?.head) return [];
  const committed = entriesIn({ store: commonDir, objects: join(commonDir, 'objects') }, { tree: now.head }, paths);
  return paths.flatMap((path): Change[] => {
    const then = beforeAgentStaged(moments, path);
    // What was staged before a later commit is in that commit.
    const wanted = then?.head === now.head ? then?.staged.get(path) : undefined;
    const current = now.staged.get(path);
    const inIndex = (staged: Entry | undefined): Entry =>
      staged === undefined || staged === INTENT_TO_ADD ? (committed.get(path) ?? null) : staged;
    return then && wanted !== current ? [{ path, from: inIndex(current), to: inIndex(wanted) }] : [];
  });
}

function headWarnings({ path }: Target, present: TreeState, then: TreeState): string[] {
  if (then.branch && then.branch !== present.branch) {
    const back = quote(['git', 'switch', then.branch]);
    return [
      `${path} was on ${then.branch} then, and stays on ${present.branch ?? 'a detached HEAD'}. \`${back}\` goes back.`,
    ];
  }
  const [lost, made] = [namedCommits(path, present.head, then.head), namedCommits(path, then.head, present.head)];
  const wayBack = made.length
    ? `\`git branch recovered ${then.head}\` keeps that`
    : `\`git reset ${then.head}\` brings that back`;
  return [
    ...(lost.length ? [`No longer on the branch in ${path}: ${listSome(lost, MOST_COMMITS_NAMED)}. ${wayBack}.`] : []),
    ...(made.length ? [`Commits made since in ${path} stay: ${listSome(made, MOST_COMMITS_NAMED)}.`] : []),
  ];
}

/** `isChosen` says which paths the user wants restored. */
export function planSharedGit(
  { agent, state, destination, onlyUntil, index, judge }: TreeContext,
  target: Target,
  { present, changes: written }: TreePlan,
  isChosen: (path: string) => boolean,
): GitPlan {
  const thenTree = stateAt(agent.ledger, destination, index) ?? present;
  const [now, then] = [currentGitState(agent, target, present), gitStateAt(agent, thenTree)];
  const known = new Map<string | undefined, GitState | undefined>();
  const restored = new Set(written.map(({ path }) => path));
  const stagedBy = ({ author, turn, at: until }: Omit<Boundary, 'trees'>, since: number): IndexMoment['isAgents'] => {
    if (author !== 'agent') return () => author === 'action';
    // A script can stage too, which we assume only of a file that goes back.
    const isIts = (path: string): boolean =>
      judge
        .claimsIn({ turn, since, until })
        .some((claim) => claim.stages(path) || (claim.use.reach.anywhere && restored.has(path)));
    return (path) => !judge.reportsTools || isIts(path);
  };
  const byOthers = (): boolean => false;
  const later = agent.ledger.filter(({ id }) => id >= destination.id);
  const recorded = later.flatMap((checkpoint, at) => {
    const tree = checkpoint.trees[index];
    if (tree && !known.has(tree.git)) known.set(tree.git, gitStateAt(agent, tree));
    const found = known.get(tree?.git);
    const counts = !onlyUntil || checkpoint.id === onlyUntil.id;
    return found ? momentOf(counts ? stagedBy(checkpoint, later[at - 1]?.at ?? 0) : byOthers, tree?.head, found) : [];
  });
  const open = { author: currentAuthor(state), turn: state.head, at: Date.now() };
  const moments = [
    ...recorded,
    momentOf(onlyUntil ? byOthers : stagedBy(open, later.at(-1)?.at ?? 0), present.head, now),
  ];
  const changes = indexChanges(target, moments).filter(({ path }) => isChosen(path));
  const paths = changes.map(({ path }) => path);
  const newStashes = now.stash.filter(({ commit }) => then?.stash.every((stash) => stash.commit !== commit));
  const warnings = [
    ...(paths.length ? [`What is staged goes back for ${listSome(paths)}.`] : []),
    ...headWarnings(target, present, thenTree),
    ...lostStashWarnings(now.stash, then?.stash ?? []),
    ...newStashes.map(({ subject }) => `The stash “${subject}” was made since, and stays.`),
  ];
  return { indexChanges: changes, warnings };
}
