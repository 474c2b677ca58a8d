import { isDeepStrictEqual } from 'node:util';
import { type Branch, readBranches } from '../../data/git/branches';
import { readReflog } from '../../data/git/git-state';
import { unfinishedOperation } from '../../data/git/repo';
import type { JournalPart } from '../../data/store/journal';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type Checkpoint, isAtOrUnder, stateAt, type TreeState } from '../../domain/checkpoint';
import type { GitPosition, GitState, Stash } from '../../domain/git-state';
import { currentGitState, gitStateAt } from '../record/git-record';
import type { RestoreContext } from './files';

/** Works out how a rollback sets git's state in the agent's own worktree: HEAD, branches, index, stash and any rebase. */

export interface GitPlan extends Pick<JournalPart, 'git' | 'indexChanges'> {
  warnings: string[];
}

type Tips = GitPosition['tips'];

const short = (commit: string): string => commit.slice(0, 7);

/**
 * A branch takes over its source's checkpoints, but not their git state, which is that of another worktree. For those,
 * it is as the branch's own worktree was when it was made.
 */
function stateThen(
  agent: AgentPaths,
  ledger: readonly Checkpoint[],
  index: number,
  state: TreeState,
): GitState | undefined {
  const recorded = gitStateAt(agent, state);
  if (recorded || !state.git) return recorded;
  const firstOwn = ledger.find(({ kind, trees }) => kind === 'restored' && gitStateAt(agent, trees[index] ?? {}));
  const fresh = gitStateAt(agent, firstOwn?.trees[index] ?? {});
  return (
    fresh && {
      ...fresh,
      staged: firstOwn?.trees[index]?.tree === state.tree ? fresh.staged : [],
      ownTip: state.head ?? null,
    }
  );
}

/** The branches that we or the agent made, as they were. One that the agent made later goes. */
function wantedTips({ branches }: Target, now: GitState, then: GitState | undefined): Tips {
  if (!then) return {};
  const later = Object.fromEntries(Object.keys(now.madeBranches).map((name) => [name, null]));
  return { ...later, ...then.madeBranches, [branches.at(-1) ?? '']: then.ownTip };
}

/** A branch is no longer the agent's alone once someone has it checked out elsewhere, or has committed on it. */
function mayMove(
  target: Target,
  branches: Map<string, Branch>,
  recordedHeads: readonly string[],
): (name: string) => boolean {
  const visited = new Set([...recordedHeads, ...readReflog(target, 'HEAD').map(({ commit }) => commit)]);
  return (name) => {
    const found = branches.get(name);
    if (!found || found.worktree === target.path) return true;
    return found.worktree === '' && (visited.has(found.tip) || name === target.branches.at(-1));
  };
}

/** The repo has one stash for all its worktrees. git names the branch in each entry. */
function isAgents(target: Target, states: readonly (GitState | undefined)[]): (stash: Stash) => boolean {
  const names = [...target.branches, ...states.flatMap((state) => Object.keys(state?.madeBranches ?? {}))];
  return ({ subject }) => {
    const named = /^(?:WIP on|On) ([^:]+):/.exec(subject)?.[1] ?? '';
    // Older versions of git write `a` for `agent/a`. If the user has a branch `a` too, the stash counts as theirs.
    const isShortened = names.some((name) => name.endsWith(`/${named}`));
    return names.includes(named) || (isShortened && !readBranches(target.commonDir).has(named));
  };
}

/** Names the stashes that were there then, are gone now, and are not ours to bring back. */
export function lostStashWarnings(now: readonly Stash[], then: readonly Stash[]): string[] {
  const lost = then.filter(({ commit }) => !now.some((stash) => stash.commit === commit));
  return lost.map(
    ({ commit, subject }) =>
      `The stash “${subject}” was popped or dropped since. \`git stash store ${commit}\` brings it back.`,
  );
}

function stashWarnings(now: GitState, then: GitState, isOwn: (stash: Stash) => boolean): string[] {
  const others = ({ stash }: GitState): Stash[] => stash.filter((entry) => !isOwn(entry));
  const returning = then.stash.filter(
    (entry) => isOwn(entry) && !now.stash.some(({ commit }) => commit === entry.commit),
  );
  const leaving = now.stash.filter(
    (entry) => isOwn(entry) && !then.stash.some(({ commit }) => commit === entry.commit),
  );
  const [top] = [...returning, ...now.stash.filter((entry) => !leaving.includes(entry))];
  const isBuried = then.stash[0] !== undefined && isOwn(then.stash[0]) && top?.commit !== then.stash[0].commit;
  return [
    ...returning.map(({ subject }) => `Its stash “${subject}” comes back.`),
    ...leaving.map(({ subject }) => `Its stash “${subject}” is saved and taken off the list.`),
    ...(isBuried ? [`The stash “${top?.subject}” now lies on top of its own, and its next pop would take that.`] : []),
    ...lostStashWarnings(now.stash, others(then)),
  ];
}

