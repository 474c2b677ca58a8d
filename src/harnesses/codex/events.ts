import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { readableError } from '../../core/harness/api-error';
import { HOLDING, type Hook, type HookAdapter, LEAVING, RECORDING } from '../../core/harness/hooks/adapter';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { closeSession } from '../../core/harness/hooks/session';
import { takeSteeringOutput } from '../../core/harness/hooks/steering';
import {
  ask,
  beginTurn,
  finishRun,
  finishTurn,
  noteAsking,
  noteCall,
  noteResult,
  passAsSubagent,
  questionOf,
} from '../../core/harness/hooks/steps';
import { count } from '../../core/harness/parsing';
import { takeNotes } from '../../core/record/inbox';
import type { Recording } from '../../core/record/recording';
import { noteReplyUsage, noteUsage } from '../../core/record/spending';
import { notePrompt } from '../../core/record/turns';
import { reportUsageLimit } from '../../core/runtime/usage-limit';
import { sizeOf } from '../../data/os/files';
import { argumentsOf, isAlive } from '../../data/os/processes';
import type { AgentState } from '../../domain/agent-state';
import type { Tokens } from '../../domain/events';
import { folders, socketLink } from './folders';
import { endOfRun, failureOf, hasBegun, headerOf, resetOfLimit } from './rollout';

const UsageSchema = v.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
});

function tokensOf(value: unknown): Tokens | undefined {
  const result = v.safeParse(UsageSchema, value);
  if (!result.success) return undefined;
  const { input_tokens, cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite } = result.output;
  // Codex counts the cached tokens among the input.
  const input = Math.max(0, input_tokens - cacheRead - cacheWrite);
  return { input, output: result.output.output_tokens, cacheRead, cacheWrite };
}

function markPlace(recording: Recording): void {
  const { transcript: file, end } = editMemory(recording);
  if (file) end.conversation ??= { file, bytes: sizeOf(file) };
}

/** A call that was refused, or whose command runs on, has had no PostToolUse. */
function closeCalls(recording: Recording): void {
  const { calls, transcript = '', subagents } = memoryOf(recording.state);
  for (const [id, tool] of Object.entries(calls)) {
    const failure = tool ? failureOf(transcript, id, false) : undefined;
    if (tool && (failure || !subagents.length)) noteResult(recording, { tool_name: tool, tool_use_id: id }, failure);
  }
  markPlace(recording);
}

/** Whether the rollout says that work has ended which the record still has open. */
export function hasEndedUnseen(state: AgentState): boolean {
  const { transcript, run, lingering } = memoryOf(state);
  return !state.hold && !lingering && !!transcript && !!run && endOfRun(transcript, run) !== undefined;
}

/** No Stop hook fires after a failed request, an interruption or a prompt that another hook turned down. */
export function settle(recording: Recording): void {
  const { state } = recording;
  const memory = editMemory(recording);
  if (!memory.lingering && !hasEndedUnseen(state)) return;
  const end = endOfRun(memory.transcript ?? '', memory.run ?? '');
  if (state.turn.stage !== 'open') recording.note({ event: 'prompt_dropped' });
  memory.end.error = readableError(end?.error?.message);
  if (end?.error?.codex_error_info === 'usage_limit_exceeded')
    reportUsageLimit(recording, resetOfLimit(memory.transcript ?? ''));
  closeRun(recording, end?.type === 'turn_aborted');
}

function closeRun(recording: Recording, byUser = false): void {
  closeCalls(recording);
  editMemory(recording).run = undefined;
  finishRun(recording, { byUser });
}

function onPrompt({ payload, record }: Hook): string | undefined {
  if (payload.agent_id) return undefined;
  return record((recording) => {
    if (hasEndedUnseen(recording.state)) settle(recording);
    // A prompt that is typed in the middle of a turn belongs to the next one.
    if (recording.state.turn.stage === 'open') markPlace(recording);
    editMemory(recording).run = payload.turn_id;
    notePrompt(recording, payload.prompt ?? '');
    return takeNotes(recording);
  });
}

