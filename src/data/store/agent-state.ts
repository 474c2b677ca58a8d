import * as v from 'valibot';
import { AgentSpecSchema } from '../../domain/agent';
import { AgentStateSchema } from '../../domain/agent-state';
import { ProcessRefSchema } from '../../domain/process';
import { readIfSound, writeDocument } from '../os/documents';
import type { AgentPaths } from './paths';

const VERSION = 2;

export const SavedStateSchema = v.object({
  version: v.literal(VERSION),
  /**
   * Release 0.3.0 writes none. It reads this version, and must while it records, but it would take a command for
   * plain text and pass over a mode.
   */
  revision: v.optional(v.number()),
  state: AgentStateSchema,
  /** A copy of agent.json. */
  spec: AgentSpecSchema,
  /** How many bytes of each log the state includes. */
  logged: v.object({ audit: v.number(), unrecorded: v.number() }),
  /** It is ahead of the state's own while a turn's start is being logged. */
  nextTurn: v.number(),
  /** Processes of an older build that outlived the migration. */
  older: v.array(ProcessRefSchema),
});
export type SavedState = Omit<v.InferOutput<typeof SavedStateSchema>, 'version'>;

export function readSavedState(agent: AgentPaths): SavedState | undefined {
  return readIfSound(agent.file('saved-state.json'), SavedStateSchema, VERSION);
}

export function writeSavedState(agent: AgentPaths, saved: SavedState): void {
  writeDocument(agent.file('saved-state.json'), { version: VERSION, revision: 1, ...saved });
}
