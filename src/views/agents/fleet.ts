import { type AgentRef, isSameAgent } from '../../domain/agent';
import type { FeedAgent, FeedData } from '../../domain/feed';
import { STATUSES } from '../../domain/status';
import { keeper } from '../parts/kept';
import { type Typed, textOf, typed } from '../parts/typing';
import { type Screen, Slice, type Ui } from '../ui';

interface Order {
  name: string;
  /** Lower comes first, and names settle ties. */
  rank(agent: FeedAgent): number;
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
  /** Not a position, so a re-sort never moves a key press onto another agent. */
  selected: AgentRef | undefined;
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

function matches({ label, status, harness, unread }: FeedAgent, word: string): boolean {
  const isState = word.length > 3 && (status.startsWith(word) || (unread && 'unread'.startsWith(word)));
  return label.toLowerCase().includes(word) || isState || harness === word;
}

/** A run leaves hundreds of these. They come last, and without a filter only the newest few are shown. */
const SHOWN_STAGES = 6;

function isEndedStage({ isManaged, alive, status }: FeedAgent): boolean {
  return isManaged === true && !alive && status !== 'paused';
}

interface Arranged {
  agents: readonly FeedAgent[];
  selected: FeedAgent | undefined;
}

function arrange({ agents: all, projects }: FeedData, { order, filter, selected, view }: Browsing): Arranged {
  const words = textOf(filter).toLowerCase().split(' ').filter(Boolean);
  const found = words.length ? all.filter((agent) => words.every((word) => matches(agent, word))) : all;
  const isSelected = (agent: FeedAgent): boolean => isSameAgent(agent, selected);
  const stages = found.filter(isEndedStage).sort((a, b) => b.lastActivity - a.lastActivity);
  const byProject = (a: string, b: string): number =>
    a === b ? 0 : (projects[a] ?? '').localeCompare(projects[b] ?? '');
  const inOrder = (a: FeedAgent, b: FeedAgent): number =>
    byProject(a.workspace, b.workspace) || order.rank(a) - order.rank(b);
  const agents = found
    .filter((agent) => !isEndedStage(agent))
    .sort(inOrder)
    .concat(stages.filter((agent, at) => words.length > 0 || at < SHOWN_STAGES || isSelected(agent)).sort(inOrder));
  return { agents, selected: view === 'grid' ? (agents.find(isSelected) ?? agents[0]) : all.find(isSelected) };
}

/** Each key in the footer asks for this in every frame. */
const remembered = keeper<Arranged>();

function arranged(ui: Ui): Arranged {
  const [{ data }, choices] = [ui.state, browsing.of(ui)];
  return remembered(data.agents, [choices], () => arrange(data, choices));
}

/** The agents that pass the filter, in the chosen order. */
export function shownAgents(ui: Ui): readonly FeedAgent[] {
  return arranged(ui).agents;
}

/** An open agent stays selected even when it no longer passes the filter. */
export function selectedAgent(ui: Ui): FeedAgent | undefined {
  return arranged(ui).selected;
}

export function selectedIndex(ui: Ui): number {
  const agent = selectedAgent(ui);
  return agent ? shownAgents(ui).indexOf(agent) : 0;
}

export function findAgent(ui: Ui, wanted: AgentRef | undefined): FeedAgent | undefined {
  return ui.state.data.agents.find((agent) => isSameAgent(agent, wanted));
}

/** The agent that a result or a row of the current workspace names. */
export function agentHere(ui: Ui, name: string): AgentRef {
  return { workspace: ui.state.data.workspace, name };
}

/** An agent without all that is known of it, for the feed. */
export function refTo({ workspace, name }: AgentRef): AgentRef {
  return { workspace, name };
}

/** Selects a new agent as soon as the feed has it, unless the user has pressed a key by then. */
export function selectWhenShown(ui: Ui, agent: AgentRef): void {
  const { presses } = ui.state;
  const check = (): void => {
    if (!findAgent(ui, agent) && ui.state.presses === presses) return;
    unsubscribe();
    if (ui.state.presses === presses) browsing.set(ui, { selected: agent, view: 'grid', filter: typed('') });
  };
  const unsubscribe = ui.store.subscribe(check);
  check();
}
