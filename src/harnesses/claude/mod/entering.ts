import type { Engine, On, Submission } from './api';
import { ENTER, type Order, PASTED } from './protocol';
import { requestFolder } from './telling';

/**
 * After Esc, Claude Code takes the next prompt only from its input box. So the mod sets the draft aside and writes
 * there, and we press Enter. The box would change a message, so it gets a stand-in that is replaced on its way in.
 */

const STAND_IN = 'A message from mission-control';
const LOOK_MS = 50;
/** The box is empty a moment before we hear what was in it. */
const MOST_LOOKS = 200;

interface Result {
  text?: string;
  drop?: string;
}

let isStopped = false;
let entry: { order: Order; line: string; result?: Promise<Result> } | undefined;

export function needsEnter(): boolean {
  return isStopped;
}

export async function isHeldUp($: Engine): Promise<boolean> {
  return isStopped && PASTED.test((await $.prompt.read()).text);
}

export function mentionsOf({ images }: Pick<Order, 'images'>): string[] {
  return images.map((path) => `@"${path}"`);
}

export async function enter($: Engine, order: Order): Promise<Result> {
  const box = async (): Promise<string> => (await $.prompt.read()).text;
  const [draft, signal] = [await box(), `${requestFolder()}/${ENTER}`];
  const line = order.command ? order.text.trim() : [STAND_IN, ...mentionsOf(order)].join(' ');
  const current: typeof entry = { order, line };
  entry = current;
  try {
    // The space closes a completion, which would take the Enter.
    const { isFilled } = await $.prompt.fill({ text: `${line} `, mode: 'replace' });
    if (!isFilled) throw new Error('a dialog is open in its pane');
    const filled = await box();
    await $.fs.write(signal, '');
    while (!current.result && (await box()).includes(filled)) await $.clock.sleep(LOOK_MS);
    await $.fs.remove(signal).catch(() => undefined);
    for (let looks = 0; !current.result && looks < MOST_LOOKS; looks++) await $.clock.sleep(LOOK_MS);
  } finally {
    entry = undefined;
    if (draft && (await box()) !== draft) await $.prompt.fill({ text: draft, mode: 'append' });
  }
  if (!current.result) throw new Error('it was taken out of the input box');
  return current.result;
}

/** Passes on a prompt that Claude Code is about to take, with our message in the place of its stand-in. */
export function passOn(event: Submission, next: (event: Submission) => Promise<Result>): Promise<Result> {
  if (event.origin.kind === 'composer') isStopped = false;
  if (!entry || entry.order.command || !event.text.includes(entry.line)) return next(event);
  entry.result = next({ ...event, text: entry.order.text });
  return entry.result;
}

export function registerEntering(on: On): void {
  on('session.stop', (_, event, next) => {
    isStopped = true;
    return next(event);
  });
  on('command.run', (_, event, next) => {
    const result = next(event);
    if (entry?.order.command?.name === event.command) entry.result = result;
    return result;
  });
}
