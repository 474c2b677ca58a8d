import { join } from 'node:path';
import * as v from 'valibot';
import { readAs, text } from '../../core/harness/parsing';
import { listFolder } from '../../data/os/files';
import { inspectProcess } from '../../data/os/processes';
import type { AgentState } from '../../domain/agent-state';
import { folders } from './folders';

const PresenceSchema = v.object({
  status: v.string(),
  statusUpdatedAt: v.number(),
  waitingFor: v.optional(v.string()),
  sessionId: text,
  startedAt: v.optional(v.number()),
});
type Presence = v.InferOutput<typeof PresenceSchema>;

function presenceBy(pid: number): Presence | undefined {
  return readAs(PresenceSchema, join(folders().home, `sessions/${pid}.json`));
}

/** What a running Claude Code says of itself. */
export function presenceOf({ process }: AgentState): Presence | undefined {
  return process ? presenceBy(process.pid) : undefined;
}

/** The same before any hook has told its process, when the one that we launched may be a wrapper around it. */
export function presenceUnder({ process }: AgentState): Presence | undefined {
  const isOurs = (pid = 0): boolean => pid > 1 && (pid === process?.pid || isOurs(inspectProcess(pid)?.parent));
  return listFolder(join(folders().home, 'sessions'))
    .map((name) => Number(/^(\d+)\.json$/.exec(name)?.[1]))
    .flatMap((pid) => (isOurs(pid) && presenceBy(pid)) || [])
    .find(({ startedAt = 0 }) => startedAt > performance.timeOrigin);
}

/** `shell` is at rest too, with a command running in the background. */
export function isAtRest({ status }: Presence): boolean {
  return status === 'idle' || status === 'shell';
}
