import type { AgentView } from './agent';
import { STATUSES, type Status } from './status';
import { formatSpend } from './text';

export const STATUS_GLYPHS: Record<Status, string> = {
  pending: '◌',
  running: '●',
  waiting: '◆',
  idle: '○',
  paused: '‖',
  done: '✓',
  error: '▲',
  stopped: '■',
  crashed: '✗',
  unknown: '?',
};

export interface Totals {
  cost: number | null;
  tokens: number;
  /** Tokens of the agents that have no price. */
  unpricedTokens: number;
}

export function totalsOf(agents: readonly AgentView[]): Totals {
  const totals: Totals = { cost: null, tokens: 0, unpricedTokens: 0 };
  for (const { cost, tokens } of agents) {
    totals.tokens += tokens;
    if (cost === null) totals.unpricedTokens += tokens;
    else totals.cost = (totals.cost ?? 0) + cost;
  }
  return totals;
}

export function fleetSpend(agents: readonly AgentView[]): string {
  const { cost, unpricedTokens } = totalsOf(agents);
  return [formatSpend(cost, 0), formatSpend(null, unpricedTokens)].filter(Boolean).join(' + ');
}

/** The statuses in use, most urgent first. */
export function statusCounts(agents: readonly AgentView[]): [Status, number][] {
  const counts = new Map<Status, number>();
  for (const { status } of agents) counts.set(status, (counts.get(status) ?? 0) + 1);
  return STATUSES.flatMap((status): [Status, number][] => {
    const count = counts.get(status);
    return count ? [[status, count]] : [];
  });
}

export function fleetLine(agents: readonly AgentView[]): string {
  const counts = statusCounts(agents).map(([status, count]) => `${STATUS_GLYPHS[status]} ${count} ${status}`);
  return [...counts, fleetSpend(agents)].join('  ').trim() || 'no agents';
}
