import * as v from 'valibot';
import { PHASES } from '../../domain/activity';
import { type AgentSpec, AgentSpecSchema } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import { AuthorSchema, ConversationSchema, TreeStateSchema } from '../../domain/checkpoint';
import { STOP_REASONS, TokensSchema } from '../../domain/events';
import { UsageSchema } from '../../domain/usage';
import { UsageLimitSchema } from '../../domain/usage-limit';
import { readIfSound, writeDocument } from '../os/documents';
import { PaneSchema } from '../os/tmux';
import type { AgentPaths } from './paths';

/**
 * An agent's state is stored twice. recorder.json has the fields of version 0.1.0, whose installed copy may still
 * record here and drops any other field. agent-state.json has them all, so each file can stand in for the other.
 */

const ProcessSchema = v.nullable(v.object({ pid: v.number(), start: v.nullable(v.string()) }));
const [number, flag, text] = [v.number(), v.boolean(), v.nullable(v.string())];

const SHARED_FIELDS = {
  nextTurn: number,
  head: v.nullable(number),
  open: v.nullable(v.object({ turn: number, tools: number, results: number, logged: flag })),
  betweenPrompts: flag,
  prompt: v.nullable(v.object({ text: v.string(), cause: v.optional(v.string()) })),
  lastTool: text,
  errors: number,
  stats: v.object({ commits: number, commitErrors: number, toolCalls: number, turns: number, patchesCaptured: number }),
  spent: v.object({ turns: number, cost: number, unpriced: flag }),
  nextCheckpoint: number,
  checkpointAt: number,
  base: v.array(TreeStateSchema),
  unsaved: v.nullable(AuthorSchema),
  process: ProcessSchema,
  claimed: flag,
  ours: flag,
  supervisor: ProcessSchema,
  server: v.optional(ProcessSchema, null),
  pane: v.nullable(PaneSchema),
  oneShot: flag,
  conversation: v.nullable(ConversationSchema),
  rewound: flag,
  intent: v.nullable(v.picklist(['stop', 'rewind'])),
  still: flag,
  suspended: flag,
  waiting: flag,
  notes: v.array(v.string()),
  listed: text,
  told: text,
  harness: v.record(v.string(), v.unknown()),
};

const RecorderSchema = v.object({ version: v.literal(1), ...SHARED_FIELDS });

const SavedSchema = v.object({
  version: v.literal(1),
  state: v.object({
    ...SHARED_FIELDS,
    phase: v.picklist(PHASES),
    since: number,
    lastAt: number,
    reason: text,
    stopReason: v.nullable(v.picklist(STOP_REASONS)),
    failure: text,
    inTurn: flag,
    awaitingModel: flag,
    pauseAsked: flag,
    stopping: flag,
    awaitsUser: flag,
    isNewSession: flag,
    recording: flag,
    queued: number,
    dropped: v.optional(number, 0),
    cost: v.nullable(number),
    tokens: number,
    costEstimated: flag,
    unpriced: v.array(v.object({ model: v.optional(v.string()), tokens: TokensSchema })),
    unobserved: text,
    limit: v.optional(v.nullable(UsageLimitSchema), null),
    limitWatcher: v.optional(ProcessSchema, null),
    replyUsage: v.nullable(UsageSchema),
    home: text,
  }),
  spec: AgentSpecSchema,
  logged: v.object({ audit: number, unrecorded: number }),
});

export interface SavedState {
  state: AgentState;
  /** A copy of agent.json. */
  spec: AgentSpec;
  /** How many bytes of each log the state includes. */
  logged: { audit: number; unrecorded: number };
}

export type SharedFields = Pick<AgentState, keyof typeof SHARED_FIELDS>;

export function readSharedFields(agent: AgentPaths): SharedFields | undefined {
  const stored = readIfSound(agent.file('recorder.json'), RecorderSchema);
  if (!stored) return undefined;
  const { version: _, ...fields } = stored;
  return fields;
}

export function writeSharedFields(agent: AgentPaths, state: AgentState): void {
  writeDocument(agent.file('recorder.json'), v.parse(RecorderSchema, { ...state, version: 1 }));
}

export function readSavedState(agent: AgentPaths): SavedState | undefined {
  return readIfSound(agent.file('agent-state.json'), SavedSchema);
}

export function writeSavedState(agent: AgentPaths, saved: SavedState): void {
  writeDocument(agent.file('agent-state.json'), { version: 1, ...saved });
}
