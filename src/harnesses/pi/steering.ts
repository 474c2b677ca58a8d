import * as v from 'valibot';
import { stateWatcher } from '../../core/fleet/state';
import { currentHold } from '../../core/record/gate';
import { hasMessage, hasUrgentMessage, takeMessage } from '../../core/record/inbox';
import { type Recording, recordSafely } from '../../core/record/recording';
import { orLog } from '../../data/os/debug-log';
import type { AgentPaths } from '../../data/store/paths';
import { readTranscript } from '../../data/store/transcripts';
import { type AgentState, isFree, isStill } from '../../domain/agent-state';
import { parseJson } from '../../domain/events';
import type { Prompt } from '../../domain/prompt';
import { listen, type Pi, type PiContext } from './api';
import { handOver } from './handing';
import { type Link, placeOf } from './link';
import { EntrySchema } from './messages';

const TICK_MS = 100;

function followRewind(pi: Pi, link: Link, context: PiContext, recording: Recording): void {
  const { agent, state } = recording;
  const { sessionManager } = context;
  const leaf = state.conversation && parseJson(readTranscript(agent, state.conversation).at(-1) ?? '');
  if (v.is(EntrySchema, leaf)) sessionManager.branch(leaf.id);
  else sessionManager.resetLeaf();
  // pi saves a move in the tree only with the next entry.
  pi.appendEntry('mission-control', { rolledBackTo: state.head });
  link.rewind = { kept: sessionManager.buildSessionContext().messages, at: Date.now() };
  recording.note({ event: 'rewind_followed', conversation: placeOf(context) ?? null });
  context.ui.notify('Rolled back. The model no longer sees the undone turns above.', 'info');
}

/** Gives the next prompt, if pi is free for one. */
function steer(pi: Pi, link: Link, agent: AgentPaths, context: PiContext, state: AgentState): Prompt | undefined {
  const isInTurn = state.turn.stage === 'open';
  const isAtRest = context.isIdle() && !isInTurn;
  if (currentHold(agent, state) === 'rewind') {
    // A pi of ours is ended and launched again instead.
    if (state.launch.ours || isStill(state)) return undefined;
    if (isAtRest) recordSafely(agent, (recording) => recording.note({ event: 'came_to_rest' }));
    else context.abort();
  } else if (isInTurn && state.inbox.queued && !state.launch.oneShot && hasUrgentMessage(agent, 'interrupt')) {
    context.abort();
  } else if (isAtRest && state.rewound) {
    recordSafely(agent, (recording) => followRewind(pi, link, context, recording));
  } else if (isAtRest && isFree(state) && !state.launch.oneShot && hasMessage(agent)) {
    return recordSafely(agent, takeMessage);
  }
  return undefined;
}

/** Obeys what actions ask of this pi: it takes messages, comes to rest and follows a rollback. It also keeps the footer true. */
export function obeyActions(pi: Pi, link: Link, showFooter: (context: PiContext, state: AgentState) => void): void {
  let timer: NodeJS.Timeout | undefined;
  let tick = (): void => undefined;
  listen(pi, 'session_start', (_, context) => {
    const { agent } = link;
    if (!agent) return;
    const currentState = stateWatcher(agent);
    // It fails if the record is unreadable, or pi is shutting down. Neither may disturb the agent.
    tick = (): void =>
      orLog('steering pi', () => {
        const state = currentState();
        const prompt = steer(pi, link, agent, context, state);
        if (prompt) void handOver(pi, link, context, prompt).then(() => tick());
        showFooter(context, state);
      });
    clearInterval(timer);
    timer = setInterval(tick, TICK_MS).unref();
  });
  // A prompt that is typed straight after a rollback must not overtake it.
  listen(pi, 'input', () => tick());
  listen(pi, 'session_shutdown', () => {
    clearInterval(timer);
    tick = (): void => undefined;
  });
}
