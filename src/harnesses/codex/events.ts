import { existsSync } from 'node:fs';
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
  passAsSubagent,
  questionOf,
} from '../../core/harness/hooks/steps';
import { takeNotes } from '../../core/record/inbox';
import type { Recording } from '../../core/record/recording';
import { noteConversation } from '../../core/record/sessions';
import { noteReplyUsage, noteUsage } from '../../core/record/spending';
import { notePrompt } from '../../core/record/turns';
import { reportUsageLimit } from '../../core/runtime/usage-limit';
import { orLog } from '../../data/os/debug-log';
import { sizeOf } from '../../data/os/files';
import { argumentsOf, isAlive } from '../../data/os/processes';
import { keepEarlier, readLines } from '../../data/store/transcripts';
import type { AgentState } from '../../domain/agent-state';
import { closeCalls, endCall, openCall } from './calls';
import { folders, socketLink } from './folders';
import { earlierLines } from './history';
import { takeReadings } from './readings';
import { endOfRun, hasBegun, hasReviewer, headerOf, resetOfLimit } from './rollout';
import { countReviews, tokensOf } from './spending';
import { hasSubagentAtWork, noteSubagent, noteTaskGiven, withOwnRollout } from './subagents';

function markPlace(recording: Recording): void {
  const { transcript: file, end } = editMemory(recording);
  if (file) end.conversation ??= { file, bytes: sizeOf(file) };
}

/** What a rollout has gained since it was last read. */
function takeLines(recording: Recording, file: string): string[] {
  const { read } = editMemory(recording);
  const { lines, offset } = readLines(file, read[file]?.offset ?? sizeOf(file));
  if (file) read[file] = { offset };
  return lines;
}

/** Takes in what no hook tells of the last reply, of the agent or of a subagent. */
function readOn(recording: Recording, file = ''): void {
  const lines = takeLines(recording, file);
  closeCalls(recording, file, lines);
  countReviews(recording, lines);
}

function readAllOn(recording: Recording): void {
  const { read, transcript = '' } = memoryOf(recording.state);
  for (const file of new Set([transcript, ...Object.keys(read)])) readOn(recording, file);
}

/** Whether the rollout says that work has ended which the record still has open. */
export function hasEndedUnseen(state: AgentState): boolean {
  const { transcript, run, lingering } = memoryOf(state);
  if (state.hold) return false;
  return lingering ? !hasSubagentAtWork(state) : !!transcript && !!run && endOfRun(transcript, run) !== undefined;
}

/** No Stop hook fires after a failed request, an interruption or a prompt that another hook turned down. */
export function settle(recording: Recording): void {
  const { state } = recording;
  const memory = editMemory(recording);
  if (!memory.lingering && !hasEndedUnseen(state)) {
    for (const file of Object.keys(memory.read)) countReviews(recording, takeLines(recording, file));
    return;
  }
  const end = endOfRun(memory.transcript ?? '', memory.run ?? '');
  if (state.turn.stage !== 'open') recording.note({ event: 'prompt_dropped' });
  memory.end.error = readableError(end?.error?.message);
  if (end?.error?.codex_error_info === 'usage_limit_exceeded')
    reportUsageLimit(recording, resetOfLimit(memory.transcript ?? ''));
  closeRun(recording, end?.type === 'turn_aborted');
}

function closeRun(recording: Recording, byUser = false): void {
  readAllOn(recording);
  takeReadings(recording);
  markPlace(recording);
  editMemory(recording).run = undefined;
  finishRun(recording, { byUser });
}

/** After a rewind, the session is the same and its rollout is a new one. */
function onSession({ agent, payload: { transcript_path: file = '', agent_id: subagent }, record }: Hook): void {
  const base = subagent ? undefined : headerOf(file)?.history_base;
  if (!base) return;
  record((recording) => {
    const bytes = sizeOf(file);
    noteConversation(recording, { file, bytes });
    editMemory(recording).read[file] = { offset: bytes };
  });
  orLog('keeping the turns before a rewind', () => keepEarlier(agent, file, () => earlierLines(file, base)));
}

function onPrompt({ payload, record }: Hook): string | undefined {
  if (payload.agent_id) return undefined;
  return record((recording) => {
    if (hasEndedUnseen(recording.state)) settle(recording);
    // A prompt that is typed in the middle of a turn belongs to the next one.
    if (recording.state.turn.stage === 'open') markPlace(recording);
    Object.assign(editMemory(recording), { run: payload.turn_id, lingering: undefined });
    notePrompt(recording, payload.prompt ?? '');
    return takeNotes(recording);
  });
}

async function onRequest(hook: Hook): Promise<void> {
  const { kind, agent_id: subagent, turn_id: run } = hook.payload;
  if (subagent) {
    onSubagent(hook);
    return passAsSubagent(hook);
  }
  if (kind !== 'sampling') return;
  const isRetry = hook.record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    memory.run = run;
    readOn(recording, memory.transcript);
    takeReadings(recording);
    if (state.turn.stage !== 'open') return false;
    if (memory.end.error && !state.turn.tools && !state.inbox.prompt) return true;
    markPlace(recording);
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

/**
 * A hook that waited would hide Codex's own dialog. With an app-server, the question is posted from there.
 * With a reviewer, only the screen tells whether a dialog opens at all.
 */
function onDialog({ agent, payload, record }: Hook): void {
  const isReviewed = payload.hook_event_name === 'PermissionRequest' && hasReviewer(payload.transcript_path ?? '');
  const isToldElsewhere = isReviewed || existsSync(socketLink(agent));
  record((recording) => (isToldElsewhere ? noteAsking : ask)(recording, questionOf(payload)));
}

function onToolCall(hook: Hook): void {
  hook.record((recording) => {
    openCall(recording, hook.payload);
    // A subagent that works on after its parent has ended opens a turn, which must end with it.
    if (hook.payload.agent_id && !memoryOf(recording.state).run) editMemory(recording).lingering = true;
  });
  if (hook.payload.tool_name.endsWith('request_user_input')) onDialog(hook);
}

function onToolResult({ payload, record }: Hook): string | undefined {
  return record((recording) => {
    endCall(recording, payload);
    noteTaskGiven(recording, payload);
    return payload.agent_id ? undefined : takeSteeringOutput(recording);
  });
}

function onStop({ payload, record }: Hook): void {
  record((recording) => {
    const memory = editMemory(recording);
    memory.end.reply = payload.last_assistant_message?.slice(0, 4000);
    markPlace(recording);
    memory.lingering = recording.state.turn.stage === 'open' && hasSubagentAtWork(recording.state);
    memory.answeredAt = memory.lingering ? undefined : Math.floor(performance.timeOrigin);
    // The user's own Stop hooks may still edit files, or send the model back to work. The rollout will tell a supervisor.
    const isWatched = isAlive(recording.state.supervisor) && !!memory.run && !!headerOf(memory.transcript ?? '');
    if (!memory.lingering && !isWatched) closeRun(recording);
  });
}

function onSubagent({ payload, record }: Hook): void {
  const isAtWork = payload.hook_event_name !== 'SubagentStop';
  record((recording) => {
    const { state } = recording;
    const file = isAtWork ? payload.transcript_path : payload.agent_transcript_path;
    noteSubagent(recording, payload.agent_id ?? '', isAtWork);
    if (file) readOn(recording, file);
    if (!isAtWork && memoryOf(state).lingering && !hasSubagentAtWork(state)) closeRun(recording);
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
    SessionStart: [RECORDING, onSession],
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
  amend: withOwnRollout,
};
