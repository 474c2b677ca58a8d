import * as v from 'valibot';
import { MAX_LOGGED_DEPTH, MAX_LOGGED_ITEMS, MAX_LOGGED_STRING } from './bounds';
import { ImageSchema, MODES } from './prompt';

type Lenient<T> = v.GenericSchema<unknown, T | undefined>;

/** A field of the wrong type is dropped, so one odd field does not cost the whole line. */
export function lenient<T>(schema: v.GenericSchema<unknown, T>): v.OptionalSchema<Lenient<T>, undefined> {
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

/** How full a model's context is, in tokens. */
export const ContextUseSchema = v.object({ used: amount, size: v.pipe(amount, v.gtValue(0)) });
export type ContextUse = v.InferOutput<typeof ContextUseSchema>;

/** Why an agent was stopped. `unpriced`: it has a cost limit, and used a model that has no price.
 * `unobserved`: it has a limit, and its harness stopped running our hooks. */
export const STOP_REASONS = [
  'user',
  'limit',
  'unpriced',
  'rollback',
  'long_pause',
  'not_started',
  'unobserved',
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

const COMMON = { ts: lenient(amount), turn: lenient(count) };
/** `error` is the failure's text, or `true` with the text in `message`. */
const FAILURE = { error: lenient(v.union([v.boolean(), v.string()])), message: text };
const PROCESS = { pid: lenient(v.pipe(count, v.minValue(1))), pidStart: lenient(v.nullable(v.string())) };
const USAGE = { tokens: lenient(TokensSchema), cost: lenient(amount), model: text, estimated: flag };
const paths = lenient<readonly string[]>(v.array(v.string()));
const CHANGES = {
  commit: lenient(v.nullable(v.string())),
  files: paths,
  added: lenient(count),
  removed: lenient(count),
  skipped: paths,
  lost: paths,
};
/** `cause` names what sent a prompt that no person typed. */
const PROMPT = { prompt: text, cause: text, isCommand: flag, images: lenient(v.array(ImageSchema)) };
const QUEUE = { queued: lenient(count) };
const OPERATION = {
  message: text,
  /** The turn that it went to, or branched at; null is the start. */
  to: lenient(v.nullable(count)),
  /** The other agent of a branch. */
  other: text,
  /** Its id in the log of operations. */
  operation: text,
  /** The id of the checkpoint that it took, or that it saved first. */
  checkpoint: text,
  ...CHANGES,
};
const LOCK = { path: text, ageMs: lenient(amount) };

/** Every event by its name in the log, with its fields. docs/formats.md describes them. */
const FIELDS = {
  // What the agent did.
  session_start: { ...PROCESS, oneShot: flag, home: text },
  session_shutdown: FAILURE,
  turn_start: { ...PROMPT, mode: lenient(v.picklist(MODES)) },
  tool_call: { tool: text, toolCallId: text, input: v.optional(v.unknown()), cwd: text },
  tool_result: { tool: text, toolCallId: text, ...FAILURE, goesOn: flag },
  /** `replyEnd` is there when `reply` is only the start of a long one. */
  turn_end: { toolResultCount: lenient(count), reply: text, replyEnd: text, ...CHANGES, ...USAGE, ...FAILURE },
  /** With `backlog`, `cost` is for all earlier tokens of `model` that had no price. */
  usage: { ...USAGE, backlog: flag },
  waiting: { message: text },
  /** `choice` is there if the answer was given through us. */
  answered: { choice: text, message: text },
  agent_end: { messageCount: lenient(count), interrupted: flag, ...FAILURE },
  /** What goes on after its reply, and will set it going again. */
  waits_for: { tasks: lenient<readonly string[]>(v.array(v.string())) },
  /** It has run a command, or changed its mode or model, and that began no turn. */
  handled: { prompt: text, isCommand: flag, ...FAILURE },
  /** A field that is left out is as it was. `message` is there unless this is the first that we hear of them. */
  settings: { mode: text, model: text, message: text },
  /** With no `context`, the harness has no figure. */
  context: { context: lenient(ContextUseSchema) },
  // What became of its process and its messages.
  supervised: PROCESS,
  launched: { ...PROCESS, oneShot: flag },
  idle: { message: text },
  exited: { code: lenient(v.nullable(v.number())), signal: text, ...FAILURE },
  stopping: {},
  stopped: { message: text, reason: lenient(v.picklist(STOP_REASONS)) },
  dismissed: {},
  pause_requested: {},
  paused: {},
  resumed: {},
  message_queued: { ...PROMPT, mode: lenient(v.picklist(MODES)), model: text, ...QUEUE },
  message_delivered: QUEUE,
  message_withdrawn: { ...PROMPT, ...QUEUE },
  messages_dropped: { count: lenient(count), prompts: lenient(v.array(v.string())), ...QUEUE },
  // A provider's usage limit, and what was done about it.
  usage_limit: { resetsAt: lenient(amount) },
  limit_watched: { ...PROCESS, harness: text },
  /** `other` took over its work, or `error` says why nothing came of watching. */
  limit_left: { other: text, ...FAILURE },
  // What a user did to it.
  enabled: {},
  disabled: {},
  rollback: OPERATION,
  undo: OPERATION,
  redo: OPERATION,
  merge: OPERATION,
  branch: OPERATION,
  branched: OPERATION,
  checkpoint: OPERATION,
  // How recording went.
  /** Some of its work is out of our sight. Without a message, that is over. */
  unobserved: { message: text },
  git_init: { path: text },
  git_init_error: FAILURE,
  commit_error: FAILURE,
  manifest_error: FAILURE,
  patch_captured: { file: text, patch: text, target: text },
  patch_error: { file: text, ...FAILURE },
  lock_detected: LOCK,
  lock_cleaned: LOCK,
  lock_error: FAILURE,
} as const;

type Fields<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<typeof COMMON & Entries, undefined>>;
type NamedEvent = {
  [Name in keyof typeof FIELDS]: { event: Name } & Fields<(typeof FIELDS)[Name]>;
}[keyof typeof FIELDS];

export type AgentEvent =
  | NamedEvent
  /** An event that happened under the killswitch, logged without its content once recording is on again. */
  | ({ event: 'unrecorded'; missed: AgentEvent } & Fields<typeof FIELDS.enabled>)
  /** An event of another program, or of a later version of ours. In the log, its `event` is `name`. */
  | ({ event: 'custom'; name: string } & Fields<typeof FAILURE>);

export type EventOf<Name extends AgentEvent['event']> = Extract<AgentEvent, { event: Name }>;

const NameSchema = v.object({ event: v.string(), other: text });
const CustomSchema = v.object({ ...COMMON, ...FAILURE });
const SCHEMAS = new Map(Object.entries(FIELDS).map(([name, fields]) => [name, v.object({ ...COMMON, ...fields })]));

function parseAs(name: string, line: unknown): AgentEvent {
  const schema = SCHEMAS.get(name);
  // The schema and the type of each event are both made from FIELDS.
  if (schema) return Object.assign(v.parse(schema, line), { event: name }) as NamedEvent;
  return { event: 'custom', name, ...v.parse(CustomSchema, line) };
}

/** Reads the JSON of one line of a log. null for a value that is no event. */
export function parseEvent(line: unknown): AgentEvent | null {
  const result = v.safeParse(NameSchema, line);
  if (!result.success) return null;
  const { event, other = '' } = result.output;
  if (event !== 'unrecorded') return parseAs(event, line);
  const missed = parseAs(other, line);
  return { event, ts: missed.ts, missed };
}

/** The JSON of an event's line, which `parseEvent` reads back. */
export function encodeEvent(event: AgentEvent): { event: string } & Record<string, unknown> {
  if (event.event === 'unrecorded') {
    const missed = encodeEvent(event.missed);
    return { ...missed, event: 'unrecorded', other: missed.event };
  }
  if (event.event !== 'custom') return event;
  const { name, ...fields } = event;
  return { ...fields, event: name };
}

/** The text of an event's failure, if it has one. */
export function failureOf({ error, message }: Fields<typeof FAILURE>): string | null {
  return error === true ? (message ?? 'failed') : error || null;
}

/** The undo of a merge names no turn: it changes the user's checkout, and leaves the agent as it is. */
export function movesAgent(event: EventOf<'rollback' | 'undo' | 'redo'>): boolean {
  return event.event === 'rollback' || event.to !== undefined;
}

/** Old logs restart their numbers at each prompt, so a number is believed only when it moves forward. */
export function numberTurn(next: number, logged: number | undefined): number {
  return Math.max(next, logged ?? 0);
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

export function abridgeText(text: string, most = MAX_LOGGED_STRING): string {
  const rest = text.length - most;
  return rest > 0 ? `${text.slice(0, most)}… (${rest} more characters)` : text;
}

/** Shortens a tool's input to what a log should hold. */
export function abridge(value: unknown, depth = 0): unknown {
  if (typeof value === 'string') return abridgeText(value);
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_LOGGED_DEPTH) return '…';
  if (Array.isArray(value)) return value.slice(0, MAX_LOGGED_ITEMS).map((item) => abridge(item, depth + 1));
  const entries = Object.entries(value).slice(0, MAX_LOGGED_ITEMS);
  return Object.fromEntries(entries.map(([key, item]) => [key, abridge(item, depth + 1)]));
}
