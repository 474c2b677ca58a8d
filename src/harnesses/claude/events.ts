import { readableError } from '../../core/harness/api-error';
import {
  ASKING,
  Decision,
  HOLDING,
  type Hook,
  type HookAdapter,
  LEAVING,
  type Payload,
  RECORDING,
} from '../../core/harness/hooks/adapter';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { closeSession, followFork } from '../../core/harness/hooks/session';
import { takeSteeringOutput } from '../../core/harness/hooks/steering';
import { beginTurn, finishRun, finishTurn, noteCall, noteResult, passAsSubagent } from '../../core/harness/hooks/steps';
import { requeueUnseen, takeNotes } from '../../core/record/inbox';
import type { Recording } from '../../core/record/recording';
import { notePrompt, noteUnobserved, noteWaitsFor } from '../../core/record/turns';
import { reportUsageLimit } from '../../core/runtime/usage-limit';
import { isAlive } from '../../data/os/processes';
import { onPermissionRequest } from './asking';
import { awaitedIn, hasSubagents } from './background';
import { withdrawOrder } from './channel';
import { followCompaction } from './compaction';
import { folders } from './folders';
import { hear } from './hearing';
import { noteMode } from './modes';
import { presenceOf } from './presence';
import { countSubagent, countTheRest, endsWithAnswer, hasReply, readTurn, resetOfLimit, unread } from './reading';
import { subagentTranscript } from './subagents';
import { hasBegun } from './transcript';

function wasInterrupted({ state }: Recording): boolean {
  const memory = memoryOf(state);
  const blocks = memory.transcript ? unread(memory, memory.transcript).messages.flatMap((m) => m.message.content) : [];
  return blocks.some(({ text }) => text?.startsWith('[Request interrupted by user'));
}

/** Closes a prompt's work that no Stop hook closed. */
export function settle(recording: Recording): void {
  const { lingering } = memoryOf(recording.state);
  if (recording.state.turn.stage === 'open' && !lingering) readTurn(recording);
  finishRun(recording, { byUser: !lingering });
}

async function onPrompt(hook: Hook): Promise<string | undefined> {
  const { prompt = '' } = hook.payload;
  const isMidTurn = hook.record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    noteMode(recording, hook.payload.permission_mode);
    if (state.turn.stage === 'open' && memory.lingering) finishTurn(recording);
    else if (state.turn.stage === 'open' && wasInterrupted(recording)) settle(recording);
    followCompaction(recording);
    // Our mod has not taken its order, so this prompt is the user's or Claude Code's own.
    if (withdrawOrder(hook.agent)) requeueUnseen(recording);
    const cause = prompt.startsWith('<task-notification>') ? 'background task' : undefined;
    if (state.turn.stage === 'open') memory.interjection = { text: prompt, cause };
    else notePrompt(recording, prompt, cause);
    return state.turn.stage === 'open';
  });
  return isMidTurn || (await beginTurn(hook)) ? hook.record(takeNotes) : undefined;
}

const STAY_HERE = 'This folder is already set aside for you, and work anywhere else would be lost. Go on here.';

async function onToolCall(hook: Hook): Promise<Decision | undefined> {
  const { payload, record } = hook;
  const note = (recording: Recording): void => {
    followFork(recording);
    if (!payload.agent_id) noteMode(recording, payload.permission_mode);
    noteCall(recording, payload);
  };
  const needsTurn = record((recording) => {
    if (memoryOf(recording.state).lingering && !payload.agent_id) finishTurn(recording);
    if (recording.state.turn.stage === 'open') note(recording);
    return recording.state.turn.stage !== 'open';
  });
  // A Stop hook of the user's can set the model going again with no prompt.
  if (needsTurn && (await beginTurn(hook))) record(note);
  // A worktree of Claude Code's own would be in no checkpoint and no merge.
  const isLeaving =
    payload.tool_name === 'EnterWorktree' && record(({ state, spec }) => state.launch.ours && spec.targets.length > 0);
  return isLeaving ? new Decision({ permissionDecision: 'deny', permissionDecisionReason: STAY_HERE }) : undefined;
}

/** One that was started by hand is free to leave, and its card then says so. */
function noteWorktree(recording: Recording, { tool_name: tool, cwd = '' }: Payload): void {
  if (tool !== 'EnterWorktree' && tool !== 'ExitWorktree') return;
  const isRecorded = tool === 'ExitWorktree' || recording.spec.targets.some(({ path }) => path === cwd);
  noteUnobserved(recording, isRecorded ? null : `it works in ${cwd}, which is in no checkpoint`);
}

function onToolResult({ payload, record }: Hook): void {
  const failure = payload.hook_event_name === 'PostToolUse' ? undefined : (payload.error ?? 'failed');
  record((recording) => {
    noteResult(recording, payload, failure);
    if (!failure && !payload.agent_id) noteWorktree(recording, payload);
  });
}

