import type { Payload } from '../../core/harness/hooks/adapter';
import type { AgentState } from '../../domain/agent-state';
import { oneLine } from '../../domain/text';
import { presenceOf } from './presence';

/** What goes on after Claude Code's reply, and sets it going again. */

const WAKE_UP = 'a wake-up that it has scheduled';

/** These call the model, so it is still at work. */
export function hasSubagents({ background_tasks: tasks }: Payload): boolean {
  return tasks.some(({ type }) => type === 'subagent' || type === 'workflow');
}

/** With these it is idle and takes messages, since a command such as a server may never end. */
export function awaitedIn({ background_tasks: tasks, session_crons: wakeUps }: Payload): string[] {
  const commands = tasks
    .filter(({ type }) => type === 'shell' || type === 'monitor')
    .map(({ command, description }) => oneLine(command ?? description ?? 'a command', 200));
  return wakeUps.length ? [...commands, WAKE_UP] : commands;
}

/** No hook tells of a command that the user has ended in the pane. */
export function stillAwaited(state: AgentState): readonly string[] {
  const hasNoCommand = state.waitsFor.length && state.turn.stage === 'rest' && presenceOf(state)?.status === 'idle';
  return hasNoCommand ? state.waitsFor.filter((what) => what === WAKE_UP) : state.waitsFor;
}
