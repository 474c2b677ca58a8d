import { resolve } from 'node:path';
import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { launchableHarness } from '../core/harness/lookup';
import { queuedMessages, readInbox, withdrawMessage } from '../core/record/inbox';
import { specOf, withRecording } from '../core/record/recording';
import { requireEnforceable } from '../core/runtime/cost-limit';
import { keepImages } from '../core/runtime/images';
import { sendMessage } from '../core/runtime/send';
import { vetMessage } from '../core/runtime/vet';
import { expandHome } from '../data/os/home';
import { readConfig } from '../data/store/config';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import { Refusal, usageError } from '../domain/refusal';
import { listing } from '../domain/table';
import { oneLine, visible } from '../domain/text';
import { defineAction, type Result } from './action';
import {
  command,
  flag,
  IMAGE_OPTION,
  LIMIT_OPTIONS,
  limitInputs,
  limitsOf,
  optionalText,
  PROMPT_OPTIONS,
  promptInputs,
  promptText,
} from './inputs';

function listQueue(agent: AgentPaths): Result {
  const { name } = agent;
  const messages = queuedMessages(agent);
  const rows = messages.map(({ id, urgency, cause, text }) => [
    id,
    cause ?? 'you',
    urgency ?? 'when free',
    oneLine(text, 100),
  ]);
  const { dropped = [] } = readInbox(agent);
  return {
    message: [
      listing(['ID', 'FROM', 'WHEN', 'TEXT'], rows, `No message waits for ${name}.`),
      ...dropped.map(({ text }) => `Not delivered: ${visible(text)}`),
    ].join('\n'),
    data: { agent: name, messages, dropped },
    next: messages.slice(-1).map(({ id }) => command('send', name, '--withdraw', id)),
  };
}

function withdraw(agent: AgentPaths, id: string): Result {
  const { name } = agent;
  const message = withRecording(agent, (recording) => withdrawMessage(recording, id));
  if (!message) {
    throw new Refusal(
      'not_queued',
      `No message ${JSON.stringify(oneLine(id, 80))} waits for ${name}. It may have been delivered.`,
      `\`${command('send', name, '--list')}\` shows those that wait.`,
    );
  }
  return { message: `Took back from ${name}: ${visible(message.text)}`, data: { agent: name, id, text: message.text } };
}

export const send = defineAction({
  usage: 'send <agent> [text]',
  summary: 'Give an agent a message. It waits until the agent is free, and resumes one that has exited',
  examples: [
    'send auth "Now add a test for it"',
    'send auth "Go on" --max-turns 60',
    'send auth "Leave the schema alone" --now',
    'send auth --list',
  ],
  options: {
    '--now': 'the model gets it after the running tool',
    '--interrupt': 'end the running tool first',
    ...PROMPT_OPTIONS,
    '--model <model>': "go on with another model, by the harness's name for it",
    '--list': 'show the messages that wait',
    '--withdraw <id>': 'take back a message that waits',
    ...LIMIT_OPTIONS,
  },
  lists: IMAGE_OPTION,
  effect: 'changes',
  input: v.object({
    agent: v.string(),
    text: v.optional(promptText),
    now: flag,
    interrupt: flag,
    list: flag,
    withdraw: optionalText,
    ...promptInputs,
    model: optionalText,
    ...limitInputs,
  }),
  async apply(input, { root, cwd, harnesses }) {
    const { agent: name, text } = input;
    const agent = findAgent(root, name);
    if ([text !== undefined, input.list, input.withdraw !== undefined].filter(Boolean).length > 1)
      throw usageError(
        'Give only one of a text, --list and --withdraw.',
        `For example: ${command('send', name, '--list')}`,
      );
    if (input.list) return listQueue(agent);
    if (input.withdraw !== undefined) return withdraw(agent, input.withdraw);
    if (text === undefined && !input.mode && !input.model)
      throw usageError('The text is missing.', `For example: ${command('send', name, 'Go on')}`);
    const spec = specOf(agent);
    if (input.maxCost)
      requireEnforceable(input, launchableHarness(harnesses, name, spec), spec.model, readConfig(root));
    const images = input.image.map((path) => resolve(cwd, expandHome(path)));
    const asked = { text: text ?? '', isCommand: input.command, images, mode: input.mode, model: input.model };
    const prompt = keepImages(agent, await vetMessage(agent, asked, harnesses));
    const { status, alive, pauseAsked } = viewAgent(agent);
    const urgency = input.interrupt ? 'interrupt' : input.now ? 'now' : undefined;
    const wasInterrupted = await sendMessage(agent, harnesses, { ...prompt, urgency }, limitsOf(input));
    const queued = pauseAsked || (!input.interrupt && alive && status !== 'idle' && status !== 'error');
    const when = input.now && !pauseAsked ? ' The model gets it after the running tool.' : '';
    const sent = wasInterrupted ? `Interrupted ${name}, and sent it the message.` : `Sent to ${name}.`;
    return {
      message: queued ? `Queued for ${name}, which is ${pauseAsked ? 'paused' : status}.${when}` : sent,
      data: { agent: name, queued, interrupted: wasInterrupted },
      next: [command(pauseAsked ? 'resume' : 'wait', name)],
    };
  },
});
