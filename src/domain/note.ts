import * as v from 'valibot';
import { MODES, type Prompt } from './prompt';
import { problemText } from './refusal';
import type { Reply } from './request';
import { LineCommentSchema } from './review';

/** What the dashboard keeps for its user from one time to the next: typed text, and failures that were not yet seen. */

const common = { id: v.string(), at: v.number(), agent: v.optional(v.string()) };

/** What goes with the prompt of a form. */
const ExtrasSchema = v.object({
  /** The user typed its beginning. No other text can run as a command. */
  isOwn: v.boolean(),
  images: v.array(v.string()),
  mode: v.optional(v.picklist(MODES)),
  model: v.optional(v.string()),
});
export type Extras = v.InferOutput<typeof ExtrasSchema>;
export const NO_EXTRAS: Extras = { isOwn: false, images: [] };

const DraftSchema = v.object({
  ...common,
  kind: v.literal('draft'),
  /** Which form it belongs to. */
  form: v.string(),
  values: v.record(v.string(), v.string()),
  extras: v.optional(ExtrasSchema),
  /** The ids of the comments that it was made of. They go when it is sent. */
  comments: v.array(v.string()),
  /** A dashboard that still runs is editing or sending it, so no other takes it. */
  isOpen: v.boolean(),
  /** The user pressed Enter on it. */
  isFinished: v.boolean(),
});
const CommentSchema = v.object({ ...common, kind: v.literal('comment'), ...LineCommentSchema.entries });
const FailureSchema = v.object({ ...common, kind: v.literal('failure'), action: v.string(), text: v.string() });

export const NoteSchema = v.variant('kind', [DraftSchema, CommentSchema, FailureSchema]);
export type Note = v.InferOutput<typeof NoteSchema>;
export type Draft = v.InferOutput<typeof DraftSchema>;
export type KeptComment = v.InferOutput<typeof CommentSchema>;
export type Failure = v.InferOutput<typeof FailureSchema>;

export function newNote(agent: string | undefined, at: number): Pick<Note, 'id' | 'at' | 'agent'> {
  return { id: crypto.randomUUID(), at, agent };
}

export const MESSAGE_FORM = 'message';

type Undelivered = Omit<Prompt, 'images'> & { images?: { path: string }[] };

/** Messages that were not delivered, to be edited and sent again. Only one that was a command can run as one. */
export function messageDraft(agent: string, prompts: readonly Undelivered[], at: number): Draft {
  const text = prompts.flatMap((prompt) => prompt.text || []).join('\n\n');
  const extras = {
    isOwn: prompts.some((prompt) => prompt.isCommand && prompt.text === text),
    images: prompts.flatMap(({ images = [] }) => images.map(({ path }) => path)),
    mode: prompts.findLast(({ mode }) => mode)?.mode,
    model: prompts.findLast(({ model }) => model)?.model,
  };
  const flags = { isOpen: false, isFinished: false };
  return { ...newNote(agent, at), kind: 'draft', form: MESSAGE_FORM, values: { text }, extras, comments: [], ...flags };
}

/** A check that fails has done its work, and its result is on the card already. */
export function failureText(action: string, { problem, outcome }: Reply): string | undefined {
  if (problem) return problemText(problem);
  return outcome?.failed && action !== 'check' ? outcome.message : undefined;
}

/** Whether what was typed for an action has been used. A landing that went back to its agent has used no commit message. */
export function hasUsedText(action: string, reply: Reply): boolean {
  return !!reply.outcome && failureText(action, reply) === undefined && !reply.outcome.data?.resolving;
}
