import { memoryOf } from '../../core/harness/hooks/memory';
import { ask } from '../../core/harness/hooks/steps';
import { halt } from '../../core/record/gate';
import { type Recording, recordSafely, specOf } from '../../core/record/recording';
import { noteAnswer, noteUnobserved } from '../../core/record/turns';
import { visibleQuestion } from '../../core/runtime/supervisor/output';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import { settle, settleLastPrompt } from './events';
import { isAtRest, presenceOf } from './presence';
import { countSideCalls, countTheRest, hasNewSideCalls } from './reading';
import { whyHooksAreOff } from './settings';

/** A hook that is on its way says more than the status does, so it gets this long to arrive. */
const GRACE_MS = 1000;
const HOOKS_OFF = 'its hooks are turned off by';

function correctionFor(state: AgentState): ((recording: Recording) => void) | undefined {
  const presence = !state.launch.oneShot && !state.hold && state.turn.stage !== 'rest' && presenceOf(state);
  if (!presence) return undefined;
  const { turnAt, asked, answeredAt = Number.POSITIVE_INFINITY } = memoryOf(state);
  const { status, statusUpdatedAt: at, waitingFor = 'a dialog' } = presence;
  const isSettled = at > turnAt && Date.now() - at > GRACE_MS;
  if (isAtRest(presence)) return isSettled || at >= answeredAt ? settle : undefined;
  if (status === 'waiting')
    return isSettled && state.phase.name !== 'waiting' && Date.now() - (asked?.at ?? 0) > GRACE_MS
      ? (recording) => ask(recording, visibleQuestion(recording.agent, state) || waitingFor)
      : undefined;
  const isAnswered = state.phase.name === 'waiting' && asked && (at > asked.at || Date.now() - asked.at > 2 * GRACE_MS);
  return isAnswered ? noteAnswer : undefined;
}

/** Claude Code reloads its settings as it runs, so its hooks can go off at any time. */
function watchHooks(agent: AgentPaths, state: AgentState): void {
  const cause = state.process?.claimed && !state.hold ? whyHooksAreOff(specOf(agent)) : undefined;
  const why = cause ? `${HOOKS_OFF} ${cause}` : null;
  if (why === state.unobserved || (!why && !state.unobserved?.startsWith(HOOKS_OFF))) return;
  recordSafely(agent, (recording) => {
    noteUnobserved(recording, why);
    const hasLimit = Object.values(recording.spec.limits).some((limit) => limit !== undefined);
    if (why && hasLimit) halt(recording, 'unobserved', `${why}, so its limit cannot be kept`);
  });
}

/** No hook fires for Esc, for the answer to a dialog, for some dialogs, or once the user's Stop hooks have all agreed. */
export function watch(agent: AgentPaths, state: AgentState): void {
  if (correctionFor(state)) recordSafely(agent, (recording) => correctionFor(recording.state)?.(recording));
  if (hasNewSideCalls(memoryOf(state))) recordSafely(agent, countSideCalls);
  watchHooks(agent, state);
}

export function afterExit(recording: Recording): void {
  if (!recording.state.hold) settleLastPrompt(recording);
  countTheRest(recording);
}
