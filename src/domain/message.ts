export interface Image {
  mediaType: string;
  /** In base64. */
  data: string;
}

/** One part of a conversation, in the same form for every harness. */
export interface Message {
  role: 'user' | 'assistant' | 'tool';
  /** A tool's text is its output. */
  text: string;
  tool?: string;
  input?: unknown;
  error?: boolean;
  callId?: string;
  /** The tool has given no result: it is still running, or was cut short. */
  unfinished?: boolean;
  images?: Image[];
}

/**
 * What a line of a transcript holds. Besides a message, that can be the `result` of an earlier call, a `note` with
 * which the harness itself prompted the model, or the `summary` that a compaction made.
 */
export interface TranscriptItem extends Omit<Message, 'role'> {
  role: Message['role'] | 'result' | 'note' | 'summary';
  /** When it was written, in epoch milliseconds. */
  at?: number;
  /** A prompt that the harness wrote before the turn in front of it had ended. */
  isEarly?: boolean;
  /** A call that stands for those of a script that the transcript does not list. The log has them. */
  standsIn?: boolean;
}

/** Puts each result into its call. A result whose call is not among the entries is left out. */
export function joinResults<T extends TranscriptItem>(entries: readonly T[]): T[] {
  const open = new Map<string | undefined, T>();
  return entries.flatMap((entry) => {
    const { role, callId, text, error = false, images } = entry;
    if (role === 'result') {
      Object.assign(open.get(callId) ?? {}, { text, error, images, unfinished: undefined });
      open.delete(callId);
      return [];
    }
    if (role !== 'tool' || callId === undefined) return entry;
    const call = { ...entry, unfinished: true };
    open.set(callId, call);
    return call;
  });
}

/** A call of a tool that most harnesses have, each under its own name. */
export type CommonCall =
  | { kind: 'shell'; command: string }
  | { kind: 'read'; path: string; offset?: number; limit?: number }
  | { kind: 'write'; path: string; content: string }
  | { kind: 'edit'; path: string; edits: { from: string; to: string }[] };

export interface AnsweredCall {
  id: string;
  tool: string;
  input: object;
  /** Never empty. */
  output: string;
  error: boolean;
  images: Image[];
}

/** A conversation as a model's API wants it: it begins with the user, and each call has its result. */
export type ModelMessage =
  { role: 'user'; text: string; images: Image[] } | { role: 'assistant'; text: string; calls: AnsweredCall[] };
