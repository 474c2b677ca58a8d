import { existsSync, readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { SPARSE_PATTERNS } from '../../data/git/git-state';
import {
  baseTree,
  beforeOwnCommits,
  filesOn,
  findTakenIn,
  mergeBases,
  treeOfCommit,
} from '../../data/git/merge/merge-base';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import { type StoredCheckout, storeChanges, storeCheckout, uncommittedIn } from '../../data/git/merge/stored-form';
import { idOf } from '../../data/git/refs';
import { headOf, inspectTarget, isPresent, readHead } from '../../data/git/repo';
import { entriesIn, treeChanges } from '../../data/git/trees/compare';
import { editTree, ignoredIn } from '../../data/git/trees/edit';
import { realPath } from '../../data/os/files';
import { FolderView } from '../../data/os/folder-view';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { Start, Target } from '../../domain/agent';
import { type Change, checkpointOf, inverse, isAtOrUnder, type TreeState } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { providedAmong, providedIn, spilledAmong, unchangedAmong } from '../checkout/provided';
import { gitStateAt } from '../record/git-record';

/**
 * The one answer to "what is this agent's work?", for an agent with a worktree: the way from `base` to `tree`, both as
 * git stores them. It is computed each time, from git's history and the files on disk.
 *
 *     project:   S ── A ── B       The agent began on S, and has since rebased on A.
 *                     │            So the base is A, and its work is X, Y and what it has not committed.
 *     worktree:       └── X ── Y   Whatever B does to A is no concern of the agent's.
 */
export interface AgentWork {
  base: string;
  tree: string;
  changes: Change[];
  /** Work that is in no tree, such as a nested repo. */
  skipped: TreeState['skipped'];
  /** What the agent was given, uncommitted, on top of the tree that history gives. Together they are `base`. */
  given: Change[];
  /** Files that we or the user put there, or that look like secrets, and that git no longer ignores. They are left out. */
  withheld: string[];
  /** The worktree's HEAD, and whether its history has the checkout's side from a `merge --resolve`. */
  head: string | undefined;
  hasTakenIn: boolean;
  /** The commits that `base` comes from. */
  forkedAt: string[];
  /** See `History`. */
  others: string[];
  /** The commit that the agent began on, and the branch that the project had then. */
  began: Start & { commit?: string; projectBranch?: string };
}

/** What an agent's work is told from. */
export interface History {
  /** undefined if the repo has nothing to tell it by. */
  tree: string | undefined;
  forkedAt: string[];
  /** The commits of other people's that `tree` holds beyond those. */
  others?: string[];
}

interface Worktree extends StoredCheckout {
  head: string | undefined;
  /** Those of `paths` that are on its disk, although `tree` lacks them. */
  hidden(paths: string[]): Set<string>;
}

/** Makes those of `changes` in the tree `id` that start from what it holds. */
export function applyWhereUnchanged(repo: ScratchRepo, id: string, changes: readonly Change[]): string {
  const paths = changes.map(({ path }) => path);
  const entries = entriesIn(repo, { tree: id }, paths);
  const fitting = changes.filter(({ path, from }) => (entries.get(path) ?? null) === from);
  return editTree(repo, id, fitting);
}

function liveWorktree(repo: ScratchRepo, worktree: Target, maxFileBytes: number): Worktree {
  const view = new FolderView(worktree.path);
  return {
    ...storeCheckout(repo, worktree, { maxFileBytes }),
    head: headOf(worktree).head,
    hidden: (paths) => new Set(paths.filter((path) => view.hasFile(path))),
  };
}

/** For a worktree that was deleted by hand, its last checkpoint stands in. */
function savedWorktree(agent: AgentPaths, repo: ScratchRepo, last: TreeState, start: string | undefined): Worktree {
  const head = treeOfCommit(repo, last.head) ? last.head : start;
  const commitTree = treeOfCommit(repo, head);
  if (!head || !commitTree) throw noHistory(agent);
  const isSparse = gitStateAt(agent, last)?.files[SPARSE_PATTERNS] !== undefined;
  const changes = uncommittedIn(repo, commitTree, last).filter(({ to }) => to || !isSparse);
  const tree = storeChanges(repo, head, last.tree, changes);
  return { tree, skipped: [], head, hidden: (paths) => ignoredIn(repo, last.tree, paths) };
}

function noHistory({ name }: AgentPaths): Refusal {
  return new Refusal(
    'no_checkpoint',
    `The repo no longer has a commit to tell the work of ${name} by.`,
    `\`mission-control log ${name}\` lists its turns, and \`mission-control diff ${name} TURN\` shows each as a patch.`,
  );
}

/** Where history has changed a given file since, as after a rebase, the two changes are merged. */
export function withGiven(repo: ScratchRepo, history: string, given: readonly Change[]): string {
  const [base, ours] = [editTree(repo, history, given.map(inverse)), editTree(repo, history, given)];
  return mergeTrees(repo, { base, ours, theirs: history }, 'theirs').tree;
}

/** What the worktree held beyond its commit before the first turn: the user's carried work, and what `setup` made. */
function givenAtStart(repo: ScratchRepo, first: TreeState, last: TreeState, differing: readonly Change[]): Change[] {
  const commitTree = treeOfCommit(repo, first.head);
  if (!first.head || !commitTree) return [];
  // Converting a file can be slow, as with LFS, so those that cannot matter are left out.
  const matters = new Set([...differing, ...treeChanges(repo, first.tree, last.tree)].map(({ path }) => path));
  const given = uncommittedIn(repo, commitTree, first).filter(({ path, from }) => !from || matters.has(path));
  return given.length ? treeChanges(repo, commitTree, storeChanges(repo, first.head, first.tree, given)) : [];
}

/** A link to the same path in the project, as agents make for `node_modules`, would there be a link to itself. */
function linksToProject({ path: root, project }: Target, { path, to }: Change): boolean {
  const link = join(root, path);
  if (!to?.startsWith('120000') || !new FolderView(root).stat(path)?.isSymbolicLink()) return false;
  const destination = resolve(dirname(link), readlinkSync(link));
  return [destination, realPath(destination)].some((found) => found === join(project, path));
}

/** Takes out of the worktree's tree what only looks like work. A file that git has come to ignore was not deleted. */
function withoutFalseChanges(
  repo: ScratchRepo,
  target: Target,
  { base, given }: Pick<AgentWork, 'base' | 'given'>,
  { tree, hidden }: Worktree,
): Pick<AgentWork, 'tree' | 'changes' | 'withheld'> {
  const changes = treeChanges(repo, base, tree);
  const links = changes.filter((change) => linksToProject(target, change)).map(({ path }) => path);
  const notDeleted = hidden(changes.filter(({ to }) => !to).map(({ path }) => path));
  const givenFiles = new Set(given.flatMap(({ path, from }) => (from ? [] : path)));
  const added = changes.filter(({ path, from }) => !from || givenFiles.has(path)).map(({ path }) => path);
  const provided = added.length ? providedIn(target) : undefined;
  const copies = provided ? providedAmong(target, added, provided.ignored) : [];
  const withheld = new Set([...copies, ...spilledAmong(target, changes)]);
  const setUp = new Set(provided && unchangedAmong(target, added, provided));
  const isFalse = ({ path }: Change): boolean =>
    [notDeleted, withheld, setUp].some((paths) => paths.has(path)) || links.some((link) => isAtOrUnder(path, link));
  const kept = editTree(repo, tree, changes.filter(isFalse).map(inverse));
  return { tree: kept, changes: kept === tree ? changes : treeChanges(repo, base, kept), withheld: [...withheld] };
}

/** An untracked large file or nested repo that was there at the start was made by `setup`. */
function withoutGiven(
  repo: ScratchRepo,
  base: string,
  skipped: TreeState['skipped'],
  first: TreeState | undefined,
): TreeState['skipped'] {
  const wasThere = new Set(first?.skipped.map(({ path }) => path));
  const nameOf = (path: string): string => path.replace(/\/$/, '');
  const tracked = entriesIn(
    repo,
    { tree: base },
    skipped.map(({ path }) => nameOf(path)),
  );
  return skipped.filter(({ path }) => !wasThere.has(path) || tracked.has(nameOf(path)));
}

function indexOf(agent: LoadedAgent, target: Target): number {
  return agent.spec.targets.findIndex(({ path }) => path === target.path) + 1;
}

/** The commit that the agent began on. */
export function commitBegunOn(agent: LoadedAgent, target: Target): string | undefined {
  return checkpointOf(agent.ledger, null)?.trees[indexOf(agent, target)]?.head;
}

/** Only its first worktree can begin elsewhere than on the checkout's HEAD. */
export function startOf(agent: LoadedAgent, target: Target): Start {
  return (indexOf(agent, target) === 1 && agent.spec.start) || {};
}

/** The base's commits that it was put on. They are no work of its own, even after the base has dropped them. */
export function commitsGiven(agent: LoadedAgent, repo: ScratchRepo, target: Target, start?: string): string[] {
  const forwarded = agent.spec.forwardedTo?.[target.store];
  return [start ?? [], forwarded && treeOfCommit(repo, forwarded) ? forwarded : []].flat();
}

/** The branch that the user chose for the agent, or else that the project was on when it began. */
export function branchBegunOn(agent: LoadedAgent, target: Target): string | undefined {
  const [index, { base, isChosen }] = [indexOf(agent, target), startOf(agent, target)];
  if (base && isChosen) return base.replace(/^refs\/(heads|remotes\/[^/]+)\//, '');
  return agent.ledger.find(({ trees }) => trees[index]?.projectBranch)?.trees[index]?.projectBranch;
}

/**
 * With `whenMerged: 'keep'`, commits of the agent's that the project has taken in still count as its work.
 * A function in its place finds the history, where that is not to be told from the project's HEAD.
 */
export function agentWork(
  agent: LoadedAgent,
  repo: ScratchRepo,
  target: Target,
  whenMerged: 'keep' | 'drop' | ((head: string | undefined, start: string | undefined, takenIn?: string) => History),
): AgentWork {
  const index = indexOf(agent, target);
  const { ledger } = agent;
  const states = ledger.flatMap(({ trees, dropped }) => (dropped ? [] : (trees[index] ?? [])));
  // An agent that began under the killswitch has no start, and its first checkpoint may hold work of its own.
  const [first, last] = [checkpointOf(ledger, null)?.trees[index], states.at(-1)];
  const start = treeOfCommit(repo, first?.head) ? first?.head : undefined;
  const isLive = isPresent(target);
  if (!isLive && !last) throw noHistory(agent);
  const worktree =
    last && !isLive ? savedWorktree(agent, repo, last, start) : liveWorktree(repo, target, agent.config.maxFileBytes);

  // The start counts as the project's even after the project has left it, by a switch of branch or an amend.
  const checkout = existsSync(target.project) ? readHead(target.project) : undefined;
  const projectHead = checkout?.head;
  const taken = worktree.head ? findTakenIn(repo, worktree.head, [projectHead ?? [], start ?? []].flat()) : undefined;
  const { base: baseRef, isAside, isPlain } = startOf(agent, target);
  const sharedWithProject = (): History => {
    // What an update brought is no work of its own, whichever branch the checkout is on.
    const isElsewhere = checkout && baseRef && baseRef !== `refs/heads/${checkout.branch}`;
    const baseTip = isElsewhere ? idOf(target.project, baseRef) : undefined;
    const aside = isAside ? start : undefined;
    const putOn = taken ? [taken.head, aside] : commitsGiven(agent, repo, target, start);
    const known = [projectHead, baseTip, ...putOn].filter((each) => each !== undefined);
    const shared = worktree.head ? mergeBases(repo, worktree.head, known) : [];
    const forkedAt = whenMerged === 'keep' && isLive ? beforeOwnCommits(repo, target.path, shared) : shared;
    // An update may have conflicted with what it began on, and git's markers must not be in the base.
    const rest = forkedAt.filter((commit) => commit !== aside);
    const isBeside = aside && rest.length && rest.length < forkedAt.length;
    return { tree: isBeside ? filesOn(repo, aside, rest).tree : baseTree(repo, forkedAt), forkedAt };
  };
  const history =
    typeof whenMerged === 'function' ? whenMerged(worktree.head, start, taken?.head) : sharedWithProject();
  const { tree: fromHistory = treeOfCommit(repo, start), forkedAt, others = [] } = history;
  if (!fromHistory) throw noHistory(agent);

  const atStart = (): Change[] =>
    first && last && !isPlain ? givenAtStart(repo, first, last, treeChanges(repo, fromHistory, worktree.tree)) : [];
  const named = taken?.tree ? treeChanges(repo, treeOfCommit(repo, taken.head) ?? taken.tree, taken.tree) : [];
  // That commit names the base's side, which has no place for what `setup` did to files that the base lacks.
  const unnamed = !taken?.tree || isAside ? atStart() : [];
  const paths = new Set(named.map(({ path }) => path));
  const given = [...named, ...unnamed.filter(({ path }) => !paths.has(path))];
  const base = withGiven(repo, fromHistory, given);
  return {
    base,
    ...withoutFalseChanges(repo, target, { base, given }, worktree),
    head: worktree.head,
    hasTakenIn: !!taken,
    skipped: withoutGiven(repo, base, worktree.skipped, first),
    given,
    forkedAt,
    others,
    began: { ...startOf(agent, target), commit: start, projectBranch: branchBegunOn(agent, target) },
  };
}

export function worktreesOf(agent: LoadedAgent): Target[] {
  return agent.spec.targets.filter(({ owned }) => owned);
}

export function projectOf({ project, store }: Target): Target {
  return { ...inspectTarget(project), store };
}

export function requireWorktrees(agent: LoadedAgent): Target[] {
  const worktrees = worktreesOf(agent);
  if (worktrees.length) return worktrees;
  const [shared] = agent.spec.targets;
  const [message, hint] = shared
    ? [`works in ${shared.path} itself, so its work is already there.`, 'Review it there with git.']
    : ['has no target.', `Its files are in ${agent.dir}.`];
  throw new Refusal('nothing_to_merge', `${agent.name} ${message}`, hint);
}
