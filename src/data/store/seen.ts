import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { orLog } from '../os/debug-log';
import { readIfSound, writeDocument } from '../os/documents';
import type { AgentPaths } from './paths';

const SeenSchema = v.object({ version: v.literal(1), turn: v.number() });

/** The last turn whose reply the user has read, or -1. */
export function readSeen(agent: AgentPaths): number {
  return readIfSound(agent.file('seen.json'), SeenSchema)?.turn ?? -1;
}

/** A workspace that cannot be written can still be read, and its replies then stay unread. */
export function markSeen(agent: AgentPaths, turn: number): void {
  const seen = { version: 1, turn } as const;
  orLog(`marking the reply of ${agent.name} as read`, () => {
    if (existsSync(agent.home) && turn > readSeen(agent)) writeDocument(agent.file('seen.json'), seen);
  });
}
