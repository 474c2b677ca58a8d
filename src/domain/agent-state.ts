import { type Activity, newActivity } from './activity';
import type { Author, Conversation, TreeState } from './checkpoint';
import type { ProcessRef } from './process';
import type { Usage } from './usage';

/** What recording needs besides the activity: turn numbers, counters, and what was asked of the agent's process. */
export interface Bookkeeping {
  nextTurn: number;
  /** The recorded turn that the agent stands on; null is the start. */
  head: number | null;
  /** The turn in progress. `logged` is false for one that began under the killswitch. */
  open: { turn: number; tools: number; results: number; logged: boolean } | null;
  betweenPrompts: boolean;
  /** The prompt that the next turn answers. */
  prompt: { text: string; cause?: string } | null;
  lastTool: string | null;
  errors: number;
  stats: { commits: number; commitErrors: number; toolCalls: number; turns: number; patchesCaptured: number };
  /** What counts against the limits. `unpriced` is for version 0.1.0, which stops at tokens of unknown cost by it. */
  spent: { turns: number; cost: number; unpriced: boolean };
  /** What the open turn's reply used. It is logged with the turn's end. */
  replyUsage: Usage | null;
  /** The variable that names its harness's folder, as its last session had it: '' if not set, null if not known. */
  home: string | null;
  nextCheckpoint: number;
  checkpointAt: number;
  /** The trees that the current turn began from. */
  base: TreeState[];
  /** Whose changes a missed checkpoint left for the next one. */
  unsaved: Author | null;
  /** The harness has reported from `process`, which until then may be a wrapper around it. */
  claimed: boolean;
  /** A supervisor launched it, and so can launch it again. */
  ours: boolean;
  /** A process that runs its session among others, and so is not ours to end. */
  server?: ProcessRef | null;
  pane: { socket: string; server: string; id: string } | null;
  conversation: Conversation | null;
  /** A rollback changed `conversation`, and the running process has yet to follow. */
  rewound: boolean;
  /** Why no further turn may start. */
  intent: 'stop' | 'rewind' | null;
  /** A harness that steers itself has interrupted its work for a rewind. */
  still: boolean;
  /** A long pause ended its process in the middle of a prompt. */
  suspended: boolean;
  /** It has asked a person, and has no answer yet. */
  waiting: boolean;
  /** What the agent is told along with its next prompt. */
  notes: readonly string[];
  /** The status last written to the manifest. */
  listed: string | null;
  /** The status last given to the notify command. */
  told: string | null;
  /** What a harness keeps between its hooks. */
  harness: Record<string, unknown>;
}

/** An agent's state while the reducer changes its own copy of it. */
export interface StateDraft extends Activity, Bookkeeping {}

type Counters = 'open' | 'prompt' | 'stats' | 'spent';

/** All that is known of an agent. It changes only through `reduce` and the functions of core/agent. */
export type AgentState = Readonly<Omit<StateDraft, Counters | 'base' | 'harness'>> & {
  readonly [Key in Counters | 'base' | 'harness']: Readonly<StateDraft[Key]>;
};

export function newAgentState(): AgentState {
  return {
    ...newActivity(),
    nextTurn: 0,
    head: null,
    open: null,
    betweenPrompts: true,
    prompt: null,
    lastTool: null,
    errors: 0,
    stats: { commits: 0, commitErrors: 0, toolCalls: 0, turns: 0, patchesCaptured: 0 },
    spent: { turns: 0, cost: 0, unpriced: false },
    replyUsage: null,
    home: null,
    nextCheckpoint: 0,
    checkpointAt: 0,
    base: [],
    unsaved: null,
    claimed: false,
    ours: false,
    pane: null,
    conversation: null,
    rewound: false,
    intent: null,
    still: false,
    suspended: false,
    waiting: false,
    notes: [],
    listed: null,
    told: null,
    harness: {},
  };
}
