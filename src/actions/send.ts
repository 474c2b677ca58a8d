import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { launchableHarness } from '../core/harness/lookup';
import { withdrawMessage } from '../core/record/inbox';
import { specOf, withRecording } from '../core/record/recording';
import { requireEnforceable } from '../core/runtime/cost-limit';
import { watchHandling } from '../core/runtime/handling';
import { sendMessage } from '../core/runtime/send';
import { vetMessage } from '../core/runtime/vet';
import { readConfig } from '../data/store/config';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import { commandIn, describePrompt, isPlainText, type PromptRequest } from '../domain/prompt';
import { Refusal, usageError } from '../domain/refusal';
import { oneLine, visible } from '../domain/text';
import { type Context, defineAction, type Result } from './action';
import {
  command,
  flag,
  IMAGE_OPTION,
  LIMIT_OPTIONS,
  limitInputs,
  limitsOf,
  modelName,
  optionalText,
  PROMPT_OPTIONS,
  promptInputs,
  promptText,
  requirePerson,
  steeringOf,
} from './inputs';
import { listCommands, listModels, listQueue } from './send-lists';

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
  return {
    message: `Took back from ${name}: ${visible(describePrompt(message))}`,
    data: { agent: name, id, text: message.text },
  };
}

const SendSchema = v.object({
  agent: v.string(),
  text: v.optional(promptText),
  now: flag,
  interrupt: flag,
  list: flag,
  commands: flag,
  models: flag,
  withdraw: optionalText,
  ...promptInputs,
  model: v.optional(modelName),
  ...limitInputs,
});
type SendInput = v.InferOutput<typeof SendSchema>;

function requestOf(input: SendInput, cwd: string): PromptRequest {
  const { agent, text = '', mode, model } = input;
  // Plan mode too can allow more than ask does: commands, or a wider sandbox.
  if (mode) requirePerson("change an agent's mode");
  const request = { text, ...steeringOf(input, cwd), model };
  if (!text && (request.isCommand || request.images.length || !(mode || model)))
    throw usageError('The text is missing.', `For example: ${command('send', agent, 'Go on')}`);
  if (input.now && !input.interrupt && !isPlainText(request))
    throw usageError(
      'Only plain text can reach an agent in the middle of its work.',
      'Leave out --now to wait for the end of its prompt, or use --interrupt.',
    );
  const called = request.isCommand ? commandIn(text) : undefined;
  if (called?.name !== 'model') return request;
  if (request.images.length || model)
    throw usageError('/model takes no image and no --model.', 'Give --model with your message instead.');
  // A harness's own /model may change its user's default too.
  if (v.is(modelName, called.args)) return { ...request, text: '', isCommand: false, model: called.args };
  throw usageError('/model needs the name of a model.', `\`${command('send', agent, '--models')}\` lists them.`);
}

async function sendTo(agent: AgentPaths, input: SendInput, { root, cwd, harnesses }: Context): Promise<Result> {
  const { name } = agent;
  const request = requestOf(input, cwd);
  const [spec, limits] = [specOf(agent), limitsOf(input)];
  if (input.maxCost || request.model) {
    const harness = launchableHarness(harnesses, name, spec);
    requireEnforceable({ ...spec.limits, ...limits }, harness, request.model ?? spec.model, readConfig(root));
  }
  const prompt = await vetMessage(agent, request, harnesses, input.interrupt);
  const { status, alive, pauseAsked } = viewAgent(agent);
  const urgency = input.interrupt ? 'interrupt' : input.now ? 'now' : undefined;
  const queued = pauseAsked || (!input.interrupt && alive && status !== 'idle' && status !== 'error');
  const isDone = !queued && !isPlainText(prompt) ? watchHandling(agent) : undefined;
  const interrupted = await sendMessage(agent, harnesses, { ...prompt, urgency }, limits);
  const done = (await isDone?.()) ?? false;
  const when = input.now && !pauseAsked ? ' The model gets it after the running tool.' : '';
  const sent = interrupted ? `Interrupted ${name}, and sent it the message.` : `Sent to ${name}.`;
  const said = done ? `Done for ${name}: ${oneLine(describePrompt(prompt), 200)}` : sent;
  return {
    message: queued ? `Queued for ${name}, which is ${pauseAsked ? 'paused' : status}.${when}` : said,
    data: { agent: name, queued, interrupted, done },
    next: done ? [] : [command(pauseAsked ? 'resume' : 'wait', name)],
  };
}

export const send = defineAction({
  usage: 'send <agent> [text]',
  summary: 'Give an agent a message. It waits until the agent is free, and resumes one that has exited',
  examples: [
    'send auth "Now add a test for it"',
    'send auth "Go on" --max-turns 60',
    'send auth "Leave the schema alone" --now',
    'send auth /compact --command',
    'send auth "Why is this misaligned?" --image shot.png --mode plan',
    'send auth --list',
  ],
  options: {
    '--now': 'the model gets it after the running tool',
    '--interrupt': 'end the running tool first',
    ...PROMPT_OPTIONS,
    '--model <model>': "go on with another model, by the harness's name for it",
    '--list': 'show the messages that wait',
    '--commands': 'show the commands and skills that it can run',
    '--models': 'show the models that it can change to',
    '--withdraw <id>': 'take back a message that waits',
    ...LIMIT_OPTIONS,
  },
  lists: IMAGE_OPTION,
  effect: 'changes',
  input: SendSchema,
  async apply(input, context) {
    const { root, harnesses } = context;
    const agent = findAgent(root, input.agent);
    const sends = input.text !== undefined || input.command || input.image.length || input.mode || input.model;
    if ([sends, input.list, input.withdraw !== undefined, input.commands, input.models].filter(Boolean).length > 1)
      throw usageError(
        'Give only one of a text, --list, --withdraw, --commands and --models.',
        `For example: ${command('send', agent.name, '--list')}`,
      );
    if (input.list) return listQueue(agent);
    if (input.commands) return listCommands(agent, harnesses);
    if (input.models) return listModels(agent, harnesses);
    return input.withdraw === undefined ? sendTo(agent, input, context) : withdraw(agent, input.withdraw);
  },
});
