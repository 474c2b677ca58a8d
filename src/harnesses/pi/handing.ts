import { setTimeout as delay } from 'node:timers/promises';
import { promiseHooks } from 'node:v8';
import { noteHandled } from '../../core/record/inbox';
import { orLog } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import { commandIn, type Prompt } from '../../domain/prompt';
import { refuse } from '../../domain/refusal';
import { listen, type Pi, type PiContext } from './api';
import { commandLine, compact, START_MS } from './built-ins';
import { onCommandFailure } from './command-failures';
import { type Link, record } from './link';
import { chooseModel, isDrivable, nameOf } from './offer';
import { MODEL_IS_FIXED, reasonOf } from './problems';
import { imagesOf, requireCommand } from './prompts';

/**
 * `sendUserMessage` drops the promise of its work, and nothing else tells that a command has ended, or that pi has
 * refused a prompt, as for want of a key. That promise is the first that the call makes.
 */
function outcomeOf(send: () => void): Promise<unknown> | undefined {
  let first: Promise<unknown> | undefined;
  const stop = promiseHooks.onInit((promise) => {
    first ??= promise;
  });
  try {
    send();
  } finally {
    stop();
  }
  return first;
}

async function setModel(pi: Pi, { modelRegistry }: PiContext, name: string): Promise<void> {
  if (!isDrivable(pi)) refuse(MODEL_IS_FIXED);
  const models = modelRegistry.getAvailable();
  const { id, level } = chooseModel(models.map(nameOf), name) ?? {};
  const model = models.find((candidate) => nameOf(candidate) === id);
  if (!model || !(await pi.setModel(model)))
    throw new Error(`pi cannot use the model ${name}. Log in to its provider.`);
  if (level) pi.setThinkingLevel(level);
}

async function give(pi: Pi, context: PiContext, prompt: Prompt): Promise<unknown> {
  const { model, isCommand = false } = prompt;
  if (model) await setModel(pi, context, model);
  if (!prompt.text) return undefined;
  const command = isCommand ? commandIn(prompt.text) : undefined;
  if (command?.name === 'compact') return compact(context, command.args);
  const text = command ? commandLine(prompt.text) : prompt.text;
  if (command && !isDrivable(pi)) throw new Error('Before version 1.8, a pi in a pane takes only /compact from here.');
  if (command) requireCommand(pi, text);
  const content = [{ type: 'text', text } as const, ...imagesOf(pi, prompt, context)];
  return outcomeOf(() => pi.sendUserMessage(content, { deliverAs: 'followUp', expandPromptTemplates: isCommand }));
}

/** A context throws once its session was replaced. */
function isAtWork(context: PiContext): boolean {
  return orLog('asking whether pi is idle', () => !context.isIdle()) ?? false;
}

/** Records the end of a prompt, unless a turn has begun on it. */
export function finishPrompt(link: Link, error?: string): void {
  link.handed = undefined;
  record(link, (recording) => noteHandled(recording, error));
}

/** Gives a prompt that was taken from the inbox to a pi in a pane. It returns when pi is done with it. */
export async function handOver(pi: Pi, link: Link, context: PiContext, prompt: Prompt): Promise<void> {
  link.handed = prompt;
  const finish = (error?: string): void => void (link.handed === prompt && finishPrompt(link, error));
  const stopWatching = prompt.isCommand ? onCommandFailure(prompt.text, finish) : undefined;
  const error = await give(pi, context, prompt).then(() => undefined, reasonOf);
  stopWatching?.();
  // A command may have sent a message of its own, and pi may have queued ours behind what the user typed.
  if (!error && prompt.text && record(link, ({ state }) => state.inbox.prompt)) {
    await delay(START_MS);
    await waitUntil(() => !isAtWork(context), Number.POSITIVE_INFINITY, 50);
  }
  finish(error);
}

/** A new conversation begins with the model that pi was launched with, and not with one that we have set since. */
export function keepModel(pi: Pi, link: Link): void {
  listen(pi, 'session_start', async (_, context) => {
    const name = record(link, ({ spec, state }) => state.inbox.prompt?.isCommand && spec.model);
    if (name && context.hasUI) await setModel(pi, context, name);
  });
}
