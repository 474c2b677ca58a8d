import * as v from 'valibot';
import { oneLine, plural } from './text';

/** Each harness has its own names for them. */
export const MODES = ['plan', 'ask', 'edit'] as const;
export type Mode = (typeof MODES)[number];

export const MODE_MEANINGS: Record<Mode, string> = {
  plan: 'changes nothing',
  ask: 'asks before it edits',
  edit: 'edits without asking',
};

export function isMode(name: unknown): name is Mode {
  return MODES.some((mode) => mode === name);
}

/** Our own copy of an image, so that the user may move or delete the original while the message waits. */
export const ImageSchema = v.object({ path: v.string(), mediaType: v.string() });
export type Image = v.InferOutput<typeof ImageSchema>;

/** What an agent is given in one go. */
export const PromptSchema = v.object({
  /** Empty where only the mode or the model changes. */
  text: v.string(),
  /** What sent a prompt that no person typed. Such a prompt is never a command. */
  cause: v.optional(v.string()),
  /** The text is `/NAME ARGS`, which the harness runs. Any other text reaches the model unchanged. */
  isCommand: v.optional(v.boolean()),
  images: v.optional(v.array(ImageSchema)),
  /** These two change before the text is given, and stay so. */
  mode: v.optional(v.picklist(MODES)),
  model: v.optional(v.string()),
});
export type Prompt = v.InferOutput<typeof PromptSchema>;

/** A prompt as its user gives it, with the paths of its images. */
export interface PromptRequest extends Omit<Prompt, 'cause' | 'images'> {
  images?: string[];
}

export function isPlainText({ isCommand, images, mode, model }: Prompt | PromptRequest): boolean {
  return !isCommand && !images?.length && !mode && !model;
}

/** Its text, after what else it holds. */
export function describePrompt({ text, images = [], mode, model }: Prompt): string {
  const extras = [mode && `mode ${mode}`, model && `model ${model}`, images.length && plural(images.length, 'image')];
  const list = extras.filter(Boolean).join(', ');
  return list && text ? `(${list}) ${text}` : list || text;
}

export function droppedText(agent: string, prompt: Prompt): string {
  return `Dropped a message that was waiting for ${agent}: ${oneLine(describePrompt(prompt), 200)}`;
}

/** The name, without its slash, and the arguments of `/NAME ARGS`. */
export function commandIn(text: string): { name: string; args: string } | undefined {
  const [, name, args = ''] = /^\/(\S+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return name === undefined ? undefined : { name, args };
}
