import * as v from 'valibot';
import type { AgentState } from '../../../domain/agent-state';
import { ConversationSchema } from '../../../domain/checkpoint';
import { lenient, TokensSchema } from '../../../domain/events';
import { UsageSchema } from '../../../domain/usage';
import type { Recording } from '../../record/recording';

const ReadSchema = v.object({
  offset: v.number(),
  /** The last reply that was counted, and what it had used by then. */
  counted: v.optional(v.string()),
  tokens: UsageSchema.entries.tokens,
  /** The model that was last asked for each purpose, such as a compaction. */
  asked: v.optional(v.record(v.string(), v.string())),
});

const SessionSchema = v.object({
  transcript: v.optional(v.string()),
  /** How long the transcript was when the session was opened. */
  inherited: v.optional(v.number(), 0),
  /** The tokens of this session that were counted, by model. Absent where its totals cannot be compared with them. */
  counted: v.optional(v.record(v.string(), TokensSchema)),
});
export type SessionMemory = v.InferOutput<typeof SessionSchema>;

const MemorySchema = v.object({
  session: v.optional(v.string()),
  ...SessionSchema.entries,
  /** When this session was opened. A transcript's older messages were paid for by another. */
  since: v.optional(v.number(), 0),
  /** The session before it in the same process, whose totals are written only after its last hook. */
  earlier: v.optional(SessionSchema),
  /** How far each transcript was read. */
  read: v.optional(v.record(v.string(), ReadSchema), () => ({})),
  /** The transcript did not show a turn's end in time, so it is not waited for until it does. */
  lagging: v.optional(v.boolean()),
  /** It has compacted between two turns, and the transcript has yet to show that. */
  awaitsSummary: v.optional(v.boolean()),
  turnAt: v.optional(v.number(), 0),
  /** The harness's id for the prompt that it is working on. */
  run: v.optional(v.string()),
  /** The calls of the open turn: the tool's name until its result comes, then null. */
  calls: v.optional(v.record(v.string(), v.nullable(v.string())), () => ({})),
  /** The transcript of the subagent that made a call, by the call's id. */
  callers: v.optional(v.record(v.string(), v.string()), () => ({})),
  asked: v.optional(v.object({ question: v.string(), at: v.number() })),
  /** What is known so far of how the open turn ends. */
  end: v.optional(
    v.object({
      reply: v.optional(v.string()),
      error: v.optional(v.string()),
      conversation: v.optional(ConversationSchema),
    }),
    () => ({}),
  ),
  /** The model has given its last answer, and the turn stays open for subagents or the user's Stop hooks. */
  lingering: v.optional(v.boolean()),
  /** When that answer came, if no subagent was still at work. */
  answeredAt: v.optional(v.number()),
  /** Code of ours runs inside the harness, and takes prompts. */
  hasMod: v.optional(v.boolean()),
  subagents: v.optional(v.array(v.string()), () => []),
  /** A prompt that came in the middle of a turn. */
  interjection: lenient(v.object({ text: v.string(), cause: v.optional(v.string()) })),
});
export type Memory = v.InferOutput<typeof MemorySchema>;

const parsed = new WeakMap<object, Memory>();

function parse(stored: AgentState['harness']): Memory {
  const known = parsed.get(stored);
  if (known) return known;
  const result = v.safeParse(MemorySchema, stored);
  const memory = result.success ? result.output : v.parse(MemorySchema, {});
  parsed.set(stored, memory).set(memory, memory);
  return memory;
}

/** What earlier hooks left, to read. */
export function memoryOf(state: AgentState): Readonly<Memory> {
  return parse(state.harness);
}

/** What one hook leaves for the next. Changes to it are saved with the state. */
export function editMemory(recording: Recording): Memory {
  const memory = parse(recording.state.harness);
  recording.note({ event: 'memory_kept', memory });
  return memory;
}
