import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { passGate } from '../../../core/record/gate';
import { hasMessage, takeMessage, takeNotes, takeSteering } from '../../../core/record/inbox';
import { askUser } from '../../../core/record/questions';
import { recordSafely, withRecording } from '../../../core/record/recording';
import { startSession } from '../../../core/record/sessions';
import { endRun, endTurn, startTurn, toolCall, toolResult } from '../../../core/record/turns';
import { appendLines, makeFolder, sizeOf } from '../../../data/os/files';
import { refOf } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { AgentPaths } from '../../../data/store/paths';
import type { Conversation } from '../../../domain/checkpoint';
import type { TranscriptItem } from '../../../domain/message';
import type { Answer } from '../../../domain/question';
import { messageOf } from '../../../domain/refusal';
import { printable } from '../../../domain/text';
import { toolSubject } from '../../../domain/tools';
import { callOf, perform, questionFor } from '../moves';
import { type DemoCall, scriptFor, steered } from '../scripts';
import { stageScript } from '../stories';

/** As scripted as the rest of the demo. */
const USAGE = { tokens: { input: 2400, output: 180, cacheRead: 0, cacheWrite: 0 }, cost: 0.01, model: 'scripted' };

interface Stage {
  agent: AgentPaths;
  transcript: string;
  paceMs: number;
}

function note({ transcript }: Stage, entry: TranscriptItem): void {
  appendLines(transcript, [JSON.stringify({ ...entry, at: Date.now() })]);
}

function say(stage: Stage, role: 'user' | 'agent' | 'note' | 'tool', text: string): void {
  if (role !== 'tool') note(stage, { role: role === 'agent' ? 'assistant' : role, text });
  process.stdout.write(`${role}: ${printable(text)}\n`);
}

function placeIn(transcript: string): Conversation {
  return { file: transcript, bytes: sizeOf(transcript) };
}

async function play(stage: Stage, move: DemoCall): Promise<Answer | undefined> {
  const { agent, paceMs } = stage;
  const call = { ...callOf(move), toolCallId: crypto.randomUUID() };
  recordSafely(agent, (recording) => toolCall(recording, call));
  note(stage, { role: 'tool', text: '', tool: call.tool, input: call.input, callId: call.toolCallId });
  await delay(paceMs / 2);
  const question = questionFor(move);
  if (question) process.stdout.write(`${printable(question.text)} Answer with \`mission-control answer\`.\n`);
  const [given] =
    (question && (await askUser(agent, [question], { carriesMessage: ({ accepted }) => !accepted }))) ?? [];
  let message = question && !given?.accepted ? `The user said no. ${given?.message ?? ''}`.trim() : undefined;
  let output = '';
  try {
    output = perform(move) || (given?.chosen.join(', ') ?? '');
  } catch (error) {
    message = messageOf(error);
  }
  say(stage, 'tool', [call.tool, toolSubject(call.input), message ?? given?.chosen.join()].filter(Boolean).join(' '));
  note(stage, { role: 'result', text: message ?? output, error: message !== undefined, callId: call.toolCallId });
  recordSafely(agent, (recording) => toolResult(recording, { ...call, error: message !== undefined, message }));
  return given;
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

async function answer(stage: Stage, prompt: string): Promise<void> {
  const { agent, paceMs } = stage;
  const { notes, turn = 0 } =
    recordSafely(agent, (recording) => ({ notes: takeNotes(recording), turn: recording.state.nextTurn })) ?? {};
  if (notes) say(stage, 'note', notes);
  say(stage, 'user', prompt);
  let script = stageScript(agent.name, prompt) ?? scriptFor(prompt, turn);
  for (let at = 0; at <= script.turns.length; at++) {
    const steering = await beginTurn(agent);
    if (steering !== undefined) {
      say(stage, 'user', steering);
      script = steered(script, at, steering);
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
    const end = { ...USAGE, reply: moves.length ? undefined : reply, conversation: placeIn(stage.transcript) };
    recordSafely(agent, (recording) => endTurn(recording, end));
  }
  recordSafely(agent, (recording) => endRun(recording, {}));
}

/** `--pace MS` is how long it seems to think before each turn. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { pace: { type: 'string', default: '120' } } });
  const agent = new AgentPaths(process.env.PI_WORKSPACE_ROOT ?? '', process.env.PI_AGENT_NAME ?? '');
  const transcript = join(makeFolder(agent.file('conversations')), `demo-${Date.now()}.jsonl`);
  const stage = { agent, transcript, paceMs: Number(values.pace) || 0 };
  const { launch, inbox } = withRecording(agent, (recording) => {
    const { state } = recording;
    if (state.conversation && existsSync(state.conversation.file)) copyFileSync(state.conversation.file, transcript);
    startSession(recording, { process: refOf(process.pid), conversation: placeIn(transcript) });
    return state;
  });
  if (launch.oneShot) return answer(stage, inbox.prompt?.text ?? '');
  process.stdout.write('This agent is scripted. Give it a prompt with `mission-control send`.\n');
  while (await waitUntil(() => hasMessage(agent), Number.POSITIVE_INFINITY, 100)) {
    const text = withRecording(agent, takeMessage)?.text;
    await (text === undefined ? delay(100) : answer(stage, text));
  }
}
