import * as v from 'valibot';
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
  background_tasks: v.fallback(v.array(v.object({ type: text })), []),
  kind: text,
  turn_id: text,
  token_usage: v.optional(v.unknown()),
});
export type Payload = v.InferOutput<typeof PayloadSchema>;
export type Call = Payload['tool_calls'][number];
