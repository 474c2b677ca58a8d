import { readFileSync } from 'node:fs';
import { imageSize } from 'image-size';
import * as v from 'valibot';
import { noteHandled, takeNotes } from '../../core/record/inbox';
import { notePrompt } from '../../core/record/turns';
import { commandIn, type Prompt } from '../../domain/prompt';
import { refuse } from '../../domain/refusal';
import { listen, type Pi, type PiContext, type PiImage } from './api';
import { commandLine } from './built-ins';
import { type Link, record } from './link';
import { blocksImages, isDrivable, nameOf } from './offer';
import { IMAGE_NOT_SCALED, IMAGES_BLOCKED, reasonOf, takesNoImages } from './problems';

/** A headless pi runs any prompt that begins with a command's name. Such a text wears this until pi has let it pass. */
const AS_TEXT = '[mission-control: this is text]\u2060';

/** What a headless pi reads on its standard input. */
export function inputOf({ text, isCommand }: Prompt): string {
  if (isCommand) return commandLine(text);
  return text.trimStart().startsWith('/') ? AS_TEXT + text : text;
}

const MarkedSchema = v.looseObject({
  role: v.literal('user'),
  content: v.tupleWithRest([v.looseObject({ text: v.pipe(v.string(), v.startsWith(AS_TEXT)) })], v.unknown()),
});

function unmarked(message: unknown): object | undefined {
  if (!v.is(MarkedSchema, message)) return undefined;
  const [first, ...rest] = message.content;
  return { ...message, content: [{ ...first, text: first.text.slice(AS_TEXT.length) }, ...rest] };
}

/** Anthropic refuses a larger one, and so every later request of its conversation. */
function needsScaling(bytes: Buffer): boolean {
  const { width, height } = imageSize(bytes);
  return Math.max(width, height) > 8000 || bytes.length > 3_750_000;
}

/** Throws where pi would send something else in their place. */
export function imagesOf(pi: Pi, { images = [] }: Prompt, { model, cwd }: PiContext): PiImage[] {
  if (images.length && blocksImages(cwd)) refuse(IMAGES_BLOCKED);
  if (images.length && model && !model.input.includes('image')) refuse(takesNoImages(nameOf(model)));
  return images.map(({ path, mediaType }) => {
    const bytes = readFileSync(path);
    if (!isDrivable(pi) && needsScaling(bytes)) refuse(IMAGE_NOT_SCALED);
    return { type: 'image', mimeType: mediaType, data: bytes.toString('base64') };
  });
}

/** pi sends an unknown command as text. An agent may lack one that its project has, as when pi does not trust its folder. */
export function requireCommand(pi: Pi, line: string): void {
  const name = commandIn(line)?.name;
  if (!pi.getCommands().some((command) => command.name === name))
    throw new Error(
      `pi has no command /${name} in this agent's folder. Is it committed, and does pi trust the folder?`,
    );
}

/** pi trims its standard input, and that holds no images. */
function restored(pi: Pi, prompt: Prompt, context: PiContext): object {
  if (prompt.isCommand) requireCommand(pi, inputOf(prompt));
  return { action: 'transform', text: inputOf(prompt), images: imagesOf(pi, prompt, context) };
}

/** Records each prompt that pi is given, and makes one that a headless pi has read what was sent. */
export function followPrompts(pi: Pi, link: Link): void {
  listen(pi, 'input', ({ text = '', source }, context) => {
    const prompt = record(link, ({ state }) => state.inbox.prompt);
    const isRead = prompt && !context.hasUI && source !== 'extension' && inputOf(prompt).trim() === text.trim();
    try {
      const result = isRead ? restored(pi, prompt, context) : undefined;
      const notes = record(link, takeNotes);
      if (notes) pi.sendMessage({ customType: 'mission-control', content: notes, display: true });
      record(link, (recording) => notePrompt(recording, text));
      return result;
    } catch (error) {
      if (!isRead) throw error;
      record(link, (recording) => noteHandled(recording, reasonOf(error)));
      return { action: 'handled' };
    }
  });

  pi.on('message_end', (event) => {
    const message = v.is(v.object({ message: v.unknown() }), event) && unmarked(event.message);
    return message ? { message } : undefined;
  });
  // The old line makes its request without waiting for that.
  listen(pi, 'context', ({ messages }) =>
    messages.some(unmarked) ? { messages: messages.map((message) => unmarked(message) ?? message) } : undefined,
  );
}
