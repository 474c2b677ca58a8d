import { readTimeline } from '../../data/store/audit-tail';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { readTranscript } from '../../data/store/transcripts';
import type { AgentSpec } from '../../domain/agent';
import type { Checkpoint, Conversation } from '../../domain/checkpoint';
import type { TranscriptItem } from '../../domain/message';
import { errorCode, messageOf } from '../../domain/refusal';
import { lineOf, type Timeline } from '../../domain/timeline';
import { conversationUpTo, type PastConversation, unknownFormat } from '../harness/conversation';
import type { Harness, Harnesses } from '../harness/harness';
import { harnessOf } from '../harness/lookup';
import { NO_WORK } from './fit';
import { translate } from './translate';
import { recordedOnly, unrecordedSpans } from './unrecorded';

const NOT_RECORDED = 'no conversation was recorded';

/** The checkpoint as an agent of another harness inherits it: its conversation says whose format it is in. */
export function markedWith(checkpoint: Checkpoint, harness: string, promptsOnly: boolean): Checkpoint {
  const place = checkpoint.conversation;
  if (promptsOnly) return { ...checkpoint, conversation: { file: '', harness, ...place, promptsOnly } };
  return { ...checkpoint, conversation: place && { harness, ...place } };
}

function promptsUpTo(timeline: Timeline, turn: Checkpoint['turn']): TranscriptItem[] {
  const line = lineOf(timeline, turn);
  return timeline.turns.flatMap(({ turn: number, prompt }): TranscriptItem[] =>
    prompt === null || !line.has(number)
      ? []
      : [
          { role: 'user', text: prompt },
          { role: 'assistant', text: NO_WORK },
        ],
  );
}

function entriesUpTo(
  agent: AgentPaths,
  { transcript, title }: Harness,
  place: Conversation,
  turn: number | null,
): TranscriptItem[] {
  const stored = readTranscript(agent, place);
  if (place.origin && !stored.length) throw unknownFormat(title);
  const lines = place.origin ? stored : transcript.cut(stored, place);
  const entries = transcript.read(lines);
  if (lines.length && !entries.length && turn !== null) throw unknownFormat(title);
  return entries;
}

/** It is from before the first prompt, or from just after a `/clear`. */
function hadNone(agent: AgentPaths, { id, turn, at }: Checkpoint): boolean {
  // A checkpoint of pi-shadow-git has no time, and never knew the conversation.
  return at > 0 && (turn === null || readLedger(agent).some((other) => other.id <= id && other.conversation));
}

/**
 * The conversation at a checkpoint of `agent`, in the format of the harness that `spec` names, or why it cannot be had.
 * It is translated where the checkpoint is from before a change of harness.
 */
export function conversationAt(
  agent: AgentPaths,
  harnesses: Harnesses,
  spec: Pick<AgentSpec, 'harness' | 'model' | 'args' | 'cwd'>,
  checkpoint: Checkpoint,
): PastConversation | string {
  const { conversation: place, turn } = checkpoint;
  const to = harnessOf(harnesses, spec);
  if (!to || !place) return to && hadNone(agent, checkpoint) ? { place: null } : NOT_RECORDED;
  const { harness = to.name, promptsOnly } = place;
  if (harness === to.name && !promptsOnly) return conversationUpTo(agent, to, place);
  const from = harnessOf(harnesses, { harness });
  const timeline = readTimeline(agent.audit);
  try {
    const all = promptsOnly ? promptsUpTo(timeline, turn) : from && entriesUpTo(agent, from, place, turn);
    if (!all) return NOT_RECORDED;
    const entries = promptsOnly ? all : recordedOnly(all, unrecordedSpans(timeline));
    const { lines, remarks } = translate(entries, { from, to, model: spec.model, args: spec.args, cwd: spec.cwd });
    if (entries.length < all.length) remarks.push('What was said while recording was off is left out.');
    return lines.length ? { place: { file: place.file || agent.audit }, lines, remarks } : { place: null, remarks };
  } catch (error) {
    if (errorCode(error) === 'no_conversation') return messageOf(error);
    throw error;
  }
}
