import * as v from 'valibot';
import type { AgentPaths } from '../../../data/store/paths';
import type { ProcessRef } from '../../../domain/process';
import type { Recording } from '../../record/recording';
import type { HarnessFolders } from '../folders';
import { text } from '../parsing';

const CALL = {
  tool_name: v.fallback(v.string(), 'tool'),
  tool_use_id: text,
  tool_input: v.optional(v.unknown()),
  tool_response: v.optional(v.unknown()),
};

/** Every field that we read from any hook. One that is missing or odd costs only itself. */
export const PayloadSchema = v.object({
  hook_event_name: v.string(),
  session_id: v.fallback(v.string(), ''),
  transcript_path: text,
  cwd: text,
  model: text,
  source: text,
  reason: text,
  prompt: text,
  error: text,
  last_assistant_message: text,
  /** Set in the hooks of a subagent. */
  agent_id: text,
  agent_transcript_path: text,
  ...CALL,
  tool_calls: v.fallback(v.array(v.object(CALL)), []),
  background_tasks: v.fallback(v.array(v.object({ type: text, command: text, description: text })), []),
  session_crons: v.fallback(v.array(v.unknown()), []),
  permission_mode: text,
  permission_suggestions: v.optional(v.unknown()),
  /** What code of ours inside the harness has added. */
  told: v.optional(v.unknown()),
  kind: text,
  turn_id: text,
  token_usage: v.optional(v.unknown()),
});
export type Payload = v.InferOutput<typeof PayloadSchema>;
export type Call = Payload['tool_calls'][number];

/** One call of our hook, for an agent that is recorded. */
export interface Hook {
  agent: AgentPaths;
  payload: Payload;
  /** The harness's process. null where one process serves many sessions. */
  process: ProcessRef | null;
  /** Never throws. */
  record<T>(work: (recording: Recording) => T): T | undefined;
}

/** What a hook decides, in the fields of `hookSpecificOutput`. */
export class Decision {
  readonly fields: object;

  constructor(fields: object) {
    this.fields = fields;
  }
}

/** It may return a `Verdict`, or a text that is told to the model with its next request. */
type Handler = (hook: Hook) => unknown;

/** How a harness's hooks become the record. */
export interface HookAdapter {
  name: string;
  folders?(): HarnessFolders;
  /** The events that we hook, each with its time-out in seconds. */
  events: Record<string, [seconds: number, handler: Handler]>;
  /** Corrects a payload that would mislead, before anything reads it. */
  amend?(payload: Payload): Payload;
  /**
   * Records a session's start, and a payload's `told`. Our code inside the harness also runs the hook itself, with an
   * event named `Report`, and is answered with what this returns.
   */
  hear?(recording: Recording, hook: Hook): object | undefined;
  /** How a session that was started by hand runs. */
  modeOf(payload: Payload, process: ProcessRef): 'interactive' | 'headless' | 'served';
  /** Whether this transcript holds a conversation yet. */
  hasBegun(transcript: string): boolean;
}

/** For a hook that may hold a pause: longer than the most that `maxPauseSeconds` allows, with a checkpoint on top. */
export const HOLDING = 3900;
/** For a hook that waits for a person: a week. */
export const ASKING = 604_800;
export const RECORDING = 300;
/** A harness that is leaving does not wait for longer. */
export const LEAVING = 3;
