import { join } from 'node:path';
import * as v from 'valibot';
import { readText } from '../../data/os/files';
import type { AgentState } from '../../domain/agent-state';
import { parseJson } from '../../domain/events';
import { folders } from './folders';

const PresenceSchema = v.object({
  status: v.string(),
  statusUpdatedAt: v.number(),
  waitingFor: v.optional(v.string()),
});
type Presence = v.InferOutput<typeof PresenceSchema>;

/** What a running Claude Code says of itself. */
export function presenceOf({ process }: AgentState): Presence | undefined {
  const value = process && parseJson(readText(join(folders().home, `sessions/${process.pid}.json`)) ?? '');
  return v.is(PresenceSchema, value) ? value : undefined;
}

/** `shell` is at rest too, with a command running in the background. */
export function isAtRest({ status }: Presence): boolean {
  return status === 'idle' || status === 'shell';
}
