import { join } from 'node:path';
import * as v from 'valibot';
import { readAs } from '../../core/harness/parsing';
import type { AgentState } from '../../domain/agent-state';
import { folders } from './folders';

const PresenceSchema = v.object({
  status: v.string(),
  statusUpdatedAt: v.number(),
  waitingFor: v.optional(v.string()),
});
type Presence = v.InferOutput<typeof PresenceSchema>;

/** What a running Claude Code says of itself. */
export function presenceOf({ process }: AgentState): Presence | undefined {
  return process ? readAs(PresenceSchema, join(folders().home, `sessions/${process.pid}.json`)) : undefined;
}

/** `shell` is at rest too, with a command running in the background. */
export function isAtRest({ status }: Presence): boolean {
  return status === 'idle' || status === 'shell';
}
