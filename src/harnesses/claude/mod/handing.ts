import type { Engine, On } from './api';
import { enter, mentionsOf, needsEnter, passOn } from './entering';
import { BRIEF, type Order } from './protocol';
import { currentMode, tellSoon } from './telling';

/** Gives Claude Code a message or a command, and leaves its input box alone. */

const BRIEF_TEXT = "<system-reminder>The user's message follows.</system-reminder>";

let isIdle = true;
let whenIdle: (() => void)[] = [];
let turnId: string | undefined;
let turns = 0;
/** The mode in which the model was last told where it works. */
let briefedIn: string | undefined;
let briefing: { images: string[]; attached: number } | undefined;
/** Claude Code takes no text with a leading slash from a mod. So it gets a stand-in, whose row we then correct. */
let swap: { standIn: string; text: string } | undefined;

export function isAtRest(): boolean {
  return isIdle;
}

export async function noteBriefed($: Engine): Promise<void> {
  briefedIn = await currentMode($);
}

export function forgetBrief(): void {
  briefedIn = undefined;
}

function untilIdle(): Promise<void> {
  return new Promise((resolve) => (isIdle ? resolve() : whenIdle.push(resolve)));
}

/**
 * Claude Code gives a mod's prompt no images, and none of what it tells the model with a typed one: its folder, its
 * skills, and that it is to plan. A skill gets all of that. So we run one, and end its turn before the model is asked.
 */
async function brief($: Engine, images: string[]): Promise<void> {
  const progress = { images, attached: 0 };
  briefing = progress;
  try {
    await $.command.run({ command: BRIEF });
    await untilIdle();
  } catch (error) {
    // With its skills turned off, a text can still go.
    if (images.length) throw error;
  } finally {
    briefing = undefined;
  }
  if (progress.attached < images.length) throw new Error('Claude Code could not read the image, or may not');
}

async function submit($: Engine, { text, images }: Order): Promise<{ drop?: string }> {
  if (images.length || briefedIn !== (await currentMode($))) await brief($, images);
  swap = /^\s*\//.test(text) ? { standIn: `\\${text}`, text } : undefined;
  return $.prompt.submit({ text: swap?.standIn ?? text, asUser: true });
}

export async function hand($: Engine, order: Order): Promise<void> {
  const { text, command } = order;
  try {
    if (!command) {
      const { drop } = await (needsEnter() ? enter($, order) : submit($, order));
      if (drop !== undefined) throw new Error(drop);
      return;
    }
    const before = turns;
    const { text: output } = await (needsEnter()
      ? enter($, order)
      : $.command.run({ command: command.name, args: command.args }));
    await untilIdle();
    if (turns === before) tellSoon({ handled: { text, output } });
  } catch (error) {
    tellSoon({ handled: { text, error: error instanceof Error ? error.message : String(error) } });
  }
}

export async function interrupt($: Engine): Promise<void> {
  if (turnId) await $.turn.abort({ turnId });
}

export function registerHanding(on: On): void {
  on('session.state', (_, event, next) => {
    isIdle = event.status === 'idle';
    if (isIdle) {
      for (const resolve of whenIdle) resolve();
      whenIdle = [];
    }
    return next(event);
  });
  on('turn.start', async ($, event, next) => {
    if (event.agentId) return next(event);
    turnId = event.turnId;
    turns++;
    if (briefing && event.text.includes(BRIEF)) await interrupt($);
    return next(event);
  });
  on('turn.complete', (_, event, next) => {
    if (!event.agentId) turnId = undefined;
    return next(event);
  });
  // A mod does not hear its own prompts here, so this one is typed, or a skill.
  on('prompt.submit', async ($, event, next) => {
    await noteBriefed($);
    return passOn(event, next);
  });
  on('command.describe', (_, event, next) => next(event.command === BRIEF ? { ...event, isHidden: true } : event));
  on('skill.prompt', (_, event, next) =>
    briefing && event.skill === BRIEF ? { text: [BRIEF_TEXT, ...mentionsOf(briefing)].join(' ') } : next(event),
  );
  on('prompt.mention', async (_, event, next) => {
    const result = await next(event);
    if (briefing && result.type) briefing.attached++;
    return result;
  });
  on('session.append', (_, event, next) => {
    const { door, message } = event;
    const corrected = (text: string): string => {
      if (briefing && (text.startsWith(BRIEF_TEXT) || text.includes(`<command-name>/${BRIEF}<`))) return BRIEF_TEXT;
      return text === swap?.standIn && door === 'prompt' ? swap.text : text;
    };
    if (message.type !== 'user' || !(briefing || swap)) return next(event);
    const content = message.content.map((block) => (block.text ? { ...block, text: corrected(block.text) } : block));
    if (door === 'prompt' && !briefing) swap = undefined;
    return next({ ...event, message: { ...message, content } });
  });
  // The brief is no prompt and its end no interruption, for our hooks or for the user's.
  on('classic.UserPromptSubmit', (_, event, next) => {
    if (briefing && event.prompt === `/${BRIEF}`) return {};
    return next(event.prompt === swap?.standIn ? { ...event, prompt: swap.text } : event);
  });
  on('classic.UserPromptExpansion', (_, event, next) => (briefing ? {} : next(event)));
  on('classic.Interrupt', (_, event, next) => (briefing ? {} : next(event)));
}
