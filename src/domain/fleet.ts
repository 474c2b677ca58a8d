import type { AgentView } from './agent-view';
import { needsPerson, STATUSES, type Status } from './status';
import { formatSpend } from './text';
import { formatCost, type Spend } from './usage';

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

export const UNREAD_GLYPH = '✉';

/** A question, a failure or an unread reply. */
export function needsUser({ status, unread, failedActions }: AgentView): boolean {
  return needsPerson(status) || unread || failedActions !== undefined;
}

/** A failure says more than its reply does, so it is counted as that. */
export function showsAsUnread({ status, unread }: AgentView): boolean {
  return unread && !needsPerson(status);
}

export function totalsOf(agents: readonly Spend[]): Spend {
  const totals: Spend = { cost: null, tokens: 0, unpricedTokens: 0, costEstimated: false };
  for (const { cost, tokens, unpricedTokens, costEstimated } of agents) {
    if (cost !== null) totals.cost = (totals.cost ?? 0) + cost;
    totals.tokens += tokens;
    totals.unpricedTokens += cost === null ? tokens : unpricedTokens;
    totals.costEstimated ||= costEstimated;
  }
  return totals;
}

/** "$1.20 + 453k tok", where those tokens have no price. */
export function fleetSpend(agents: readonly AgentView[]): string {
  const totals = totalsOf(agents);
  const priced = formatCost({ ...totals, tokens: 0, unpricedTokens: 0 });
  return [priced, formatSpend(null, totals.unpricedTokens)].filter(Boolean).join(' + ');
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
  const unread = agents.filter(showsAsUnread).length;
  return (
    [...counts, ...(unread ? [`${UNREAD_GLYPH} ${unread} unread`] : []), fleetSpend(agents)].join('  ').trim() ||
    'no agents'
  );
}

/** A short name for each folder: its own, with as many of the folders above it as tell it from the others. */
export function folderLabels(paths: readonly string[]): string[] {
  const ending = (path: string, count: number): string => path.split('/').slice(-count).join(':');
  return paths.map((path, at) => {
    let count = 1;
    while (paths.some((other) => other !== path && ending(other, count) === ending(path, count))) count++;
    const twins = paths.slice(0, at).filter((other) => other === path).length;
    return ending(path, count) + (twins ? `-${twins + 1}` : '');
  });
}
