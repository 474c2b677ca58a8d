import * as v from 'valibot';
import { isAlive, signal } from '../../../data/os/processes';
import { waitUntil } from '../../../data/os/waiting';
import { configOrDefaults } from '../../../data/store/config';
import { permissionFor } from '../../../domain/question';
import { readState } from '../../fleet/state';
import { passGate } from '../../record/gate';
import { closeQuestions, openQuestions } from '../../record/questions';
import type { Recording } from '../../record/recording';
import {
  askPerson,
  endRun,
  endTurn,
  noteAnswer,
  notePrompt,
  startTurn,
  toolCall,
  toolResult,
} from '../../record/turns';
import type { Call, Hook } from './adapter';
import { editMemory } from './memory';

/** The steps of a turn that all harnesses with hooks have in common. */

const HALT_MS = 5000;
const MOST_QUESTION = 400;
const BackgroundSchema = v.object({ backgroundTaskId: v.string() });
const QuestionsSchema = v.object({ questions: v.array(v.object({ question: v.string() })) });

/** Tells from now on whether the harness has called this hook off. */
export function cancellation(): () => boolean {
  let isCancelled = false;
  process.on('SIGTERM', () => {
    isCancelled = true;
  });
  return () => isCancelled;
}

/**
 * A harness goes on when its hook ends, so one that may not go on is kept waiting until it is gone.
 * Without `begin`, it is a subagent's step.
 */
async function hold({ agent, process: harness }: Hook, begin?: (recording: Recording) => void): Promise<boolean> {
  const isCancelled = cancellation();
  const isGone = (): boolean => harness !== null && !isAlive(harness);
  const isAbandoned = (): boolean => isCancelled() || isGone();
  const maxMs = configOrDefaults(agent.root).maxPauseSeconds * 1000;
  if (await passGate(agent, (recording) => begin?.(recording), { maxMs, isTurn: !!begin, isAbandoned })) return true;
  if (harness && readState(agent).hold && !(await waitUntil(isGone, HALT_MS))) signal(harness.pid, 'SIGKILL');
  return false;
}

/** Opens the next turn, unless a stop, a limit or a pause stands in its way. */
export function beginTurn(hook: Hook, beforeStart?: (recording: Recording) => void): Promise<boolean> {
  return hold(hook, (recording) => {
    const memory = editMemory(recording);
    if (memory.interjection) notePrompt(recording, memory.interjection.text, memory.interjection.cause);
    beforeStart?.(recording);
    startTurn(recording);
    Object.assign(memory, {
      turnAt: Date.now(),
      calls: {},
      callers: {},
      end: {},
      lingering: undefined,
      answeredAt: undefined,
      interjection: undefined,
    });
  });
}

/** A subagent's steps are no turns, but a pause and a cost limit hold between them too. */
export async function passAsSubagent(hook: Hook): Promise<void> {
  await hold(hook);
}

export function noteCall(recording: Recording, call: Call & { cwd?: string }): void {
  const { tool_name: tool, tool_use_id: toolCallId, tool_input: input, cwd } = call;
  const { calls } = editMemory(recording);
  if (toolCallId && Object.hasOwn(calls, toolCallId)) return;
  toolCall(recording, { tool, toolCallId, input, cwd });
  if (toolCallId) calls[toolCallId] = tool;
}

/** What a call asks, in one line. A hook that asks is not told the call's id, so this also stands for the call. */
export function questionOf({ tool_name: tool, tool_input: input }: Call): string {
  if (v.is(QuestionsSchema, input)) return input.questions.map(({ question }) => question).join(' ');
  return permissionFor(tool, input).text.slice(0, MOST_QUESTION);
}

/** Several subagents may ask the same at once. */
export function keyOf(call: Call & { agent_id?: string }): string {
  return [call.agent_id ?? [], questionOf(call)].flat().join(' ');
}

export function noteResult(
  recording: Recording,
  call: Call & { agent_id?: string },
  failure: string | undefined,
  runsOn = false,
): void {
  const { tool_name: tool, tool_use_id: toolCallId } = call;
  const { calls, asked } = editMemory(recording);
  const question = questionOf(call);
  closeQuestions(recording, ({ key }) => key === keyOf(call));
  if (asked?.question === question) {
    editMemory(recording).asked = undefined;
    if (!openQuestions(recording.agent).length) noteAnswer(recording);
  }
  if (toolCallId && calls[toolCallId] === null) return;
  const goesOn = runsOn || v.is(BackgroundSchema, call.tool_response) || undefined;
  toolResult(recording, { tool, toolCallId, error: failure !== undefined, message: failure, goesOn });
  if (toolCallId) calls[toolCallId] = null;
}

/** Notes that a dialog is opening. Gives false with no person there: the harness then refuses by itself and goes on. */
export function noteAsking(recording: Recording, question: string): boolean {
  if (!recording.state.launch.oneShot) editMemory(recording).asked = { question, at: Date.now() };
  return !recording.state.launch.oneShot;
}

/** For a dialog that only the agent's own terminal can answer. */
export function ask(recording: Recording, question: string): void {
  if (noteAsking(recording, question)) askPerson(recording, question);
}

export function finishTurn(recording: Recording): void {
  const memory = editMemory(recording);
  endTurn(recording, { ...memory.end, stopHooksAt: memory.answeredAt });
  Object.assign(memory, { end: {}, calls: {}, lingering: undefined, answeredAt: undefined });
  // A subagent's dialog outlasts its parent's turn.
  if (memory.asked && !openQuestions(recording.agent).length) memory.asked = undefined;
}

/** Ends the open turn, if there is one, and the work on the prompt. */
export function finishRun(recording: Recording, { byUser = false }: { byUser?: boolean } = {}): void {
  const { state } = recording;
  const memory = editMemory(recording);
  const { error } = memory.end;
  if (state.turn.stage === 'open') finishTurn(recording);
  memory.end = {};
  endRun(recording, { error, interrupted: byUser });
}
