import type { AgentView } from '../../domain/agent';
import { STATUSES } from '../../domain/status';
import { type Typed, textOf, typed } from '../parts/typing';
import { type Screen, Slice, type Ui } from '../ui';

interface Order {
  name: string;
  /** Lower comes first, and names settle ties. */
  rank(agent: AgentView): number;
}

/** The first one moves a card only when its agent ends, so the grid stays still. */
export const ORDERS: readonly [Order, ...Order[]] = [
  { name: 'live first', rank: ({ status }) => Number(status === 'done' || status === 'stopped') },
  { name: 'status', rank: ({ status }) => STATUSES.indexOf(status) },
  { name: 'activity', rank: ({ lastActivity }) => -lastActivity },
  { name: 'cost', rank: ({ cost, tokens }) => -((cost ?? 0) * 1e12 + tokens) },
  { name: 'name', rank: () => 0 },
];

interface Browsing {
  /** A name and not a position, so a re-sort never moves a key press onto another agent. */
  selected: string | undefined;
  order: Order;
  asList: boolean;
  filter: Typed;
  filtering: boolean;
  /** The selected agent fills the screen. */
  open: boolean;
  /** Where going back from it leads. */
  openedFrom: Screen | undefined;
}

export const browsing = new Slice<Browsing>({
  selected: undefined,
  order: ORDERS[0],
  asList: false,
  filter: typed(''),
  filtering: false,
  open: false,
  openedFrom: undefined,
});

function matches({ name, status, harness }: AgentView, word: string): boolean {
  return name.toLowerCase().includes(word) || (word.length > 3 && status.startsWith(word)) || harness === word;
}

/** A run leaves hundreds of these. They come last, and without a filter only the newest few are shown. */
const SHOWN_STAGES = 6;

function isEndedStage({ isStage, alive, status }: AgentView): boolean {
  return isStage === true && !alive && status !== 'paused';
}

const arranged = new WeakMap<readonly AgentView[], { key: string; agents: AgentView[] }>();

/** The agents that pass the filter, in the chosen order. */
export function shownAgents(ui: Ui): readonly AgentView[] {
  const all = ui.state.data.agents;
  const { order, filter, selected } = browsing.of(ui);
  const words = textOf(filter).toLowerCase().split(' ').filter(Boolean);
  const key = [order.name, selected, ...words].join(' ');
  const known = arranged.get(all);
  if (known?.key === key) return known.agents;
  const found = all.filter((agent) => words.every((word) => matches(agent, word)));
  const stages = found.filter(isEndedStage).sort((a, b) => b.lastActivity - a.lastActivity);
  const agents = [
    found.filter((agent) => !isEndedStage(agent)),
    stages.filter(({ name }, at) => words.length > 0 || at < SHOWN_STAGES || name === selected),
  ].flatMap((part) => part.sort((a, b) => order.rank(a) - order.rank(b)));
  arranged.set(all, { key, agents });
  return agents;
}

/** An open agent stays selected even when it no longer passes the filter. */
export function selectedAgent(ui: Ui): AgentView | undefined {
  const { selected, open } = browsing.of(ui);
  const named = (agent: AgentView): boolean => agent.name === selected;
  return open ? ui.state.data.agents.find(named) : (shownAgents(ui).find(named) ?? shownAgents(ui)[0]);
}

export function selectedIndex(ui: Ui): number {
  const agent = selectedAgent(ui);
  return agent ? shownAgents(ui).indexOf(agent) : 0;
}
