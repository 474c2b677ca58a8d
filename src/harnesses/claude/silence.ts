import { join } from 'node:path';
import { type Memory, memoryOf } from '../../core/harness/hooks/memory';
import { halt } from '../../core/record/gate';
import { type Recording, recordSafely, specOf } from '../../core/record/recording';
import { noteUsage } from '../../core/record/spending';
import { noteUnobserved } from '../../core/record/turns';
import { listFolder, readEnd, sizeOf } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { totalTokens } from '../../domain/events';
import { folders } from './folders';
import { presenceUnder } from './presence';
import { whyHooksAreOff } from './settings';
import { answeredCalls, type MessageLine, messagesIn, repliesIn } from './transcript';

/**
 * Claude Code says nothing when it runs no hooks, and not every cause shows in a file that we can read. So we also look
 * for work that a hook should have told of. One that sits at a dialog has done none.
 */

const HOOKS_OFF = 'its hooks are turned off';
const UNSEEN_CAUSE = 'something that we cannot see, such as a wrapper around claude or a policy';
/** Our first hook starts with its input box, and has this long to arrive. */
const FIRST_HOOK_MS = 20_000;
const TAIL_BYTES = 262_144;

function messagesSince(time: number, file: string): MessageLine[] {
  return messagesIn(readEnd(file, TAIL_BYTES).split('\n')).filter(({ timestamp = '' }) => Date.parse(timestamp) > time);
}

function paidReplies(messages: MessageLine[]): ReturnType<typeof repliesIn> {
  return repliesIn(messages).filter(({ tokens }) => totalTokens(tokens));
}

/** The replies that it got before any hook came. undefined for as long as the first hook may still come. */
function repliesBeforeAnyHook(state: AgentState): ReturnType<typeof repliesIn> | undefined {
  const presence = presenceUnder(state);
  if (!presence?.sessionId || !presence.startedAt) return undefined;
  const projects = join(folders().home, 'projects');
  const file = listFolder(projects)
    .map((project) => join(projects, project, `${presence.sessionId}.jsonl`))
    .find(sizeOf);
  const replies = file ? paidReplies(messagesSince(presence.startedAt, file)) : [];
  const isOverdue = presence.status === 'idle' && Date.now() - presence.statusUpdatedAt > FIRST_HOOK_MS;
  return replies.length || isOverdue ? replies : undefined;
}

/** A hook of ours begins a turn between a tool's result and the next request. One miss may be a retry, but not two. */
function hasSkippedHooks({ transcript, turnAt, since, read }: Readonly<Memory>): boolean {
  if (!transcript || sizeOf(transcript) <= (read[transcript]?.offset ?? 0)) return false;
  const messages = messagesSince(Math.max(turnAt, since), transcript);
  return answeredCalls(messages).length >= 2 && paidReplies(messages).length >= 3;
}

function whySilent(agent: AgentPaths, state: AgentState): string | null {
  if (!state.process || state.hold) return null;
  const cause = state.process.claimed
    ? (whyHooksAreOff(specOf(agent)) ?? (hasSkippedHooks(memoryOf(state)) && UNSEEN_CAUSE))
    : repliesBeforeAnyHook(state) && UNSEEN_CAUSE;
  return cause ? `${HOOKS_OFF} by ${cause}` : null;
}

function noteSilence(recording: Recording): void {
  const { agent, spec, state } = recording;
  const why = whySilent(agent, state);
  if (state.hold) return;
  noteUnobserved(recording, why);
  const hasLimit = Object.values(spec.limits).some((limit) => limit !== undefined);
  if (!why || !(state.launch.ours || hasLimit)) return;
  if (!state.process?.claimed) for (const reply of repliesBeforeAnyHook(state) ?? []) noteUsage(recording, reply);
  halt(recording, 'unobserved', `${why}, so it can be neither recorded nor limited`);
}

/** Claude Code reloads its settings as it runs, so its hooks can go off at any time. */
export function watchHooks(agent: AgentPaths, state: AgentState): void {
  const noted = state.unobserved?.startsWith(HOOKS_OFF) ? state.unobserved : null;
  if (!state.hold && whySilent(agent, state) !== noted) recordSafely(agent, noteSilence);
}
