import * as v from 'valibot';
import { count, flag, text } from '../../core/harness/parsing';

/** OpenCode's messages. The fields that we do not read are kept, since a cut must give them back. */

/** It goes into the path of a call. */
export const IdSchema = v.pipe(v.string(), v.regex(/^\w+$/));
export const ModelSchema = v.looseObject({ providerID: v.string(), modelID: v.string(), variant: text });
export type Model = v.InferOutput<typeof ModelSchema>;

export const ErrorSchema = v.looseObject({ name: v.string(), data: v.optional(v.looseObject({ message: text })) });

export const InfoSchema = v.looseObject({
  id: IdSchema,
  sessionID: IdSchema,
  role: v.picklist(['user', 'assistant']),
  time: v.looseObject({ created: v.number(), completed: v.optional(v.number()) }),
  agent: text,
  /** A prompt has `model`, and a reply `modelID`. */
  model: v.optional(ModelSchema),
  modelID: text,
  parentID: text,
  /** True in the reply that a compaction made. In a prompt it holds the diffs of the work on it. */
  summary: v.optional(v.unknown()),
  error: v.optional(ErrorSchema),
});
export type Info = v.InferOutput<typeof InfoSchema>;

const FileSchema = v.looseObject({ id: text, url: text });

export const PartSchema = v.looseObject({
  id: v.string(),
  messageID: v.string(),
  type: v.string(),
  text,
  /** OpenCode or a plugin added this text. An `ignored` one is shown, and is not sent to the model. */
  synthetic: flag,
  ignored: flag,
  url: text,
  tool: text,
  callID: text,
  state: v.optional(
    v.looseObject({
      status: v.string(),
      input: v.optional(v.unknown()),
      output: text,
      error: text,
      metadata: v.optional(v.looseObject({ exit: v.optional(v.unknown()) })),
      attachments: v.optional(v.array(FileSchema)),
    }),
  ),
  /** In a `subtask`, with which a command starts a subagent. */
  prompt: text,
  /** These two are in a `step-finish`. */
  cost: v.optional(count),
  tokens: v.optional(
    v.looseObject({ input: count, output: count, reasoning: count, cache: v.object({ read: count, write: count }) }),
  ),
  /** In a `compaction`: the first message that was kept beside the summary. */
  tail_start_id: text,
});
export type Part = v.InferOutput<typeof PartSchema>;

export const SessionMessageSchema = v.object({ info: InfoSchema, parts: v.array(PartSchema) });
export type SessionMessage = v.InferOutput<typeof SessionMessageSchema>;

/** A line of the transcript that we keep: a message, or the id of one that the user took back with `/undo`. */
export const LineSchema = v.union([
  v.object({ at: v.number(), ...SessionMessageSchema.entries }),
  v.object({ at: v.number(), removed: v.string() }),
]);

export function textOf(parts: readonly Part[]): string {
  return parts
    .flatMap((part) => (part.type === 'text' && !part.synthetic && !part.ignored && part.text) || part.prompt || [])
    .join('\n');
}

/**
 * A command that ran out of time, or was ended, has null for its exit status. A call of a tool that the model lacks
 * becomes one of the tool `invalid`, which completes.
 */
export function hasFailed({ tool, state }: Part): boolean {
  const { exit = 0 } = state?.metadata ?? {};
  return state?.status === 'error' || exit !== 0 || tool === 'invalid';
}

export function isTurn({ role, summary }: Info): boolean {
  return role === 'assistant' && summary !== true;
}