async function onBatch(hook: Hook): Promise<string | undefined> {
  const { tool_calls: calls, agent_id: subagent } = hook.payload;
  hook.record((recording) => {
    // A call that was denied or malformed has had no hook of its own for this.
    for (const call of calls) {
      if (subagent && !memoryOf(recording.state).calls[call.tool_use_id ?? '']) continue;
      noteCall(recording, call);
      const failure = typeof call.tool_response === 'string' ? call.tool_response : 'it did not run';
      noteResult(recording, { ...call, agent_id: subagent }, failure);
    }
    if (subagent) return countSubagent(recording, subagent, hasReply);
    noteMode(recording, hook.payload.permission_mode);
    const ids = calls.flatMap(({ tool_use_id: id }) => id ?? []);
    readTurn(recording, ids);
    finishTurn(recording);
  });
  let steering: string | undefined;
  const steer = (recording: Recording): void => {
    steering = takeSteeringOutput(recording);
  };
  await (subagent ? passAsSubagent(hook) : beginTurn(hook, steer));
  return steering;
}

/** The user's own Stop hooks run beside this one. They may still edit files, or send the model back to work. */
async function onStop(hook: Hook): Promise<void> {
  const { payload, record } = hook;
  const wasSentBack = record((recording) => {
    const isLingering = recording.state.turn.stage === 'open' && memoryOf(recording.state).lingering;
    if (isLingering) finishTurn(recording);
    return isLingering;
  });
  if (wasSentBack && !(await beginTurn(hook))) return;
  record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    readTurn(recording, payload.last_assistant_message ? endsWithAnswer : undefined);
    memory.end.reply = payload.last_assistant_message?.slice(0, 4000);
    noteWaitsFor(recording, awaitedIn(payload));
    noteMode(recording, payload.permission_mode);
    // The supervisor ends the turn when Claude Code says that it is idle, or exits.
    const isWatched = isAlive(state.supervisor) && (state.launch.oneShot || presenceOf(state) !== undefined);
    memory.lingering = state.turn.stage === 'open' && (hasSubagents(payload) || isWatched);
    memory.answeredAt = hasSubagents(payload) ? undefined : Math.floor(performance.timeOrigin);
    if (memory.lingering) return;
    finishTurn(recording);
    finishRun(recording);
  });
}

/** `kind` is Claude Code's own word for the failure. */
function fail(recording: Recording, kind: string | undefined, error = 'the request failed'): void {
  if (kind === 'rate_limit') reportUsageLimit(recording, resetOfLimit(recording));
  readTurn(recording);
  Object.assign(editMemory(recording).end, { error: readableError(error), reply: undefined });
  finishRun(recording);
}

function onFailure({ payload, record }: Hook): void {
  const { agent_id: subagent, error, last_assistant_message: message = error } = payload;
  if (!subagent) record((recording) => recording.state.turn.stage === 'rest' || fail(recording, error, message));
}

/** Claude Code does not wait for StopFailure, so a headless one can be gone before that hook has run. */
function noteUnseenFailure(recording: Recording): void {
  const { state } = recording;
  const memory = editMemory(recording);
  const last =
    state.turn.stage === 'open' && memory.transcript ? unread(memory, memory.transcript).messages.at(-1) : undefined;
  if (last?.isApiErrorMessage) fail(recording, last.error, last.message.content[0]?.text);
}

/** A workflow starts one subagent after another, and those that call no tool pass no other hook. */
async function onSubagentStop(hook: Hook): Promise<void> {
  const { agent_id: id, last_assistant_message: answer } = hook.payload;
  const isPartOfTurn = hook.record((recording) => {
    if (!id) return false;
    countSubagent(recording, id, answer ? endsWithAnswer : () => true);
    // Claude Code's own helpers, such as the one that compacts, have no transcript.
    return recording.state.turn.stage === 'open' && subagentTranscript(memoryOf(recording.state), id) !== undefined;
  });
  if (isPartOfTurn) await passAsSubagent(hook);
}

/** Closes what the last hooks of a session left open. */
export function settleLastPrompt(recording: Recording): void {
  (memoryOf(recording.state).lingering ? settle : noteUnseenFailure)(recording);
}

function onSessionEnd(hook: Hook): void {
  closeSession(hook, (recording) => {
    settleLastPrompt(recording);
    countTheRest(recording);
  });
}

export const CLAUDE_HOOKS: HookAdapter = {
  name: 'claude',
  folders,
  events: {
    SessionStart: [RECORDING, () => undefined],
    UserPromptSubmit: [HOLDING, onPrompt],
    PreToolUse: [HOLDING, onToolCall],
    PermissionRequest: [ASKING, onPermissionRequest],
    PostToolUse: [RECORDING, onToolResult],
    PostToolUseFailure: [RECORDING, onToolResult],
    PostToolBatch: [HOLDING, onBatch],
    SubagentStop: [HOLDING, onSubagentStop],
    Stop: [RECORDING, onStop],
    StopFailure: [RECORDING, onFailure],
    SessionEnd: [LEAVING, onSessionEnd],
  },
  hear,
  modeOf: () => (process.env.CLAUDE_CODE_ENTRYPOINT === 'cli' ? 'interactive' : 'headless'),
  hasBegun,
};
