import { orLog } from '../../data/os/debug-log';
import { startJob } from '../../data/os/jobs';
import { refOf } from '../../data/os/processes';
import { updateAgentChecks } from '../../data/store/checks';
import { withTrusted } from '../../data/store/project';
import { EXTERNAL_HARNESS } from '../../domain/agent';
import { commandsOf } from '../../domain/check';
import { type Conversation, checkpointId } from '../../domain/checkpoint';
import { abridge } from '../../domain/events';
import { REPLY_EXCERPT } from '../../domain/summary';
import type { Usage } from '../../domain/usage';
import { describeChanges } from './changes';
import { type CheckpointRequest, tryCheckpoint } from './checkpoint';
import { clearInbox } from './inbox';
import { announce, forgetQuestions } from './questions';
import type { Recording } from './recording';
import { countUnendedReply, priced } from './spending';
import { removeSpentImages } from './spent-images';

/** Fields that go into the audit line as they are. */
type Extra = Record<string, unknown>;

export interface TurnEnd extends Usage {
  reply?: string;
  /** The model's request failed. */
  error?: string;
  toolResultCount?: number;
  conversation?: Conversation;
  stopHooksAt?: number;
}

interface ToolCall {
  tool: string;
  toolCallId?: string;
  input?: unknown;
  /** The folder that its harness is in, which a shell's `cd` can have moved. */
  cwd?: string;
}

interface ToolResult {
  tool?: string;
  toolCallId?: string;
  error: boolean;
  /** The error's text. */
  message?: string;
  /** Its command is still running, as after Claude Code's time limit. */
  goesOn?: boolean;
}

/** Harnesses go from one turn to the next at once. After a longer gap, others may have edited a shared target. */
const SEAMLESS_MS = 250;
export const MOST_TEXT = 4000;

/** Sets the prompt of the next turn, unless it has one: a message that we delivered has its exact text and its cause. */
export function notePrompt(recording: Recording, text: string, cause?: string): void {
  if (!recording.state.inbox.prompt) recording.note({ event: 'prompt_handed', prompt: { text, cause } });
}

/** A checkpoint outside the rhythm of turns, with its audit line. Returns its commit. */
export function checkpointNow(recording: Recording, request: CheckpointRequest, message: string): string | undefined {
  const { turn, checkpoints } = recording.state;
  const { base } = checkpoints;
  const checkpoint = tryCheckpoint(recording, request);
  if (!checkpoint?.commit) return undefined;
  const changes = turn.stage === 'open' ? describeChanges(recording, base, checkpoint) : { commit: checkpoint.commit };
  recording.emit({ event: 'checkpoint', message, checkpoint: checkpointId(checkpoint), ...changes });
  return checkpoint.commit;
}

/** Closes a turn that will never end, and saves what it left. */
export function cutShort(recording: Recording): void {
  const { state } = recording;
  countUnendedReply(recording);
  if (state.turn.stage !== 'open') return;
  forgetQuestions(recording);
  checkpointNow(
    recording,
    { kind: 'stop', subject: `stop] turn ${state.nextTurn - 1} was cut short` },
    'cut short, and saved',
  );
  recording.note({ event: 'cut_short' });
}

function openTurn(recording: Recording, extra?: Extra): void {
  const { inbox, nextTurn: turn } = recording.state;
  const { text, cause, isCommand, images } = inbox.prompt ?? {};
  recording.emit(
    { event: 'turn_start', turn, prompt: text, cause, isCommand, images, mode: recording.spec.mode },
    extra,
  );
}

export function startTurn(recording: Recording, extra?: Extra): void {
  const { state, spec } = recording;
  cutShort(recording);
  if (state.turn.stage === 'rest' || state.inbox.prompt) tryCheckpoint(recording, { kind: 'prompt' });
  else if (spec.targets.some(({ owned }) => !owned) && Date.now() - state.checkpoints.lastAt > SEAMLESS_MS) {
    tryCheckpoint(recording, { kind: 'prompt', author: 'between' });
  }
  openTurn(recording, extra);
}

/** A turn whose start was not reported may have changed files already, so it gets no snapshot before it. */
function ensureOpenTurn(recording: Recording): void {
  if (recording.state.turn.stage !== 'open') openTurn(recording);
}

export function toolCall(recording: Recording, { tool, toolCallId, input, cwd }: ToolCall, extra?: Extra): void {
  const { cwd: usual, targets, harness } = recording.spec;
  // An agent in a shared folder may be started in another part of it next time, and its paths count from there.
  const mayMove = harness !== EXTERNAL_HARNESS && targets.some(({ owned }) => !owned);
  const folder = mayMove || (cwd && cwd !== usual) ? (cwd ?? usual) : undefined;
  ensureOpenTurn(recording);
  recording.emit({ event: 'tool_call', tool, toolCallId, input: abridge(input), cwd: folder }, extra);
}

