import { type StateDraft, waitsForText } from './agent-state';
import type { AgentEvent } from './events';
import { reduce } from './reducer';
import { isNews, type ListedStatus, listedStatus, recordedStatus, type Status } from './status';

export type Effect =
  /** Write the status to the manifest and to state.json. */
  | { effect: 'list'; status: ListedStatus }
  /** Run the user's notify command. */
  | { effect: 'notify'; status: Status; detail: string };

/** Only these run the notify command. What a user's own command changes is no news to that user. */
const NOTIFYING = new Set<AgentEvent['event']>(['waiting', 'agent_end', 'exited', 'session_shutdown']);

/** Reduces an event as it happens, and gives what must then be done outside. */
export function reduceLive(state: StateDraft, event: AgentEvent): Effect[] {
  const before = recordedStatus(state);
  reduce(state, event);
  const { report } = state;
  const [now, listed] = [recordedStatus(state), listedStatus(state)];
  const effects: Effect[] = listed === report.listed ? [] : [{ effect: 'list', status: listed }];
  report.listed = listed;
  const status = now === 'idle' ? 'done' : now;
  if (!NOTIFYING.has(event.event) || state.hold || !isNews(before, now) || status === report.told) return effects;
  report.told = status;
  return [
    ...effects,
    {
      effect: 'notify',
      status,
      detail: (now === 'error' ? state.failure : state.phase.reason) ?? waitsForText(state) ?? '',
    },
  ];
}
