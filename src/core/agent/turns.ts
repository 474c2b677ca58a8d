import type { AgentState } from '../../domain/agent-state';
import type { Conversation } from '../../domain/checkpoint';
import { costOf, priceFor } from '../../domain/config';
import { abridge, type Tokens, totalTokens } from '../../domain/events';
import { announce, listAs } from './announce';
import { describeChanges } from './changes';
import { type CheckpointRequest, tryCheckpoint } from './checkpoint';
import type { Recording } from './recording';

type OpenTurn = NonNullable<AgentState['open']>;
/** Fields that go into the audit line as they are. */
type Extra = Record<string, unknown>;

export interface Usage {
  tokens?: Tokens;
  cost?: number;
  model?: string;
}

export interface TurnEnd extends Usage {
  reply?: string;
  /** The model's request failed. */
  error?: string;
  toolResultCount?: number;
  conversation?: Conversation;
}

interface ToolCall {
  tool: string;
  toolCallId?: string;
  input?: unknown;
}

interface ToolResult {
  tool?: string;
  toolCallId?: string;
  error: boolean;
  /** The error's text. */
  message?: string;
}

/** Harnesses go from one turn to the next at once. After a longer gap, others may have edited a shared target. */
const SEAMLESS_MS = 250;
const MOST_TEXT = 4000;

/** A message that we delivered is already noted, with its exact text and its cause. */
export function notePrompt({ state }: Recording, text: string): void {
  state.prompt ??= { text };
}

/** A checkpoint outside the rhythm of turns, with its audit line. Returns its commit. */
export function checkpointNow(recording: Recording, request: CheckpointRequest, message: string): string | undefined {
  const { base, open } = recording.state;
  const checkpoint = tryCheckpoint(recording, request);
  if (!checkpoint?.commit) return undefined;
  const changes = open ? describeChanges(recording, base, checkpoint) : { commit: checkpoint.commit };
  recording.log('checkpoint', { message, ...changes });
  return checkpoint.commit;
}

/** Closes a turn that will never end, and saves what it left. */
export function cutShort(recording: Recording): void {
  const { state } = recording;
  if (!state.open) return;
  checkpointNow(
    recording,
    { kind: 'stop', subject: `stop] turn ${state.open.turn} was cut short` },
    'cut short, and saved',
  );
  state.open = null;
  state.betweenPrompts = true;
}

function openTurn(recording: Recording, extra?: Extra): OpenTurn {
  const { state, isOff } = recording;
  const { prompt } = state;
  const open = { turn: state.nextTurn++, tools: 0, results: 0, logged: !isOff };
  Object.assign(state, { open, prompt: null, betweenPrompts: false, waiting: false });
  if (!isOff) state.head = open.turn;
  // A request that fails and is retried is one failure to tell of.
  if (state.told !== 'error' || prompt) state.told = null;
  state.spent.turns++;
  recording.log('turn_start', { prompt: prompt?.text, cause: prompt?.cause, ...extra });
  listAs(recording, 'running');
  return open;
}

export function startTurn(recording: Recording, extra?: Extra): void {
  const { state, spec } = recording;
  cutShort(recording);
  if (state.betweenPrompts || state.prompt) tryCheckpoint(recording, { kind: 'prompt' });
  else if (spec.targets.some(({ owned }) => !owned) && Date.now() - state.checkpointAt > SEAMLESS_MS) {
    tryCheckpoint(recording, { kind: 'prompt', author: 'between' });
  }
  openTurn(recording, extra);
}

/** A turn whose start was not reported may have changed files already, so it gets no snapshot before it. */
function currentTurn(recording: Recording): OpenTurn {
  return recording.state.open ?? openTurn(recording);
}

export function toolCall(recording: Recording, { tool, toolCallId, input }: ToolCall, extra?: Extra): void {
  const { state } = recording;
  currentTurn(recording).tools++;
  state.stats.toolCalls++;
  state.lastTool = tool;
  recording.log('tool_call', { tool, toolCallId, input: abridge(input), ...extra });
}

export function toolResult(
  recording: Recording,
  { tool, toolCallId, error, message }: ToolResult,
  extra?: Extra,
): void {
  const { state } = recording;
  if (state.open) state.open.results++;
  if (error) state.errors++;
  recording.log('tool_result', {
    tool,
    toolCallId,
    error,
    message: error ? message?.slice(-MOST_TEXT) : undefined,
    ...extra,
  });
}

function spend(recording: Recording, { tokens, cost: reported, model }: Usage): Usage {
  const { spec, state } = recording;
  const price = tokens && reported === undefined && priceFor(recording.config, spec.harness, model ?? spec.model);
  const cost = price ? costOf(tokens, price) : reported;
  state.spent.cost += cost ?? 0;
  state.spent.unpriced = cost === undefined && totalTokens(tokens) > 0;
  return { tokens, cost, model };
}

/** Spending that belongs to no turn, or that became known after it. */
export function noteUsage(recording: Recording, usage: Usage): void {
  recording.log('usage', { ...spend(recording, usage) });
}

export function endTurn(recording: Recording, end: TurnEnd, extra?: Extra): void {
  const { state, spec } = recording;
  const open = currentTurn(recording);
  const { base } = state;
  const count = end.toolResultCount ?? Math.max(open.results, open.tools);
  state.stats.turns++;
  state.conversation = end.conversation ?? state.conversation;
  const branch = spec.targetBranch ? ` [target: ${spec.targetBranch}]` : '';
  const checkpoint = tryCheckpoint(recording, {
    kind: 'turn',
    subject: `turn-${open.turn}] ${count || 'no'} tools${branch}`,
  });
  recording.log('turn_end', {
    toolResultCount: count,
    ...(checkpoint && describeChanges(recording, base, checkpoint)),
    ...spend(recording, end),
    reply: end.reply?.slice(0, MOST_TEXT) || undefined,
    error: end.error?.slice(0, MOST_TEXT),
    ...extra,
  });
  Object.assign(state, { open: null, waiting: false });
  if (!end.error) state.told = null;
}

/** The agent has finished with its prompt. */
export function endRun(recording: Recording, end: { error?: string; messageCount?: number }, extra?: Extra): void {
  const { state } = recording;
  const { error, messageCount = 0 } = end;
  cutShort(recording);
  Object.assign(state, { betweenPrompts: true, waiting: false });
  recording.log('agent_end', { messageCount, stats: state.stats, error: error?.slice(0, MOST_TEXT), ...extra });
  listAs(recording, error ? 'error' : 'done');
  if (!state.intent && !(state.supervisor && state.oneShot)) announce(recording, error ? 'error' : 'done', error);
}

/** The agent needs a person. */
export function askPerson(recording: Recording, question: string): void {
  recording.state.waiting = true;
  recording.log('waiting', { message: question.slice(0, MOST_TEXT) });
  announce(recording, 'waiting', question);
}

export function noteAnswer(recording: Recording): void {
  if (!recording.state.waiting) return;
  Object.assign(recording.state, { waiting: false, told: null });
  recording.log('answered');
}
