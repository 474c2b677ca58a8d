import * as v from 'valibot';
import { MAX_LOGGED_DEPTH, MAX_LOGGED_ITEMS, MAX_LOGGED_STRING } from './bounds';

type Lenient<T> = v.GenericSchema<unknown, T | undefined>;

/** A field of the wrong type is dropped, so one odd field does not cost the whole line. */
function lenient<T>(schema: v.GenericSchema<unknown, T>): v.OptionalSchema<Lenient<T>, undefined> {
  return v.optional(v.fallback(v.optional(schema), undefined) as Lenient<T>);
}

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const text = lenient(v.string());
const flag = lenient(v.boolean());

export const TokensSchema = v.object({
  input: v.optional(amount, 0),
  output: v.optional(amount, 0),
  cacheRead: v.optional(amount, 0),
  cacheWrite: v.optional(amount, 0),
});
export type Tokens = v.InferOutput<typeof TokensSchema>;

const AuditEventSchema = v.object({
  event: v.string(),
  ts: lenient(amount),
  turn: lenient(count),
  tool: text,
  toolCallId: text,
  input: v.optional(v.unknown()),
  error: lenient(v.union([v.boolean(), v.string()])),
  message: text,
  prompt: text,
  /** What caused a prompt that no person typed. */
  cause: text,
  reply: text,
  model: text,
  tokens: lenient(TokensSchema),
  cost: lenient(amount),
  toolResultCount: lenient(count),
  commit: text,
  files: lenient(v.array(v.string())),
  added: lenient(count),
  removed: lenient(count),
  skipped: lenient(v.array(v.string())),
  pid: lenient(v.pipe(count, v.minValue(1))),
  pidStart: text,
  oneShot: flag,
  signal: text,
  /** The turn that an action went back to; null is the start. */
  to: lenient(v.nullable(count)),
  other: text,
  queued: lenient(count),
});
export type AuditEvent = v.InferOutput<typeof AuditEventSchema>;
export const EVENT_FIELDS = Object.keys(AuditEventSchema.entries);

export function parseEvent(value: unknown): AuditEvent | null {
  const result = v.safeParse(AuditEventSchema, value);
  return result.success ? result.output : null;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function totalTokens(tokens: Tokens | undefined): number {
  return tokens ? tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite : 0;
}

/** Shortens a tool's input to what a log should hold. */
export function abridge(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') {
    const rest = value.length - MAX_LOGGED_STRING;
    return rest > 0 ? `${value.slice(0, MAX_LOGGED_STRING)}… (${rest} more characters)` : value;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_LOGGED_DEPTH) return '…';
  if (Array.isArray(value)) return value.slice(0, MAX_LOGGED_ITEMS).map((item) => abridge(item, depth + 1));
  const entries = Object.entries(value).slice(0, MAX_LOGGED_ITEMS);
  return Object.fromEntries(entries.map(([key, item]) => [key, abridge(item, depth + 1)]));
}

/** What a user did to an agent's files or history. */
export interface OperationEvent {
  event: 'rollback' | 'undo' | 'redo' | 'merge' | 'branch' | 'branched' | 'checkpoint';
  message?: string;
  /** The turn that it went to, or branched at; null is the start. */
  to?: number | null;
  files?: readonly string[];
  /** The other agent of a branch. */
  other?: string;
  /** Its id in the log of operations. */
  operation?: string;
  commit?: string | null;
}
