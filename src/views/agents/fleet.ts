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

function isEndedStage({ isManaged, alive, status }: AgentView): boolean {
  return isManaged === true && !alive && status !== 'paused';
}

function byGroup({ group: a = '' }: AgentView, { group: b = '' }: AgentView): number {
  return a === b ? 0 : a.localeCompare(b);
}

interface Arranged {
  agents: readonly AgentView[];
  selected: AgentView | undefined;
}

function arrange(all: readonly AgentView[], { order, filter, selected, view }: Browsing): Arranged {
  const words = textOf(filter).toLowerCase().split(' ').filter(Boolean);
  const found = words.length ? all.filter((agent) => words.every((word) => matches(agent, word))) : all;
  const stages = found.filter(isEndedStage).sort((a, b) => b.lastActivity - a.lastActivity);
  const inOrder = (a: AgentView, b: AgentView): number => byGroup(a, b) || order.rank(a) - order.rank(b);
  const agents = found
    .filter((agent) => !isEndedStage(agent))
    .sort(inOrder)
    .concat(stages.filter(({ name }, at) => words.length > 0 || at < SHOWN_STAGES || name === selected).sort(inOrder));
  const isNamed = (agent: AgentView): boolean => agent.name === selected;
  return { agents, selected: view === 'grid' ? (agents.find(isNamed) ?? agents[0]) : all.find(isNamed) };
}

/** Each key in the footer asks for this in every frame. */
const remembered = new WeakMap<readonly AgentView[], Arranged & { choices: Browsing }>();

function arranged(ui: Ui): Arranged {
  const [all, choices] = [ui.state.data.agents, browsing.of(ui)];
  const known = remembered.get(all);
  if (known?.choices === choices) return known;
  const fresh = { ...arrange(all, choices), choices };
  remembered.set(all, fresh);
  return fresh;
}

/** The agents that pass the filter, in the chosen order. */
export function shownAgents(ui: Ui): readonly AgentView[] {
  return arranged(ui).agents;
}

/** An open agent stays selected even when it no longer passes the filter. */
export function selectedAgent(ui: Ui): AgentView | undefined {
  return arranged(ui).selected;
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
