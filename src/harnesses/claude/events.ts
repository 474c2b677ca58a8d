import { takeNotes } from '../../core/agent/inbox';
import type { Recording } from '../../core/agent/recording';
import { notePrompt } from '../../core/agent/turns';
import { readableError } from '../../core/runtime/api-error';
import { HOLDING, type Hook, type HookAdapter, LEAVING, RECORDING } from '../../core/runtime/hooks/adapter';
import { editMemory, memoryOf } from '../../core/runtime/hooks/memory';
import { closeSession, followFork } from '../../core/runtime/hooks/session';
import {
  askAbout,
  beginTurn,
  finishRun,
  finishTurn,
  noteCall,
  noteResult,
  passAsSubagent,
} from '../../core/runtime/hooks/steps';
import { countSubagent, endsWithAnswer, readTurn, unread } from './reading';
import { hasBegun } from './transcript';

function wasInterrupted({ state }: Recording): boolean {
  const memory = memoryOf(state);
  const blocks = memory.transcript ? unread(memory, memory.transcript).messages.flatMap((m) => m.message.content) : [];
  return blocks.some(({ text }) => text?.startsWith('[Request interrupted by user'));
}

/** Closes a prompt's work that no Stop hook closed. */
export function settle(recording: Recording): void {
  const { lingering } = memoryOf(recording.state);
  if (recording.state.open && !lingering) readTurn(recording);
  finishRun(recording, { byUser: !lingering });
}

async function onPrompt(hook: Hook): Promise<string | undefined> {
  const { prompt = '' } = hook.payload;
  const isMidTurn = hook.record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    if (state.open && memory.lingering) finishTurn(recording);
    else if (state.open && wasInterrupted(recording)) settle(recording);
    if (state.open) memory.interjection = prompt;
    else if (prompt.startsWith('<task-notification>')) notePrompt(recording, prompt, 'background task');
    else notePrompt(recording, prompt);
    return state.open !== null;
  });
  return isMidTurn || (await beginTurn(hook)) ? hook.record(takeNotes) : undefined;
}

async function onToolCall(hook: Hook): Promise<void> {
  const { payload, record } = hook;
  const note = (recording: Recording): void => {
    followFork(recording);
    noteCall(recording, payload);
  };
  const needsTurn = record((recording) => {
    if (memoryOf(recording.state).lingering && !payload.agent_id) finishTurn(recording);
    if (recording.state.open) note(recording);
    return !recording.state.open;
  });
  // Another Stop hook can set the model going again with no prompt.
  if (needsTurn && (await beginTurn(hook))) record(note);
}

function onToolResult({ payload, record }: Hook): void {
  const failure = payload.hook_event_name === 'PostToolUse' ? undefined : (payload.error ?? 'failed');
  record((recording) => noteResult(recording, payload, failure));
}

async function onBatch(hook: Hook): Promise<void> {
  const { tool_calls: calls, agent_id: subagent } = hook.payload;
  hook.record((recording) => {
    // A call that was denied or malformed has had no hook of its own for this.
    for (const call of calls) {
      if (subagent && !memoryOf(recording.state).calls[call.tool_use_id ?? '']) continue;
      noteCall(recording, call);
      noteResult(recording, call, typeof call.tool_response === 'string' ? call.tool_response : 'it did not run');
    }
    if (subagent) return countSubagent(recording, subagent);
    readTurn(
      recording,
      calls.flatMap(({ tool_use_id: id }) => id ?? []),
    );
    finishTurn(recording);
  });
  await (subagent ? passAsSubagent(hook) : beginTurn(hook));
}

function onStop({ payload, record }: Hook): void {
  record((recording) => {
    const { state } = recording;
    const memory = editMemory(recording);
    if (state.open && memory.lingering) finishTurn(recording);
    readTurn(recording, payload.last_assistant_message ? endsWithAnswer : undefined);
    memory.end.reply = payload.last_assistant_message?.slice(0, 4000);
    memory.lingering = state.open !== null && payload.background_tasks.some(({ type }) => type === 'subagent');
    if (memory.lingering) return;
    finishTurn(recording);
    finishRun(recording);
  });
}

function fail(recording: Recording, error = 'the request failed'): void {
  readTurn(recording);
  Object.assign(editMemory(recording).end, { error: readableError(error), reply: undefined });
  finishRun(recording);
}

function onFailure({ payload, record }: Hook): void {
  if (payload.agent_id) return;
  record(
    (recording) => recording.state.betweenPrompts || fail(recording, payload.last_assistant_message ?? payload.error),
  );
}

/** Claude Code does not wait for StopFailure, so a headless one can be gone before that hook has run. */
export function noteUnseenFailure(recording: Recording): void {
  const { state } = recording;
  const memory = editMemory(recording);
  const last = state.open && memory.transcript ? unread(memory, memory.transcript).messages.at(-1) : undefined;
  if (last?.isApiErrorMessage) fail(recording, last.message.content[0]?.text);
}

function onSubagentStop({ payload: { agent_id: id }, record }: Hook): void {
  if (id) record((recording) => countSubagent(recording, id, endsWithAnswer));
}

function onSessionEnd(hook: Hook): void {
  closeSession(hook, (recording) => (memoryOf(recording.state).lingering ? settle : noteUnseenFailure)(recording));
}

export const CLAUDE_HOOKS: HookAdapter = {
  name: 'claude',
  events: {
    SessionStart: [RECORDING, () => undefined],
    UserPromptSubmit: [HOLDING, onPrompt],
    PreToolUse: [HOLDING, onToolCall],
    PermissionRequest: [RECORDING, askAbout],
    PostToolUse: [RECORDING, onToolResult],
    PostToolUseFailure: [RECORDING, onToolResult],
    PostToolBatch: [HOLDING, onBatch],
    SubagentStop: [RECORDING, onSubagentStop],
    Stop: [RECORDING, onStop],
    StopFailure: [RECORDING, onFailure],
    SessionEnd: [LEAVING, onSessionEnd],
  },
  modeOf: () => (process.env.CLAUDE_CODE_ENTRYPOINT === 'cli' ? 'interactive' : 'headless'),
  hasBegun,
};
