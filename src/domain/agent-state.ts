import * as v from 'valibot';
import { AuthorSchema, ConversationSchema, TreeStateSchema } from './checkpoint';

const PaneSchema = v.object({ socket: v.string(), server: v.string(), id: v.string() });
const ProcessSchema = v.nullable(v.object({ pid: v.number(), start: v.nullable(v.string()) }));

export const RecorderStateSchema = v.object({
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
export type AgentState = v.InferOutput<typeof RecorderStateSchema>;
