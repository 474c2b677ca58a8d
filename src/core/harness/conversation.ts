import type { AgentPaths } from '../../data/store/paths';
import { readTranscript, saveCut } from '../../data/store/transcripts';
import type { Conversation } from '../../domain/checkpoint';
import { errorCode, messageOf, Refusal } from '../../domain/refusal';
import type { Harness } from './harness';

/** A conversation to go on from: `lines` cut from `place`, a cut that was made before, or with no place an empty one. */
export interface PastConversation {
  place: Conversation | null;
  lines?: string[];
  /** Set where it was translated: sentences on what did not go across as it was. */
  remarks?: string[];
}

export function keepConversation(agent: AgentPaths, { place, lines }: PastConversation): Conversation | null {
  return place && lines ? saveCut(agent, lines, place) : place;
}

export function unknownFormat(harness: string): Refusal {
  return new Refusal('no_conversation', `this version of ${harness} writes a transcript that we do not know`, '');
}

/** The conversation up to `place`, or why it cannot be had. */
export function conversationUpTo(agent: AgentPaths, harness: Harness, place: Conversation): PastConversation | string {
  if (place.origin) return { place };
  try {
    const lines = harness.transcript.cut(readTranscript(agent, place), place);
    return lines.length ? { place, lines } : { place: null };
  } catch (error) {
    if (errorCode(error) === 'no_conversation') return messageOf(error);
    throw error;
  }
}
