import { type AgentRef, isSameAgent } from '../../domain/agent';
import { findAgent } from '../agents/fleet';
import { Slice, type Ui } from '../ui';

/** The agents that the user has marked, to land or to compare together, in the order of marking. */
export const marking = new Slice<{ agents: readonly AgentRef[] }>({ agents: [] });

export function markedAgents(ui: Ui): AgentRef[] {
  return marking.of(ui).agents.filter((agent) => findAgent(ui, agent));
}

/** Whether one action can work on them all. If not, it says so. */
export function areTogether(ui: Ui, first: AgentRef, others: readonly AgentRef[]): boolean {
  const isOne = others.every(({ workspace }) => workspace === first.workspace);
  if (!isOne) ui.say('✗ These agents are of different projects.', 'bad');
  return isOne;
}

/** Its place in the order, as in "[2]". */
export function markOf(ui: Ui, agent: AgentRef): string {
  const at = markedAgents(ui).findIndex((marked) => isSameAgent(marked, agent));
  return at < 0 ? '' : `[${at + 1}]`;
}
