import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  commitTree,
  hasCommits,
  hasRepo,
  ignoreAuditLog,
  initRepo,
  inspectIndexLock,
  publishIndex,
  publishTree,
} from '../../data/git/agent-repo';
import { keepCommit } from '../../data/git/kept-objects';
import { readHead } from '../../data/git/repo';
import { withoutHidden } from '../../data/git/trees/edit';
import { newlyKept } from '../../data/git/trees/ignored-list';
import { looksSecret } from '../../data/git/trees/secret-signs';
import { clearedSecrets } from '../../data/git/trees/secrets';
import { snapshot } from '../../data/git/trees/snapshot';
import { writeRef } from '../../data/git/trees/store';
import { folderTree, type Tree, treesOf } from '../../data/git/trees/tree';
import { logError, orLog } from '../../data/os/debug-log';
import { remove, sizeOf } from '../../data/os/files';
import { appendCheckpoint, readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { readProvided } from '../../data/store/provided';
import { readSpecFile } from '../../data/store/spec';
import { keepTranscript } from '../../data/store/transcripts';
import type { Target } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Author, Change, Checkpoint, TreeState } from '../../domain/checkpoint';
import { messageOf } from '../../domain/refusal';
import { noteSecrets } from '../checkout/provided';
import { writeStateFile } from './effects';
import { recordGitState } from './git-record';
import { type Recording, withRecording } from './recording';

export interface CheckpointRequest {
  kind: Checkpoint['kind'];
  /** The commit's subject after `[NAME:`. Without one, no commit is made. */
  subject?: string;
  author?: Author;
  written?: Change[][];
  stopHooksAt?: number;
  /** Snapshots that were just taken under this lock. */
  trees?: TreeState[];
}

export function snapshotRef(id: number, tree: number): string {
  return `refs/snapshots/${id}-${tree}`;
}

export function ignoredRef(id: number, tree: number): string {
  return `refs/private/${id}-${tree}`;
}

/** Makes the agent's repo, with its first commit, unless it has one. */
export function ensureRepo(recording: Recording): void {
  const { agent, config } = recording;
  if (hasRepo(agent) && hasCommits(agent)) return;
  initRepo(agent);
  ignoreAuditLog(agent);
  commitTree(agent, snapshot(folderTree(agent), { ...config, isUsersDoing: true }).tree, 'agent initialized\n');
  recording.emit({ event: 'git_init', path: agent.dir });
}

function clearStaleLock(recording: Recording): void {
  const lock = inspectIndexLock(recording.agent);
  if (!lock) return;
  const { path, ageMs } = lock;
  recording.emit({ event: 'lock_detected', path, ageMs });
  if (!lock.stale) return;
  try {
    remove(path);
    recording.emit({ event: 'lock_cleaned', path, ageMs });
  } catch (error) {
    recording.emit({ event: 'lock_error', error: messageOf(error) });
  }
}

function commitMessage(
  { agent, state }: Recording,
  subject: string,
  id: number,
  trees: Tree[],
  states: TreeState[],
): string {
  const snapshots = trees.flatMap(({ root, target }, at) =>
    target ? [`Snapshot: ${snapshotRef(id, at)} ${root}`] : [],
  );
  const skipped = states.flatMap(({ skipped }) =>
    skipped.slice(0, 50).map(({ path }) => `Skipped: ${JSON.stringify(path)}`),
  );
  const trailers = [`Checkpoint: ${id}`, `Turn: ${state.head ?? 'start'}`, ...snapshots, ...skipped];
  return `[${agent.name}:${subject}\n\n${trailers.join('\n')}\n`;
}

/** `lastHead` is where the target's HEAD stood at the checkpoint before. */
function withGitState(
  { agent, config }: Recording,
  kind: Checkpoint['kind'],
  target: Target,
  files: TreeState,
  lastHead?: string,
): TreeState {
  const { head } = files;
  // A branch begins with a `restored` checkpoint.
  const mayBeFirst = target.owned && (kind === 'start' || kind === 'restored') && existsSync(target.project);
  try {
    if (target.owned && head && lastHead && head !== lastHead) keepCommit(agent, target, head, lastHead);
    const projectBranch = mayBeFirst ? readHead(target.project).branch : undefined;
    return { ...files, git: recordGitState(agent, target, files, config.maxFileBytes), projectBranch };
  } catch (error) {
    // A damaged index or repo is when the files are needed most.
    logError(`recording git's state in ${target.path}`, error);
    return files;
  }
}

