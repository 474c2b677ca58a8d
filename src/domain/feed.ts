import type { AgentRef } from './agent';
import type { AgentView } from './agent-view';
import type { Goal, Loop, Monitor, Task, Wake } from './automation/items';
import type { TurnResults } from './check';
import type { CheckpointId } from './checkpoint';
import type { HandoffStatus } from './handoff';
import type { Message } from './message';
import type { Note } from './note';
import type { HistoryEntry } from './operation';
import type { ParityTable } from './parity';
import type { StoryView } from './pipeline/story-view';
import type { Plan } from './plan';
import type { SetUpStep } from './project';
import type { Prompt } from './prompt';
import type { Quota } from './quota';
import type { Problem } from './refusal';
import type { PlanReply, Reply, Request } from './request';
import type { FileRef, LineTurns, Review, WorkSummary } from './review';
import type { AtTerminal } from './terminal-command';
import type { Timeline, Turn } from './timeline';

/** What the views are handed in place of any I/O of their own. All that passes either way survives JSON. */

export interface FeedAgent extends AgentView, AgentRef {
  /** For the screen alone. Where all repos are shown, its project's name stands before its own, as in shop/auth. */
  label: string;
  /** Once it has been on screen. */
  work?: WorkSummary;
  /** `other` is the label of an agent, or the checkout in words. */
  conflicts: readonly { other: string; files: readonly string[] }[];
}

export type FeedNote<Kind extends Note = Note> = Kind & { workspace: string };

/** One line of a commit graph. A line that only joins branches has no commit. */
export interface LogLine {
  graph: string;
  commit: string;
  refs: string;
  subject: string;
}

export interface TurnPatch {
  turn: number;
  text: string;
  /** Why the text is cut short or missing. */
  note?: string;
}

/** The agent whose turns are on screen. */
export interface ShownAgent {
  agent: AgentRef;
  timeline: Timeline;
  /** Until it is, `timeline` has only the newest turns of a long log. */
  isWhole: boolean;
  queue: readonly QueuedMessage[];
}

/** A turn's number alone can change when the earlier part of its log is read. */
export type TurnRef = Pick<Turn, 'turn' | 'startedAt'>;

export function isSameTurn(a: TurnRef, b: TurnRef): boolean {
  return a.turn === b.turn && a.startedAt === b.startedAt;
}

export interface TurnWords extends TurnRef {
  messages: readonly Message[];
}

export interface QueuedMessage extends Prompt {
  id: string;
}

export interface SavedPoint {
  id: CheckpointId;
  kind: 'manual' | 'safety' | 'stop';
  /** The turn that the agent stood on; null is the start. */
  turn: number | null;
  ts: number;
}

export interface HandoffView {
  status: HandoffStatus | null;
  parity: ParityTable | null;
  problems: Problem[];
}

export interface AutomationView {
  tasks: readonly Task[];
  goals: readonly Goal[];
  loops: readonly Loop[];
  monitors: readonly Monitor[];
  wakes: readonly Wake[];
  hasRunner: boolean;
}

export interface FeedData {
  agents: readonly FeedAgent[];
  /** How many agents have not been read yet. */
  loading: number;
  /** The one that everything here but `agents`, `quotas`, `notes` and `notices` is about. It follows the focus. */
  workspace: string;
  /** Where all repos are shown: the name of each workspace's project. */
  projects: Readonly<Record<string, string>>;
  /** The selected agent's, once it is read. */
  review: Review | null;
  lineTurns: LineTurns | null;
  /** The results of the selected agent's checks, by turn. */
  results: { agent: AgentRef; byTurn: TurnResults } | null;
  /** What the config says of checks. `auto` is missing until the user has been asked. */
  checks: { commands: readonly string[]; auto?: boolean };
  /** The repo that a new agent works on, and what the user is to be asked about it first. */
  project: { path: string; due?: SetUpStep; isUntrusted: boolean; hasDev: boolean } | null;
  shown: ShownAgent | null;
  /** The words of the shown turns that were last asked for, whole. */
  words: readonly TurnWords[];
  log: readonly LogLine[] | null;
  patch: TurnPatch | null;
  /** The shown agent's checkpoints that are no turn's end, newest first. Read only while a screen shows them. */
  checkpoints: readonly SavedPoint[];
  /** Newest first. */
  operations: readonly HistoryEntry[];
  /** The names of the removed agents that can still be brought back. */
  trash: readonly string[];
  automation: AutomationView;
  /** The stories of each run, by its goal's id. */
  stories: Readonly<Record<number, readonly StoryView[]>>;
  /** The last lines that each monitor printed, by its id. */
  outputs: Readonly<Record<number, readonly string[]>>;
  handoff: HandoffView;
  /** What the agents draw on. Where all repos are shown, these are of them all. */
  quotas: readonly Quota[];
  /** The nearly used ones that a new agent would draw on, also those that only other workspaces have seen. */
  tightQuotas: readonly Quota[];
  /** Oldest first. */
  notes: readonly FeedNote[];
  /** Lines for the header, under the name of the source that raised them. */
  notices: Readonly<Record<string, readonly string[]>>;
}