function moveWarnings(target: Target, before: GitPosition, after: GitPosition): string[] {
  const operation = unfinishedOperation(target);
  const place = `${after.branch ? `${after.branch} at ` : ''}${short(after.head)}`;
  const otherTips = Object.entries(after.tips).filter(([name]) => name !== after.branch);
  return [
    ...(before.head !== after.head || before.branch !== after.branch ? [`Its worktree's HEAD moves to ${place}.`] : []),
    ...otherTips.map(([name, tip]) => `Its branch ${name} ${tip ? `moves to ${short(tip)}` : 'is saved and deleted'}.`),
    ...(operation && !isDeepStrictEqual(before.files, after.files)
      ? [`The ${operation} under way there goes back too.`]
      : []),
  ];
}

/** With `isNewBranch`, the agent goes on from there on the newest branch that we made, and all others stay. */
export function planWorktreeGit(
  { agent, destination }: RestoreContext,
  target: Target,
  index: number,
  present: TreeState,
  isNewBranch: boolean,
): GitPlan {
  const state = stateAt(agent.ledger, destination, index) ?? present;
  const { head } = state;
  if (!head) return { indexChanges: [], warnings: [] };
  const [now, then] = [currentGitState(agent, target, present), stateThen(agent, agent.ledger, index, state)];
  const branches = readBranches(target.path);
  const isOurs = isNewBranch || target.branches.includes(state.branch ?? '');
  const wantedBranch = isOurs ? target.branches.at(-1) : state.branch;
  const wanted: Tips = {
    ...(isNewBranch ? {} : wantedTips(target, now, then)),
    ...(wantedBranch && { [wantedBranch]: head }),
  };
  const differing = Object.keys(wanted).filter((name) => (branches.get(name)?.tip ?? null) !== wanted[name]);
  const recordedHeads = agent.ledger.flatMap(({ trees }) => trees[index]?.head ?? []);
  const movable = differing.filter(mayMove(target, branches, recordedHeads));
  // git cannot have both `feat` and `feat/x`.
  const remaining = [...branches.keys()].filter((name) => wanted[name] !== null || !movable.includes(name));
  const hasRoom = (name: string): boolean =>
    branches.has(name) || !remaining.some((other) => isAtOrUnder(name, other) || isAtOrUnder(other, name));
  const moving = movable.filter(hasRoom);
  const staying = differing.filter((name) => !moving.includes(name));
  const elsewhere = branches.get(wantedBranch ?? '')?.worktree;
  const canAttach = !staying.includes(wantedBranch ?? '') && (!elsewhere || elsewhere === target.path);
  const isOwn = isAgents(target, [now, then]);
  const before: GitPosition = {
    head: present.head ?? head,
    branch: present.branch,
    tips: Object.fromEntries(moving.map((name) => [name, branches.get(name)?.tip ?? null])),
    indexTree: undefined,
    staged: now.staged,
    intended: now.intended,
    files: now.files,
    stash: now.stash.filter(isOwn),
  };
  const after: GitPosition = {
    head,
    branch: canAttach ? wantedBranch : undefined,
    tips: Object.fromEntries(moving.map((name) => [name, wanted[name] ?? null])),
    indexTree: state.staged,
    staged: then?.staged ?? [],
    intended: then?.intended ?? [],
    // A rebase that was under way then names the branch that it was on.
    files: isNewBranch ? undefined : then?.files,
    stash: (then ?? now).stash.filter(isOwn),
  };
  const warnings = [
    ...moveWarnings(target, before, after),
    ...[...new Set([...staying, ...(wantedBranch && !canAttach ? [wantedBranch] : [])])].map(
      (name) => `The branch ${name} stays as it is, since someone else has used it.`,
    ),
    ...(then ? stashWarnings(now, then, isOwn) : []),
  ];
  return { git: isDeepStrictEqual(before, after) ? undefined : { before, after }, indexChanges: [], warnings };
}
