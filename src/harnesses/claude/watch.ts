import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { ask } from '../../core/harness/hooks/steps';
import { closeQuestions, openQuestions } from '../../core/record/questions';
import { type Recording, recordSafely } from '../../core/record/recording';
import { noteAnswer, noteWaitsFor } from '../../core/record/turns';
import { visibleQuestion } from '../../core/runtime/supervisor/output';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { stillAwaited } from './background';
import { followCompaction, hasNewSummary } from './compaction';
import { settle, settleLastPrompt } from './events';
import { isAtRest, presenceOf } from './presence';
import { countSideCalls, countTheRest, hasNewSideCalls } from './reading';
import { watchHooks } from './silence';

/** A hook that is on its way says more than the status does, so it gets this long to arrive. */
const GRACE_MS = 1000;

/** No dialog is open any more. What a subagent asks without one stays. */
function closeDialogs(recording: Recording): void {
  editMemory(recording).asked = undefined;
  closeQuestions(recording, ({ holdsDialog }) => !holdsDialog);
  if (!openQuestions(recording.agent).length) noteAnswer(recording);
}

function correctionFor(state: AgentState): ((recording: Recording) => void) | undefined {
  // Until its first hook, the turn is that of an earlier process.
  if (!state.process?.claimed) return undefined;
  const presence = !state.launch.oneShot && !state.hold && state.turn.stage !== 'rest' && presenceOf(state);
  if (!presence) return undefined;
  const { turnAt, asked, answeredAt = Number.POSITIVE_INFINITY } = memoryOf(state);
  const { status, statusUpdatedAt: at, waitingFor = 'a dialog' } = presence;
  const isSettled = at > turnAt && Date.now() - at > GRACE_MS;
  if (isAtRest(presence)) return isSettled || at >= answeredAt ? settle : undefined;
  // A subagent's dialog may be older than its parent's turn.
  if (status === 'waiting')
    return state.phase.name !== 'waiting' && Date.now() - Math.max(at, turnAt, asked?.at ?? 0) > GRACE_MS
      ? (recording) => ask(recording, visibleQuestion(recording.agent, state) || waitingFor)
      : undefined;
  const isAnswered = state.phase.name === 'waiting' && asked && (at > asked.at || Date.now() - asked.at > 2 * GRACE_MS);
  return isAnswered ? closeDialogs : undefined;
}

/** No hook fires for Esc, for the answer to a dialog, for some dialogs, or once the user's Stop hooks have all agreed. */
export function watch(agent: AgentPaths, state: AgentState): void {
  if (correctionFor(state)) recordSafely(agent, (recording) => correctionFor(recording.state)?.(recording));
  if (hasNewSideCalls(memoryOf(state))) recordSafely(agent, countSideCalls);
  if (hasNewSummary(memoryOf(state))) recordSafely(agent, followCompaction);
  if (stillAwaited(state).length < state.waitsFor.length)
    recordSafely(agent, (recording) => noteWaitsFor(recording, stillAwaited(recording.state)));
  watchHooks(agent, state);
}

export function afterExit(recording: Recording): void {
  if (!recording.state.hold) settleLastPrompt(recording);
  followCompaction(recording);
  countTheRest(recording);
}