export function toolResult(recording: Recording, result: ToolResult, extra?: Extra): void {
  const { tool, toolCallId, error, goesOn } = result;
  const message = error ? result.message?.slice(-MOST_TEXT) : undefined;
  recording.emit({ event: 'tool_result', tool, toolCallId, error, message, goesOn }, extra);
}

export function endTurn(recording: Recording, end: TurnEnd, extra?: Extra): void {
  const { state, spec } = recording;
  ensureOpenTurn(recording);
  const { results = 0, tools = 0 } = state.turn.stage === 'open' ? state.turn : {};
  const { base } = state.checkpoints;
  const toolResultCount = end.toolResultCount ?? Math.max(results, tools);
  if (end.conversation) recording.note({ event: 'conversation_moved', conversation: end.conversation });
  const branch = spec.targetBranch ? ` [target: ${spec.targetBranch}]` : '';
  const subject = `turn-${state.nextTurn - 1}] ${toolResultCount || 'no'} tools${branch}`;
  const checkpoint = tryCheckpoint(recording, { kind: 'turn', subject, stopHooksAt: end.stopHooksAt });
  const changes = checkpoint && describeChanges(recording, base, checkpoint);
  const usage = end.tokens || end.cost !== undefined ? end : (state.spent.reply ?? end);
  const texts = {
    reply: end.reply?.slice(0, MOST_TEXT) || undefined,
    replyEnd: end.reply && end.reply.length > MOST_TEXT ? end.reply.slice(-REPLY_EXCERPT) : undefined,
    error: end.error?.slice(0, MOST_TEXT),
  };
  recording.emit({ event: 'turn_end', toolResultCount, ...changes, ...priced(recording, usage), ...texts }, extra);
}

/** An agent that ends prompts faster than its checks run loses the oldest that wait. */
const MOST_CHECKS = 4;

/** At the end of a prompt, starts a process that checks the agent's work, if the user has turned that on. */
function startAutoCheck({ agent, spec, state, config, isOff }: Recording): void {
  // A run checks the agents that it manages.
  if (!config.checks.auto || spec.run || isOff) return;
  if (!commandsOf(withTrusted(config, spec.targets[0]?.project).checks).length) return;
  const id = crypto.randomUUID();
  orLog('starting a check', () => {
    updateAgentChecks(agent, ({ running }) => {
      // With a tag of its own, it outlives a stop or a rollback of the agent.
      const child = startJob('auto-check', [agent.root, agent.name, id], { tag: id });
      for (const run of running.slice(1, 2 - MOST_CHECKS)) run.isCancelled = true;
      if (child.pid) running.push({ id, process: refOf(child.pid), turn: state.head, isCancelled: false });
    });
  });
}

interface RunEnd {
  error?: string;
  messageCount?: number;
  /** Its user interrupted it, at its own terminal. */
  interrupted?: boolean;
}

/** The agent has finished with its prompt. */
export function endRun(recording: Recording, { error, messageCount = 0, interrupted }: RunEnd, extra?: Extra): void {
  cutShort(recording);
  forgetQuestions(recording);
  // An older supervisor would run the next message without the conversation.
  if (recording.older.length) clearInbox(recording);
  // A script that sees `done` in the manifest goes on to read the log.
  orLog("logging a prompt's last turn", () => recording.flush());
  const fields = { messageCount, error: error?.slice(0, MOST_TEXT), interrupted: interrupted || undefined };
  recording.emit({ event: 'agent_end', ...fields }, { stats: recording.state.stats, ...extra });
  if (recording.isOff) orLog('deleting unrecorded images', () => removeSpentImages(recording.agent, recording.state));
  announce(recording);
  startAutoCheck(recording);
}

/** The agent needs a person. */
export function askPerson(recording: Recording, question: string): void {
  recording.emit({ event: 'waiting', message: question.slice(0, MOST_TEXT) });
}

/** It waits for nobody any more, whatever it had asked. */
export function noteAnswer(recording: Recording): void {
  forgetQuestions(recording);
  if (recording.state.phase.name === 'waiting') recording.emit({ event: 'answered' });
}

/** Notes what will set it going again with no message, such as a command in the background. */
export function noteWaitsFor(recording: Recording, tasks: readonly string[]): void {
  if (tasks.join('\n') !== recording.state.waitsFor.join('\n')) recording.emit({ event: 'waits_for', tasks });
}

/** Says on the agent's card that some of its work is not being recorded, or with null that this is over. */
export function noteUnobserved(recording: Recording, why: string | null): void {
  if (recording.state.unobserved !== why) recording.emit({ event: 'unobserved', message: why ?? undefined });
}
