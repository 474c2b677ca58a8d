import { existsSync } from 'node:fs';
import { switchBranch } from '../../data/git/agent-repo';
import { keepBlobs } from '../../data/git/kept-objects';
import { readHead } from '../../data/git/repo';
import { folderTree, type Tree, targetTree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { readEnd } from '../../data/os/files';
import { hasJournal, type Journal, type JournalPart, removeJournal, writeJournal } from '../../data/store/journal';
import { readLedger } from '../../data/store/ledger';
import { appendOperation } from '../../data/store/operation-log';
import type { AgentPaths } from '../../data/store/paths';
import { unfinishedJournal } from '../../data/store/unfinished';
import { MAX_LOGGED_ITEMS } from '../../domain/bounds';
import { blobOf, checkpointId, inverse, isGitlink } from '../../domain/checkpoint';
import { movedBack, summaryOf } from '../../domain/operation';
import type { PlanFile } from '../../domain/plan';
import { problemOf, Refusal } from '../../domain/refusal';
import { type LockedCheckouts, withCheckouts } from '../checkout/checkout';
import { changeIndex, moveBranch, moveWorktree, progressOf } from '../checkout/git-position';
import { remainingChanges } from '../checkout/write';
import { renewLatestCheck } from '../checks/check-history';
import { takeCheckpoint } from '../record/checkpoint';
import { clearInbox } from '../record/inbox';
import type { Recording } from '../record/recording';

/** Carries out an operation whole or not at all, and finishes or reverses one that was cut short. */

export interface Settled {
  /** The files that are written, and as `keep` those that were edited since. */
  files: PlanFile[];
  warnings: string[];
  /** What the operation has come to. */
  message: string;
}

export type Writes = Omit<Journal, 'version'>;

function treeOf(agent: AgentPaths, { target }: JournalPart): Tree {
  return target ? targetTree(agent, target) : folderTree(agent);
}

function writeGitState(agent: AgentPaths, { target, indexChanges, git, commit }: JournalPart): string[] {
  if (!target) return [];
  if (git) return moveWorktree(agent, target, git.before, git.after);
  const warnings = changeIndex(agent, target, indexChanges);
  // Last, so that a branch that has moved tells that all else is written. Before that, the work is simply staged.
  if (commit) moveBranch(agent, target, commit);
  return warnings;
}

/** What an index held is in no commit, so once it is replaced the user's `git gc` could take it from an undo. */
function keepStaged(agent: AgentPaths, { target, indexChanges, git }: JournalPart): void {
  const entries = [
    ...indexChanges.flatMap(({ from, to }) => [from, to]),
    ...(git?.before?.staged ?? []).map(({ entry }) => entry),
  ];
  const blobs = entries.flatMap((entry) => (entry && !isGitlink(entry) ? blobOf(entry) : []));
  if (target) keepBlobs(agent, target, [...new Set(blobs)].sort(), Number.POSITIVE_INFINITY);
}

/** What is left to write of these parts. A folder that is gone needs nothing. */
function remainingParts(agent: AgentPaths, parts: readonly JournalPart[]): { parts: JournalPart[]; files: PlanFile[] } {
  const files: PlanFile[] = [];
  const rest = parts.flatMap((part) => {
    const tree = treeOf(agent, part);
    const { root } = tree;
    if (!existsSync(root)) return [];
    const { open, edited } = remainingChanges(tree, part.changes);
    for (const { path, to } of open) files.push({ action: to ? 'restore' : 'delete', path, root });
    for (const path of edited) files.push({ action: 'keep', path, root, note: 'edited since' });
    return [{ ...part, changes: open }];
  });
  return { parts: rest, files };
}

/** Whether the files were all written, and only the record is left to do. */
export function isWritten(agent: AgentPaths, { restore }: Journal): boolean {
  return !!restore && readLedger(agent).some(({ id, kind }) => kind === 'restored' && id > restore.safety);
}

function recordRestore(recording: Recording, journal: Journal, restore: NonNullable<Journal['restore']>): void {
  const { agent } = recording;
  const later = readLedger(agent).filter(({ id }) => id > restore.safety);
  // An agent that was started by hand can work on after a killed rollback. Its conversation then stays where it is.
  if (!later.some(({ kind }) => kind === 'turn')) {
    clearInbox(recording);
    recording.note({ ...restore, event: 'restored' });
  }
  if (later.some(({ kind }) => kind === 'restored')) return;
  if (restore.branch) switchBranch(agent, restore.branch.name, restore.branch.from);
  const written = journal.trees.map(({ changes }) => changes);
  takeCheckpoint(recording, { kind: 'restored', subject: restore.subject, author: 'action', written });
  renewLatestCheck(agent);
}

function recordResult(recording: Recording, journal: Journal): void {
  const { agent } = recording;
  const { trees, restore, operation } = journal;
  const { id, kind } = operation;
  if (restore) recordRestore(recording, journal, restore);
  appendOperation(agent.root, operation);
  const files = trees.flatMap(({ changes }) => changes.map(({ path }) => path)).slice(0, MAX_LOGGED_ITEMS);
  if (!readEnd(agent.audit, 65_536).includes(`"operation":"${id}"`)) {
    const event = restore && kind !== 'rm' ? kind : 'merge';
    const message = summaryOf(operation);
    const checkpoint = restore && checkpointId({ id: restore.safety });
    recording.emit({ event, to: restore?.head, message, files, operation: id, checkpoint });
  }
  recording.flush();
  removeJournal(agent);
}

function stoppedPartWay(agent: AgentPaths, error: unknown): Refusal {
  const { message, hint } = problemOf(error);
  const ways = unfinishedJournal(agent).warning;
  return new Refusal('restore_unfinished', `It stopped part-way: ${message}`, `${hint} ${ways}`);
}

/** Refuses to begin an operation while the agent's last one is unfinished. */
export function requireFinished(agent: AgentPaths): void {
  if (!hasJournal(agent)) return;
  const { name, warning } = unfinishedJournal(agent);
  throw new Refusal('restore_unfinished', `The ${name} could not be finished. Nothing else was changed.`, warning);
}

/** Writes the files and records the operation. If a write fails, what was written is put back. Returns warnings. */
export function carryOut(recording: Recording, checkouts: LockedCheckouts, work: Writes): string[] {
  const { agent } = recording;
  const { operation, trees, restore } = work;
  const journal: Journal = { version: 2, trees, operation, restore };
  recording.flush();
  for (const part of trees) keepStaged(agent, part);
  writeJournal(agent, journal);
  let warnings: string[];
  let hasWrittenFiles = false;
  try {
    for (const part of trees) checkouts.write(treeOf(agent, part), part.changes);
    hasWrittenFiles = true;
    warnings = journal.trees.flatMap((part) => writeGitState(agent, part));
  } catch (error) {
    try {
      // A branch moves last, so it has not moved.
      const { parts } = remainingParts(agent, journal.trees.map(reversed));
      for (const part of parts) checkouts.write(treeOf(agent, part), part.changes);
      if (hasWrittenFiles) for (const part of parts) writeGitState(agent, { ...part, commit: undefined });
    } catch (second) {
      logError('putting back a write that failed', second);
      throw stoppedPartWay(agent, error);
    }
    removeJournal(agent);
    const { code, message, hint } = problemOf(error);
    throw new Refusal(
      code,
      `${message.includes('\n') ? `${message}\n` : message.replace(/\.?$/, '. ')}Nothing was changed.`,
      hint,
    );
  }
  try {
    recordResult(recording, journal);
  } catch (error) {
    throw stoppedPartWay(agent, error);
  }
  return warnings;
}

interface Settling {
  /** The operation as it will turn out. */
  journal: Journal;
  wanted: JournalPart[];
  remarks: string[];
}

function reversed({ target, changes, indexChanges, git, commit }: JournalPart): JournalPart {
  const back = git?.before && { before: git.after, after: git.before };
  return {
    target,
    changes: changes.map(inverse),
    indexChanges: indexChanges.map(inverse),
    git: back,
    commit: commit && movedBack(commit),
  };
}

function filesAlone(journal: Journal, part: JournalPart): Journal {
  const alone = { commit: undefined, hookChanges: undefined, indexChanges: [] };
  const { operation: old } = journal;
  const operation = {
    ...old,
    label: old.label.replace(/, as commit \w+$/, ''),
    effect: { ...old.effect, ...alone },
  };
  return { ...journal, trees: [{ ...part, ...alone }], operation };
}

/** What is still to be written of an operation that was cut short, given what the user has done to their branch since. */
function partsToSettle(journal: Journal, way: 'finish' | 'reverse'): Settling {
  const inOrder = ({ trees }: Journal): JournalPart[] => (way === 'finish' ? trees : trees.map(reversed));
  // Only a merge and its reversals move a branch, and each of them has one part.
  const [part] = journal.trees;
  if (!part?.commit || !part.target || !existsSync(part.target.path))
    return { journal, wanted: inOrder(journal), remarks: [] };
  const { target, commit } = part;
  const progress = progressOf(target, commit);
  const place = `${commit.branch ?? 'HEAD'} in ${target.path}`;
  if (progress === 'overtaken') {
    const rest = filesAlone(journal, part);
    const remark = `${place} has moved on or was left since, so it stays where it is. Only the files are changed: see \`git status\`.`;
    return { journal: rest, wanted: inOrder(rest), remarks: [remark] };
  }
  if (progress === 'open') {
    const wanted = inOrder(journal).map((each) => (way === 'finish' ? each : { ...each, commit: undefined }));
    return { journal, wanted, remarks: [] };
  }
  const { head, branch } = readHead(target.path);
  if (head === commit.to && branch === commit.branch) {
    const wanted = inOrder(journal).map((each) => (way === 'finish' ? { ...each, commit: undefined } : each));
    return { journal, wanted, remarks: [] };
  }
  if (way === 'finish') return { journal, wanted: [], remarks: [] };
  throw new Refusal(
    'branch_moved',
    `It had moved ${place} already, and you have gone on from there. Nothing was changed.`,
    `\`mission-control redo ${journal.operation.agent}\` records it as done, and changes no file.`,
  );
}

/** What finishing or reversing a journal would write. It only looks. */
export function previewJournal(agent: AgentPaths, journal: Journal, way: 'finish' | 'reverse'): PlanFile[] {
  return remainingParts(agent, partsToSettle(journal, way).wanted).files;
}

/** Finishes or reverses an operation that was cut short. A file that was edited since is never written. */
export function settleJournal(recording: Recording, stored: Journal, way: 'finish' | 'reverse'): Settled {
  const { agent } = recording;
  const trees = stored.trees.map((part) => treeOf(agent, part));
  return withCheckouts(trees, (checkouts) => {
    const { journal, wanted, remarks } = partsToSettle(stored, way);
    const { parts, files } = remainingParts(agent, isWritten(agent, journal) ? [] : wanted);
    for (const part of parts) checkouts.write(treeOf(agent, part), part.changes);
    const warnings = parts.flatMap((part) => writeGitState(agent, part));
    if (way === 'finish') recordResult(recording, journal);
    else removeJournal(agent);
    return { files, warnings: [...remarks, ...warnings], message: summaryOf(journal.operation) };
  });
}
