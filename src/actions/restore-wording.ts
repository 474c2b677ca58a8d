import type { PreparedRestore, RestoreResult } from '../core/restore/rollback';
import { whyOutOfReach } from '../domain/agent';
import type { Plan, PlanFile, Preview } from '../domain/plan';
import { listSome, oneLine, plural } from '../domain/text';
import { turnRanges } from '../domain/timeline';
import type { Result } from './action';
import { command, flag, words } from './inputs';

/** The words that rollback, undo, redo and a branch in place share. */

const WILL = { undo: 'undoes', bring: 'brings', restore: 'Restores', stop: 'Stops', drop: 'Drops' };
const DID = { undo: 'undid', bring: 'brought', restore: 'Restored', stop: 'Stopped', drop: 'Dropped' };
const MOST_KEPT_NAMED = 10;

/** The two ways past a conflict. */
export const CONFLICT_OPTIONS = {
  '--keep-conflicts': "leave every file as it is that is in conflict, or may not be the agent's",
  '--force': 'overwrite files in conflict, after saving them',
};
export const KEEP_LIST = { '--keep <path>': 'leave this file or folder as it is' };
export const CHOICE_INPUTS = { keep: words, keepConflicts: flag, force: flag };

function turnsLine({ restore, undoneTurns, returningTurns }: PreparedRestore, verbs: typeof WILL): string {
  const { files, conversation, onlyUntil } = restore;
  if (files?.only.length) return `${verbs.restore} only the paths that you named.`;
  const parts = [
    undoneTurns.length && `${verbs.undo} ${turnRanges(undoneTurns)}`,
    returningTurns.length && `${verbs.bring} back ${turnRanges(returningTurns)}`,
  ].filter(Boolean);
  if (onlyUntil && !parts.length && !conversation)
    return `${verbs.restore} the files that it changed. Later work and the conversation stay.`;
  const text = parts.join(' and ') || `${verbs.undo} no turn`;
  const scope = files && conversation ? 'files and conversation' : `${files ? 'files' : 'conversation'} only`;
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}: ${scope}.`;
}

function effectLines(prepared: PreparedRestore, verbs: typeof WILL): string[] {
  const { stopsTurn, whyNoConversation, droppedMessages } = prepared;
  const texts = droppedMessages.map((text) => `“${oneLine(text, 80)}”`);
  return [
    ...(stopsTurn === undefined ? [] : [`${verbs.stop} turn ${stopsTurn}.`]),
    turnsLine(prepared, verbs),
    ...(prepared.restore.conversation?.remarks ?? []),
    ...(whyNoConversation ? [`There is no conversation to rewind: ${whyNoConversation}.`] : []),
    ...(texts.length ? [`${verbs.drop} ${plural(texts.length, 'queued message')}: ${listSome(texts, 3)}.`] : []),
  ];
}

export function restorePlan(title: string, preview: PreparedRestore & Preview): Plan {
  const { restore, files, warnings, blocked, fingerprint } = preview;
  const lines = [
    ...effectLines(preview, WILL),
    ...warnings,
    ...(restore.files && !files.length && !restore.remade.length ? ['No file differs.'] : []),
  ];
  const closing = `Everything is saved first: ${restore.name.kind === 'undo' ? 'redo' : 'undo'} brings it back.`;
  const canKeepConflicts = blocked?.code === 'conflict' || undefined;
  return { title, lines, files, closing, blocked, canKeepConflicts, fingerprint };
}

/** What the plan said about single files, for a result: those that were left alone, and those that it marked. */
export function fileRemarks(files: readonly PlanFile[], leftAlone: string): string[] {
  const kept = files.filter(({ action }) => action === 'keep');
  const marked = files.filter(({ action, note }) => action !== 'keep' && note);
  const rest = kept.slice(MOST_KEPT_NAMED).map(({ path }) => path);
  const notes = [...new Set(marked.map(({ note }) => note))].slice(0, MOST_KEPT_NAMED);
  const pathsWith = (wanted: string | undefined): string[] =>
    marked.filter(({ note }) => note === wanted).map(({ path }) => path);
  return [
    ...kept.slice(0, MOST_KEPT_NAMED).map(({ path, note }) => `${leftAlone} ${path}: ${note}.`),
    ...(rest.length ? [`${leftAlone} also ${listSome(rest)}.`] : []),
    ...notes.map((note) => `Changed ${listSome(pathsWith(note))}: ${note}.`),
  ];
}

export function restoreResult(headline: string, result: RestoreResult): Result {
  const { restore, files, warnings, view, operation } = result;
  const { agent, destination, conversation, name } = restore;
  const written = files.filter(({ action }) => action !== 'keep');
  const goOn = whyOutOfReach(view) ? [] : [`${command('send', agent.name)} "…"`];
  const summary = [headline, ...effectLines(result, DID), `${plural(written.length, 'file')} changed.`].join(' ');
  return {
    message: [summary, ...warnings, ...fileRemarks(files, 'Kept')].join('\n'),
    data: {
      agent: agent.name,
      turn: destination.turn,
      files,
      conversation: conversation !== null,
      status: view.status,
      operation: operation.id,
      warnings,
    },
    next: [...goOn, command(name.kind === 'undo' ? 'redo' : 'undo', agent.name)],
  };
}