export const EMPTY_FEED: FeedData = {
  agents: [],
  loading: 0,
  workspace: '',
  projects: {},
  review: null,
  lineTurns: null,
  results: null,
  checks: { commands: [] },
  project: null,
  shown: null,
  words: [],
  log: null,
  patch: null,
  checkpoints: [],
  operations: [],
  trash: [],
  automation: { tasks: [], goals: [], loops: [], monitors: [], wakes: [], hasRunner: false },
  stories: {},
  outputs: {},
  handoff: { status: null, parity: null, problems: [] },
  quotas: [],
  tightQuotas: [],
  notes: [],
  notices: {},
};

export function labelOf({ projects }: Pick<FeedData, 'projects'>, { workspace, name }: AgentRef): string {
  return projects[workspace] === undefined ? name : `${projects[workspace]}/${name}`;
}

/** What is on screen. git is asked about nothing else. */
export interface Focus {
  agent: AgentRef;
  turn: number | null;
  commits: number;
  /** When the older turns of a long log are needed, if at all. */
  whole?: 'soon' | 'now';
}

export interface WorkFocus {
  /** The selected one is first. */
  agents: readonly AgentRef[];
  isReviewing?: boolean;
  /** The file whose lines are shown. */
  file?: FileRef;
}

export interface Feed {
  readonly data: FeedData;
  subscribe(listener: () => void): void;
  /** `data.shown` is that agent's when this returns. Its log and patch follow. */
  focus(focus: Focus | null): void;
  focusWork(focus: WorkFocus): void;
  /**
   * The words of this turn are about to be laid out. If `data.words` has them when this returns, no listener is called,
   * since a frame may be under way. Otherwise they are called when the words come.
   */
  focusWords(turn: TurnRef): void;
  markRead(agent: AgentRef, turn: number): void;
  /** Adds the note, or replaces the one with its id. `data.notes` has it when this returns. */
  keepNote(note: FeedNote): void;
  dropNotes(ids: readonly string[]): void;
  /** Names the part of the data that a screen shows, where that is too costly to keep fresh unseen. */
  show(part: keyof FeedData | null): void;
  /** Looks again now, as after an action. */
  refresh(): void;
}

export interface Dispatch {
  plan(request: Request, atTerminal: AtTerminal): Promise<PlanReply>;
  /** The notes in `uses` go if it succeeds, also if the dashboard has quit by then. */
  apply(
    request: Request,
    approved: Plan | undefined,
    progress: (text: string) => void,
    atTerminal: AtTerminal,
    uses: readonly string[],
  ): Promise<Reply>;
}

/** A shell in an agent's folder, or with `edits` the user's editor on that folder or on a file. */
export interface Visit {
  agent: AgentRef;
  folder: string;
  edits?: { path: string; line?: number };
}

/** All but `visitBeside` need the terminal to themselves. */
export interface Terminal {
  /** Opens the text in the user's editor, and gives back what was saved. */
  edit(text: string): Promise<string>;
  editFile(path: string): Promise<void>;
  /** Opens it in a tmux pane beside the dashboard. Returns false outside tmux. */
  visitBeside(visit: Visit): boolean;
  /** Runs it here, until it exits. */
  visit(visit: Visit): Promise<void>;
  run: AtTerminal;
  /** Stops this job, as Ctrl-Z does in other programs. */
  background(): void;
}
