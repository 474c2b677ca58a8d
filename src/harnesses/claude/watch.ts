import { join } from 'node:path';
import * as v from 'valibot';
import { type Recording, recordSafely } from '../../core/agent/recording';
import { noteAnswer, noteUsage } from '../../core/agent/turns';
import { editMemory, memoryOf } from '../../core/runtime/hooks/memory';
import { sizeOf } from '../../core/runtime/hooks/session';
import { ask } from '../../core/runtime/hooks/steps';
import { readText } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { parseJson } from '../../domain/events';
import { noteUnseenFailure, settle } from './events';
import { folders } from './folders';
import { costUpTo } from './transcript';

const PresenceSchema = v.object({
  status: v.string(),
  statusUpdatedAt: v.number(),
  waitingFor: v.optional(v.string()),
});
type Presence = v.InferOutput<typeof PresenceSchema>;

/** A hook that is on its way says more than the status does, so it gets this long to arrive. */
const GRACE_MS = 1000;

/** What a running Claude Code says of itself. */
export function presenceOf({ process }: AgentState): Presence | undefined {
  const value = process && parseJson(readText(join(folders().home, `sessions/${process.pid}.json`)) ?? '');
  return v.is(PresenceSchema, value) ? value : undefined;
}

/** `shell` is at rest too, with a command running in the background. */
export function isAtRest({ status }: Presence): boolean {
  return status === 'idle' || status === 'shell';
}

function correctionFor(state: AgentState): ((recording: Recording) => void) | undefined {
  const presence = !state.oneShot && !state.intent && !state.betweenPrompts && presenceOf(state);
  if (!presence) return undefined;
  const { turnAt, asked } = memoryOf(state);
  const { status, statusUpdatedAt: at, waitingFor = 'a dialog' } = presence;
  const isSettled = at > turnAt && Date.now() - at > GRACE_MS;
  if (isAtRest(presence)) return isSettled ? settle : undefined;
  if (status === 'waiting') return isSettled && !state.waiting ? (recording) => ask(recording, waitingFor) : undefined;
  const isAnswered = state.waiting && asked && (at > asked.at || Date.now() - asked.at > 2 * GRACE_MS);
  return isAnswered ? noteAnswer : undefined;
}

/** No hook fires for Esc, for the answer to a dialog, or for some of the dialogs themselves. */
export function watch(agent: AgentPaths, state: AgentState): void {
  if (correctionFor(state)) recordSafely(agent, (recording) => correctionFor(recording.state)?.(recording));
}

/** Claude Code names a cost only as it leaves. It is taken where the config has no price to count each turn by. */
export function afterExit(recording: Recording): void {
  const { state } = recording;
  if (!state.intent) noteUnseenFailure(recording);
  const memory = editMemory(recording);
  const { transcript: file, inherited, spentBefore } = memory;
  if (!file || state.spent.cost > spentBefore) return;
  memory.inherited = sizeOf(file);
  const cost = costUpTo(file, memory.inherited) - costUpTo(file, inherited);
  if (cost > 0) noteUsage(recording, { cost });
}
