import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { passGate } from '../../../core/record/gate';
import { hasMessage, noteHandled, takeMessage, takeNotes, takeSteering } from '../../../core/record/inbox';
import { askUser } from '../../../core/record/questions';
import { noteContext, noteQuotas, noteSettings } from '../../../core/record/readings';
import { type Recording, recordSafely, specOf, withRecording } from '../../../core/record/recording';
import { noteConversation, startSession } from '../../../core/record/sessions';
import { endRun, endTurn, startTurn, toolCall, toolResult } from '../../../core/record/turns';
import { refOf } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { saveOffer } from '../../../data/store/offer';
import { AgentPaths } from '../../../data/store/paths';
import type { Image } from '../../../domain/message';
import { commandIn, type Mode, type Prompt } from '../../../domain/prompt';
import { ALWAYS, type Answer } from '../../../domain/question';
import { type QuotaReading, windowOf } from '../../../domain/quota';
import { messageOf } from '../../../domain/refusal';
import { printable } from '../../../domain/text';
import { toolSubject } from '../../../domain/tools';
import { planned, scriptFor, steered } from '../choosing';
import { Memory } from '../memory';
import { callOf, perform, questionFor, ruleFor } from '../moves';
import { DEMO_OFFER, modelNamed } from '../offer';
import type { DemoCall } from '../scripts';
import { stageScript } from '../stories';

/** As scripted as the rest of the demo. */
const USAGE = { tokens: { input: 2400, output: 180, cacheRead: 0, cacheWrite: 0 }, cost: 0.01 };
const WEEKLY_PERCENT = 18;

interface Stage {
  agent: AgentPaths;
  memory: Memory;
  mode: Mode;
  model: ReturnType<typeof modelNamed>;
  paceMs: number;
  quotaPercent: number;
}

function say(stage: Stage, role: 'user' | 'agent' | 'note' | 'tool', text: string, images?: Image[]): void {
  if (role !== 'tool') stage.memory.add({ role: role === 'agent' ? 'assistant' : role, text, images });
  process.stdout.write(`${role}: ${printable(text)}\n`);
}

function quotaOf(minutes: number, usedPercent: number): QuotaReading {
  const length = minutes * 60_000;
  return { window: windowOf(minutes), usedPercent, resetsAt: (Math.floor(Date.now() / length) + 1) * length };
}

function noteUse({ memory, model, quotaPercent }: Stage, recording: Recording): void {
  noteContext(recording, { used: Math.min(memory.tokens, model.window), size: model.window });
  noteQuotas(recording, [quotaOf(300, quotaPercent), quotaOf(10_080, WEEKLY_PERCENT)]);
}

function switchTo(stage: Stage, settings: Partial<Pick<Stage, 'mode' | 'model'>>): void {
  const { agent, mode, model } = Object.assign(stage, settings);
  recordSafely(agent, (recording) => noteSettings(recording, { mode, model: model.id }));
}

function followSpec(stage: Stage): void {
  const { mode = 'edit', model } = specOf(stage.agent);
  switchTo(stage, { mode, model: modelNamed(model) });
}

/** What lasts of an answer. */
function remember(stage: Stage, move: DemoCall, { accepted, chosen }: Answer): void {
  if (move.tool === 'plan' && accepted) switchTo(stage, { mode: chosen.includes('ask') ? 'ask' : 'edit' });
  if (move.tool === 'choose' || !chosen.includes(ALWAYS)) return;
  if (move.tool === 'permit') stage.memory.allow(ruleFor(move.command));
  else switchTo(stage, { mode: 'edit' });
}

async function play(stage: Stage, move: DemoCall): Promise<Answer | undefined> {
  const { agent, memory, mode, paceMs } = stage;
  const call = { ...callOf(move), toolCallId: crypto.randomUUID() };
  recordSafely(agent, (recording) => toolCall(recording, call));
  memory.add({ role: 'tool', text: '', tool: call.tool, input: call.input, callId: call.toolCallId });
  await delay(paceMs / 2);
  const question = questionFor(move, mode, memory);
  if (question) process.stdout.write(`${printable(question.text)} Answer with \`mission-control answer\`.\n`);
  const [given] =
    (question && (await askUser(agent, [question], { carriesMessage: ({ accepted }) => !accepted }))) ?? [];
  let message = question && !given?.accepted ? `The user said no. ${given?.message ?? ''}`.trim() : undefined;
  let output = '';
  try {
    if (message === undefined) output = perform(move) || (given?.chosen.join(', ') ?? '');
  } catch (error) {
    message = messageOf(error);
  }
  say(stage, 'tool', [call.tool, toolSubject(call.input), message ?? given?.chosen.join()].filter(Boolean).join(' '));
  memory.add({ role: 'result', text: message ?? output, error: message !== undefined, callId: call.toolCallId });
  recordSafely(agent, (recording) => toolResult(recording, { ...call, error: message !== undefined, message }));
  if (given) remember(stage, move, given);
  // A script goes on by the answers to its own questions. A command that is always allowed needs none.
  if (move.tool === 'permit' && !question) return { accepted: true, chosen: [] };
  return move.tool === 'permit' || move.tool === 'choose' || move.tool === 'plan' ? given : undefined;
}

