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
  /** In the last two, the selected agent fills the screen. */
  view: 'grid' | 'conversation' | 'review';
  /** Where going back from it leads. */
  openedFrom: Screen | undefined;
}

export const browsing = new Slice<Browsing>({
  selected: undefined,
  order: ORDERS[0],
  asList: false,
  filter: typed(''),
  filtering: false,
  view: 'grid',
  openedFrom: undefined,
});

function matches({ name, status, harness, unread }: AgentView, word: string): boolean {
  const isState = word.length > 3 && (status.startsWith(word) || (unread && 'unread'.startsWith(word)));
  return name.toLowerCase().includes(word) || isState || harness === word;
}

/** A run leaves hundreds of these. They come last, and without a filter only the newest few are shown. */
const SHOWN_STAGES = 6;

function isEndedStage({ isStage, alive, status }: AgentView): boolean {
  return isStage === true && !alive && status !== 'paused';
}

function byGroup({ group: a = '' }: AgentView, { group: b = '' }: AgentView): number {
  return a === b ? 0 : a.localeCompare(b);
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
  ].flatMap((part) => part.sort((a, b) => byGroup(a, b) || order.rank(a) - order.rank(b)));
  arranged.set(all, { key, agents });
  return agents;
}

/** An open agent stays selected even when it no longer passes the filter. */
export function selectedAgent(ui: Ui): AgentView | undefined {
  const { selected, view } = browsing.of(ui);
  const named = (agent: AgentView): boolean => agent.name === selected;
  return view !== 'grid' ? ui.state.data.agents.find(named) : (shownAgents(ui).find(named) ?? shownAgents(ui)[0]);
}

export function selectedIndex(ui: Ui): number {
  const agent = selectedAgent(ui);
  return agent ? shownAgents(ui).indexOf(agent) : 0;
}

/** An agent's name as the grid has it, for one that a result or a row of the current project names. */
export function nameInGrid(ui: Ui, name: string): string {
  const { group } = ui.state.data;
  return group === undefined || name.includes('/') ? name : `${group}/${name}`;
}

/** Selects a new agent as soon as the feed has it, unless the user has pressed a key by then. */
export function selectWhenShown(ui: Ui, name: string): void {
  const { presses } = ui.state;
  const check = (): void => {
    const isThere = ui.state.data.agents.some((agent) => agent.name === name);
    if (!isThere && ui.state.presses === presses) return;
    unsubscribe();
    if (ui.state.presses === presses) browsing.set(ui, { selected: name, view: 'grid', filter: typed('') });
  };
  const unsubscribe = ui.store.subscribe(check);
  check();
}
