import { join } from 'node:path';
import * as v from 'valibot';
import { readBranches } from '../../data/git/branches';
import { gitStateStamp, readIndex, readReflog, readStash, readStateFiles } from '../../data/git/git-state';
import { keepBlobs, keepCommit, objectSizes } from '../../data/git/kept-objects';
import { targetTree } from '../../data/git/trees/tree';
import { readIfKnown, readIfSound, writeDocument } from '../../data/os/documents';
import { readDetail, saveDetail } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { blobOf, isGitlink, type TreeState } from '../../domain/checkpoint';
import { type GitState, GitStateSchema } from '../../domain/git-state';

/** Records git's state with each checkpoint. It only reads the target's repo. */

/** What one checkpoint leaves for the next. */
const MemorySchema = v.object({
  version: v.literal(1),
  stamp: v.string(),
  /** The id of the state that was saved at that stamp. */
  saved: v.string(),
  /** Every branch of the repo then. */
  branches: v.array(v.string()),
  /** Every branch that the agent has ever made. */
  made: v.array(v.string()),
});
type Memory = v.InferOutput<typeof MemorySchema>;

type Head = Pick<TreeState, 'head' | 'branch'>;

/** The state files that name a commit which no branch may hold. */
const NAMES_A_COMMIT = /^MERGE_(HEAD|AUTOSTASH)$|\/(onto|orig-head|autostash)$/;

function memoryPath(agent: AgentPaths, target: Target): string {
  return join(targetTree(agent, target).scan, 'git.json');
}

/** A branch is the agent's if it appeared since the last checkpoint and its worktree has been on it, or it is one of its own, renamed. */
function newlyMade(target: Target, { branch }: Head, names: readonly string[], known: Memory | undefined): string[] {
  const old = new Set([...(known?.branches ?? names), ...target.branches]);
  const fresh = names.filter((name) => !old.has(name));
  const moves = fresh.length ? readReflog(target, 'HEAD').filter(({ subject }) => subject.startsWith('checkout:')) : [];
  const own = [...target.branches, ...(known?.made ?? [])];
  const wasRenamed = (name: string): boolean =>
    readReflog(target, `refs/heads/${name}`).some(({ subject }) =>
      own.includes(/^Branch: renamed refs\/heads\/(\S+)/.exec(subject)?.[1] ?? ''),
    );
  return fresh.filter(
    (name) => name === branch || moves.some(({ subject }) => subject.endsWith(` to ${name}`)) || wasRenamed(name),
  );
}

function inspect(
  target: Target,
  head: Head,
  known: Memory | undefined,
): { state: GitState } & Pick<Memory, 'branches' | 'made'> {
  const tips = target.owned ? readBranches(target.path) : undefined;
  const branches = [...(tips?.keys() ?? [])];
  const made = [...new Set([...(known?.made ?? []), ...newlyMade(target, head, branches, known)])];
  const madeTips = [...(tips ?? [])].filter(([name]) => made.includes(name)).map(([name, { tip }]) => [name, tip]);
  const state: GitState = {
    version: 1,
    ...readIndex(target, head.head),
    stash: readStash(target),
    files: target.owned ? readStateFiles(target) : {},
    ownTip: tips?.get(target.branches.at(-1) ?? '')?.tip ?? null,
    madeBranches: Object.fromEntries(madeTips),
  };
  return { state, branches, made };
}

export function currentGitState(agent: AgentPaths, target: Target, head: Head): GitState {
  return inspect(target, head, readIfKnown(memoryPath(agent, target), MemorySchema)).state;
}

/** undefined for a checkpoint that holds none: an older one, or one that a branch took over from its source. */
export function gitStateAt(agent: AgentPaths, { git }: Pick<TreeState, 'git'>): GitState | undefined {
  return readDetail(agent, git, GitStateSchema);
}

function blobsIn(state: GitState | undefined): string[] {
  return (state?.staged ?? []).flatMap(({ entry }) => (entry && !isGitlink(entry) ? blobOf(entry) : []));
}

function commitsIn(state: GitState | undefined): string[] {
  const { stash = [], files = {}, madeBranches = {}, ownTip } = state ?? {};
  const named = Object.entries(files).filter(([name]) => NAMES_A_COMMIT.test(name));
  const inFiles = named.flatMap(
    ([, content]) =>
      Buffer.from(content, 'base64')
        .toString()
        .match(/[0-9a-f]{40,64}/g) ?? [],
  );
  return [
    ...stash.map(({ commit }) => commit),
    ...Object.values(madeBranches),
    ...inFiles,
    ...(ownTip ? [ownTip] : []),
  ];
}

/** Returns the id of the saved state. While git's files are unchanged, it runs no git. */
export function recordGitState(agent: AgentPaths, target: Target, head: Head, maxFileBytes: number): string {
  const known = readIfSound(memoryPath(agent, target), MemorySchema);
  const stamp = gitStateStamp(target, head.head);
  if (known?.stamp === stamp) return known.saved;
  const { state, branches, made } = inspect(target, head, known);
  const previous = gitStateAt(agent, { git: known?.saved });
  // At the start, the commits are the user's. A later checkpoint keeps those that are new.
  const kept = new Set([...blobsIn(previous), ...commitsIn(previous ?? state), head.head]);
  const isNew = (id: string): boolean => !kept.has(id);
  keepBlobs(agent, target, blobsIn(state).filter(isNew), maxFileBytes);
  const commits = target.owned ? objectSizes(target, commitsIn(state).filter(isNew)).keys() : [];
  for (const commit of commits) keepCommit(agent, target, commit, head.head);
  const memory: Memory = { version: 1, stamp, saved: saveDetail(agent, state), branches, made };
  writeDocument(memoryPath(agent, target), memory);
  return memory.saved;
}
