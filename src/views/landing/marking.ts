import { agentKey } from '../agents/agent-key';
import type { Binding } from '../keys';
import { Slice, type Ui } from '../ui';

/** The agents that the user has marked, to land or to compare together, in the order of marking. */
export const marking = new Slice<{ names: readonly string[] }>({ names: [] });

export function markedAgents(ui: Ui): string[] {
  return marking.of(ui).names.filter((name) => ui.state.data.agents.some((agent) => agent.name === name));
}

/** Its place in the order, as in "[2]". */
export function markOf(ui: Ui, name: string): string {
  const at = markedAgents(ui).indexOf(name);
  return at < 0 ? '' : `[${at + 1}]`;
}

export const MARK: Binding = agentKey({
  keys: [' '],
  help: 'Mark the agent, to land or compare several; or take its mark away',
  action: 'status',
  reads: true,
  run(ui, { name }): void {
    const names = markedAgents(ui);
    marking.set(ui, { names: names.includes(name) ? names.filter((other) => other !== name) : [...names, name] });
  },
});