async function onRequest(hook: Hook): Promise<void> {
  const { kind, agent_id: subagent, turn_id: run } = hook.payload;
  if (subagent) return passAsSubagent(hook);
  if (kind !== 'sampling') return;
  const isRetry = hook.record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    memory.run = run;
    if (state.turn.stage !== 'open') return false;
    if (memory.end.error && !state.turn.tools && !state.inbox.prompt) return true;
    closeCalls(recording);
    finishTurn(recording);
    return false;
  });
  if (!isRetry) await beginTurn(hook);
}

function onResponse({ payload, record }: Hook): void {
  const usage = { tokens: tokensOf(payload.token_usage), model: payload.model };
  record((recording) => {
    const { state } = recording;
    if (payload.kind === 'sampling' && !payload.agent_id && state.turn.stage === 'open') {
      editMemory(recording).end.error = readableError(payload.error);
      noteReplyUsage(recording, usage);
    } else noteUsage(recording, usage);
  });
}

/** A hook that waited would hide Codex's own dialog. With an app-server, the question is posted from there. */
function onDialog({ agent, payload, record }: Hook): void {
  record((recording) => (existsSync(socketLink(agent)) ? noteAsking : ask)(recording, questionOf(payload)));
}

function onToolCall(hook: Hook): void {
  hook.record((recording) => noteCall(recording, hook.payload));
  if (hook.payload.tool_name.endsWith('request_user_input')) onDialog(hook);
}

function onToolResult({ payload, record }: Hook): string | undefined {
  const { transcript_path: file, tool_use_id: id, agent_id: subagent } = payload;
  return record((recording) => {
    noteResult(recording, payload, file && id ? failureOf(file, id, true) : undefined);
    return subagent ? undefined : takeSteeringOutput(recording);
  });
}

function onStop({ payload, record }: Hook): void {
  record((recording) => {
    const memory = editMemory(recording);
    memory.end.reply = payload.last_assistant_message?.slice(0, 4000);
    markPlace(recording);
    memory.lingering = recording.state.turn.stage === 'open' && memory.subagents.length > 0;
    memory.answeredAt = memory.lingering ? undefined : Math.floor(performance.timeOrigin);
    // The user's own Stop hooks may still edit files, or send the model back to work. The rollout will tell a supervisor.
    const isWatched = isAlive(recording.state.supervisor) && !!memory.run && !!headerOf(memory.transcript ?? '');
    if (!memory.lingering && !isWatched) closeRun(recording);
  });
}

function onSubagent({ payload: { agent_id: id = '', hook_event_name: event }, record }: Hook): void {
  record((recording) => {
    const memory = editMemory(recording);
    memory.subagents = memory.subagents.filter((other) => other !== id);
    if (event === 'SubagentStart') memory.subagents.push(id);
    if (memory.lingering && !memory.subagents.length) closeRun(recording);
  });
}

function onInterrupt({ payload, record }: Hook): void {
  record((recording) => {
    const memory = editMemory(recording);
    memory.end.error = undefined;
    // A supervisor learns it from the rollout, and has the time for a checkpoint that this hook may lack.
    if (!payload.agent_id && !recording.state.supervisor && !recording.state.hold) closeRun(recording, true);
  });
}

export const CODEX_HOOKS: HookAdapter = {
  name: 'codex',
  folders,
  events: {
    SessionStart: [RECORDING, () => undefined],
    UserPromptSubmit: [RECORDING, onPrompt],
    PreModelRequest: [HOLDING, onRequest],
    PostModelRequest: [RECORDING, onResponse],
    PreToolUse: [RECORDING, onToolCall],
    PermissionRequest: [RECORDING, onDialog],
    PostToolUse: [RECORDING, onToolResult],
    SubagentStart: [RECORDING, onSubagent],
    SubagentStop: [RECORDING, onSubagent],
    Stop: [RECORDING, onStop],
    Interrupt: [LEAVING, onInterrupt],
    SessionEnd: [LEAVING, (hook) => closeSession(hook, settle)],
  },
  modeOf({ transcript_path: file = '' }, { pid }): ReturnType<HookAdapter['modeOf']> {
    if (argumentsOf(pid).includes('app-server')) return 'served';
    return headerOf(file)?.source === 'exec' ? 'headless' : 'interactive';
  },
  hasBegun,
};