/** A secret, or an ignored file that the user has put there, is no work of the agent's even if git stops ignoring it. */
function notePrivateFiles(
  tree: Tree,
  before: TreeState | undefined,
  now: TreeState,
  { kind, author }: Pick<Checkpoint, 'kind' | 'author'>,
): void {
  const { target } = tree;
  if (!target?.owned || !before) return;
  orLog(`noting the private files in ${tree.root}`, () => {
    const kept = newlyKept(tree, before, now).filter((path) => author === 'others' || looksSecret(path));
    // A safety checkpoint also hides what a restore is about to overwrite, which may well be the agent's.
    const exposed = kind === 'safety' ? [] : (now.hidden ?? []);
    noteSecrets(target, [...kept, ...exposed], clearedSecrets(tree));
  });
}

/** Whose changes lie between the last checkpoint and now. */
export function currentAuthor({ turn, checkpoints: { unsaved } }: AgentState, given?: Author): Author {
  const claimed = given ?? (turn.stage === 'open' ? 'agent' : 'others');
  return unsaved && unsaved !== claimed && claimed !== 'action' ? 'unclear' : claimed;
}

/** Saves the agent's folder, its targets and its place in the conversation, or throws. */
export function takeCheckpoint(recording: Recording, request: CheckpointRequest): Checkpoint {
  if (request.kind !== 'start') takeDueStart(recording);
  const { agent, state, spec, config } = recording;
  const { kind, subject, written, stopHooksAt } = request;
  const author = currentAuthor(state, request.author);
  // If this checkpoint fails, the next one holds these changes too.
  recording.note({ event: 'changes_unsaved', author });
  ensureRepo(recording);
  clearStaleLock(recording);
  const id = state.checkpoints.next;
  recording.note({ event: 'checkpoint_numbered' });
  recording.flush();
  if (subject && !request.trees) writeStateFile(recording);
  const trees = treesOf(agent, spec.targets);
  const states = trees.map((tree, at) => {
    const files =
      request.trees?.[at] ?? snapshot(tree, { ...config, isUsersDoing: author === 'others', provided: readProvided });
    if (tree.target || !subject || files.hidden) writeRef(tree, snapshotRef(id, at), files.tree);
    if (files.ignored) writeRef(tree, ignoredRef(id, at), files.ignored);
    notePrivateFiles(tree, state.checkpoints.base[at], files, { kind, author });
    return tree.target ? withGitState(recording, kind, tree.target, files, state.checkpoints.base[at]?.head) : files;
  });
  let commit: string | null = null;
  if (subject && states[0]) {
    const folder = folderTree(agent);
    const shown = withoutHidden(folder, states[0]);
    commit = commitTree(agent, shown, commitMessage(recording, subject, id, trees, states));
    // A ref of its own keeps the commit through a reset or a rebase that someone runs in the agent's folder.
    writeRef(folder, `refs/checkpoints/${id}`, commit);
    if (shown === states[0].tree) publishIndex(agent, join(folder.scan, 'index'));
    else publishTree(agent, shown);
  }
  const { conversation, head: turn } = state;
  if (conversation) keepTranscript(agent, conversation.file);
  const checkpoint: Checkpoint = {
    version: 1,
    id,
    kind,
    at: Date.now(),
    turn,
    author,
    commit,
    trees: states,
    written,
    stopHooksAt,
    conversation,
  };
  appendCheckpoint(agent, checkpoint);
  recording.note({ event: 'checkpoint_taken', checkpoint });
  return checkpoint;
}

export const START: CheckpointRequest = { kind: 'start', subject: 'start] session began' };

/** Takes the first checkpoint, where `spawn` has left that for later. */
export function takeDueStart(recording: Recording): void {
  const { agent, spec, state } = recording;
  const isDue = spec.start?.isPlain && !state.checkpoints.base.length && !state.nextTurn && !readLedger(agent).length;
  if (isDue) tryCheckpoint(recording, START);
}

/** For a command that may come right after `spawn`, and that needs the start. */
export function awaitStart(agent: AgentPaths): void {
  if (!readSpecFile(agent)?.start?.isPlain || sizeOf(agent.file('checkpoints.jsonl'))) return;
  orLog(`saving the start of ${agent.name}`, () =>
    withRecording(agent, (recording) => recording.isOff || takeDueStart(recording)),
  );
}

/** Fails open: the failure is logged, and the agent goes on. */
export function tryCheckpoint(recording: Recording, request: CheckpointRequest): Checkpoint | undefined {
  if (recording.isOff) {
    recording.note({ event: 'changes_unsaved', author: 'unclear' });
    return undefined;
  }
  try {
    return takeCheckpoint(recording, request);
  } catch (error) {
    const message = `[${recording.agent.name}:${request.subject ?? `${request.kind}]`}`;
    recording.emit({ event: 'commit_error', message, error: messageOf(error) });
    return undefined;
  }
}
