import { setTimeout as delay } from 'node:timers/promises';
import { commandIn } from '../../domain/prompt';
import { messageOf } from '../../domain/refusal';
import type { CommandContext, Pi, PiContext } from './api';

/** pi's own commands are its terminal's, and reach the model as text from anywhere else. So one of ours runs them. */

export const RUNNER = 'mc-run';
/** Follows a command in a headless run, which pi would otherwise end before any work that the command began. */
export const CLOSING = `/${RUNNER} end`;

export const BUILT_INS = [
  { name: 'compact', description: 'Summarise the conversation, to free the context', hint: '[instructions]' },
  { name: 'clear', description: 'Start a new conversation' },
];

/** How long a command's own message may take to set pi to work. */
export const START_MS = 200;

export function compact(context: PiContext, instructions: string): Promise<unknown> {
  const customInstructions = instructions || undefined;
  return new Promise((onComplete, onError) => context.compact({ customInstructions, onComplete, onError }));
}

/** What pi must be given to run the command. It takes only a space for the end of a name. */
export function commandLine(text: string): string {
  const { name, args } = commandIn(text) ?? { name: '', args: '' };
  const isBuiltIn = BUILT_INS.some((command) => command.name === name);
  return `/${isBuiltIn ? `${RUNNER} ` : ''}${name} ${args}`.trim();
}

async function run(line: string, context: CommandContext): Promise<void> {
  const { name, args = '' } = commandIn(`/${line}`) ?? {};
  if (name === 'compact') await compact(context, args);
  if (name === 'clear' && (await context.newSession()).cancelled)
    throw new Error('An extension kept the conversation.');
  if (name === 'end') await delay(START_MS).then(() => context.waitForIdle());
}

export function addBuiltIns(pi: Pi, done: (error?: string) => void): void {
  pi.registerCommand(RUNNER, {
    description: 'For mission-control, which runs /compact and /clear through it',
    handler: (line, context) =>
      run(line, context).then(
        () => done(),
        (error) => done(messageOf(error)),
      ),
  });
}
