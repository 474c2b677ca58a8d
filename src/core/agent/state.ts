import * as v from 'valibot';
import { stampOf, statOf } from '../../data/os/files';
import { PaneSchema } from '../../data/os/tmux';
import { readTimeline } from '../../data/store/audit-tail';
import { readDocument } from '../../data/store/documents';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { AuthorSchema, ConversationSchema, type TreeState, TreeStateSchema } from '../../domain/checkpoint';

const ProcessSchema = v.nullable(v.object({ pid: v.number(), start: v.nullable(v.string()) }));

const RecorderStateSchema = v.object({
  version: v.literal(1),
  nextTurn: v.number(),
  /** The recorded turn that the agent stands on; null is the start. */
  head: v.nullable(v.number()),
  open: v.nullable(v.object({ turn: v.number(), tools: v.number(), results: v.number(), logged: v.boolean() })),
  betweenPrompts: v.boolean(),
  /** The prompt that the next turn answers. */
  prompt: v.nullable(v.object({ text: v.string(), cause: v.optional(v.string()) })),
  lastTool: v.nullable(v.string()),
  errors: v.number(),
  stats: v.object({
    commits: v.number(),
    commitErrors: v.number(),
    toolCalls: v.number(),
    turns: v.number(),
    patchesCaptured: v.number(),
  }),
  /** What counts against the limits. `unpriced`: the last turn used tokens of unknown cost. */
  spent: v.object({ turns: v.number(), cost: v.number(), unpriced: v.boolean() }),
  nextCheckpoint: v.number(),
  checkpointAt: v.number(),
  /** The trees that the current turn began from. */
  base: v.array(TreeStateSchema),
  /** Whose changes a missed checkpoint left for the next one. */
  unsaved: v.nullable(AuthorSchema),
  process: ProcessSchema,
  /** The harness has reported from `process`, which until then may be a wrapper around it. */
  claimed: v.boolean(),
  /** A supervisor launched it, and so can launch it again. */
  ours: v.boolean(),
  supervisor: ProcessSchema,
  /** A process that runs its session among others, and so is not ours to end. */
  server: v.optional(ProcessSchema),
  pane: v.nullable(PaneSchema),
  /** The process exits when its prompt is done. */
  oneShot: v.boolean(),
  conversation: v.nullable(ConversationSchema),
  /** A rollback changed `conversation`, and the living process has yet to follow. */
  rewound: v.boolean(),
  /** Why no further turn may start. */
  intent: v.nullable(v.picklist(['stop', 'rewind'])),
  /** A harness that steers itself has come to rest for a rewind. */
  still: v.boolean(),
  /** A long pause ended its process in the middle of a prompt. */
  suspended: v.boolean(),
  waiting: v.boolean(),
  /** What the agent is told along with its next prompt. */
  notes: v.array(v.string()),
  /** The status last written to the manifest, and the one last told to the notify command. */
  listed: v.nullable(v.string()),
  told: v.nullable(v.string()),
  /** Kept for the harness between its hooks. */
  harness: v.record(v.string(), v.unknown()),
});
export type RecorderState = v.InferOutput<typeof RecorderStateSchema>;

export function withoutModes(trees: readonly TreeState[]): TreeState[] {
  return trees.map((tree) => ({ ...tree, modes: [] }));
}

/** For a new agent, or one whose history was written by pi-shadow-git or copied by a branch. */
function stateFromHistory(agent: AgentPaths): RecorderState {
  const { turns, head } = readTimeline(agent.audit);
  const ledger = readLedger(agent);
  const ended = turns.filter(({ endedAt }) => endedAt !== null).length;
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const toolCalls = sum(turns.map(({ tools }) => tools.length));
  const last = turns.at(-1);
  return {
    version: 1,
    nextTurn: (last?.turn ?? -1) + 1,
    head,
    open: last?.closedAt === null ? { turn: last.turn, tools: last.tools.length, results: 0, logged: true } : null,
    betweenPrompts: true,
    prompt: null,
    lastTool: null,
    errors: sum(turns.map(({ errors }) => errors)),
    stats: { commits: ledger.length, commitErrors: 0, toolCalls, turns: ended, patchesCaptured: 0 },
    spent: { turns: 0, cost: 0, unpriced: false },
    nextCheckpoint: (ledger.at(-1)?.id ?? -1) + 1,
    checkpointAt: 0,
    base: withoutModes(ledger.at(-1)?.trees ?? []),
    unsaved: null,
    process: null,
    claimed: false,
    ours: false,
    supervisor: null,
    pane: null,
    oneShot: false,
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

/** It needs no lock, since the file is replaced in one step. */
export function readState(agent: AgentPaths): RecorderState {
  return readDocument(agent.file('recorder.json'), RecorderStateSchema) ?? stateFromHistory(agent);
}

/** For polling: it reads the file again only when that has changed. */
export function stateWatcher(agent: AgentPaths): () => RecorderState {
  let last: { stamp: string; state: RecorderState } | undefined;
  return () => {
    const stamp = stampOf(statOf(agent.file('recorder.json')));
    if (last?.stamp !== stamp) last = { stamp, state: readState(agent) };
    return last.state;
  };
}