/** Gives what the user has sent meanwhile with `--now`. */
async function beginTurn(agent: AgentPaths): Promise<string | undefined> {
  let steering: string | undefined;
  const mayGo = await passGate(agent, (recording) => {
    steering = recording.state.turn.stage === 'rest' ? undefined : takeSteering(recording);
    startTurn(recording);
  });
  return mayGo ? steering : process.exit();
}

async function answer(stage: Stage, prompt: Prompt): Promise<void> {
  const { agent, memory, paceMs } = stage;
  const { notes, turn = 0 } =
    recordSafely(agent, (recording) => ({ notes: takeNotes(recording), turn: recording.state.nextTurn })) ?? {};
  let script = stageScript(agent.name, prompt.text) ?? scriptFor(prompt, turn, memory.recall());
  if (stage.mode === 'plan') script = planned(script);
  if (notes) say(stage, 'note', notes);
  const images = prompt.images?.map(({ path, mediaType }) => ({ mediaType, data: readFileSync(path, 'base64') }));
  say(stage, 'user', prompt.text, images);
  for (let at = 0; at <= script.turns.length; at++) {
    const steering = await beginTurn(agent);
    if (steering !== undefined) {
      say(stage, 'user', steering);
      if (stage.mode !== 'plan') script = steered(script, at, steering);
    }
    const { turns, reply } = script;
    const moves = turns[at] ?? [];
    await delay(paceMs);
    for (const move of moves) {
      const given = await play(stage, move);
      const rest = given && script.after?.(given);
      if (rest) script = { ...rest, turns: [...turns, ...rest.turns] };
    }
    if (!moves.length) say(stage, 'agent', reply);
    const end = {
      ...USAGE,
      model: stage.model.id,
      reply: moves.length ? undefined : reply,
      conversation: memory.place,
    };
    recordSafely(agent, (recording) => {
      endTurn(recording, end);
      noteUse(stage, recording);
    });
  }
  recordSafely(agent, (recording) => endRun(recording, {}));
}

async function take(stage: Stage, prompt: Prompt): Promise<void> {
  followSpec(stage);
  const { name, args = '' } = (prompt.isCommand && commandIn(prompt.text)) || {};
  if (name === 'compact') stage.memory.compact(args);
  else if (name === 'clear') stage.memory = new Memory(stage.agent);
  else if (prompt.text || prompt.images) return answer(stage, prompt);
  process.stdout.write(`${name ? `Ran /${name}` : `Now in ${stage.mode} mode, with ${stage.model.id}`}.\n`);
  recordSafely(stage.agent, (recording) => {
    noteConversation(recording, stage.memory.place);
    if (name || prompt.model) noteContext(recording, null);
    noteHandled(recording);
  });
}

/** `--pace MS` is how long it seems to think before each turn, and `--quota PERCENT` how much of five hours is used. */
export async function run(args: string[]): Promise<void> {
  const options = { pace: { type: 'string', default: '120' }, quota: { type: 'string', default: '62' } } as const;
  const { pace, quota } = parseArgs({ args, options }).values;
  const agent = new AgentPaths(process.env.PI_WORKSPACE_ROOT ?? '', process.env.PI_AGENT_NAME ?? '');
  const memory = new Memory(agent);
  const scripted = { paceMs: Number(pace) || 0, quotaPercent: Number(quota) || 0 };
  const stage: Stage = { agent, memory, mode: 'edit', model: modelNamed(undefined), ...scripted };
  const { launch, inbox } = withRecording(agent, (recording) => {
    const { state } = recording;
    if (state.conversation && existsSync(state.conversation.file)) copyFileSync(state.conversation.file, memory.file);
    startSession(recording, { process: refOf(process.pid), conversation: memory.place });
    return state;
  });
  if (launch.oneShot) return take(stage, inbox.prompt ?? { text: '' });
  followSpec(stage);
  saveOffer(agent, DEMO_OFFER);
  process.stdout.write('This agent is scripted. Give it a prompt with `mission-control send`.\n');
  while (await waitUntil(() => hasMessage(agent), Number.POSITIVE_INFINITY, 100)) {
    const prompt = withRecording(agent, takeMessage);
    await (prompt ? take(stage, prompt) : delay(100));
  }
}
