import { existsSync } from 'node:fs';
import { type Recording, recordSafely } from '../../core/record/recording';
import type { AgentPaths } from '../../data/store/paths';
import type { Conversation } from '../../domain/checkpoint';
import type { Prompt } from '../../domain/prompt';
import type { PiContext } from './api';

/** What the parts of the extension share while a session is open. */
export interface Link {
  /** Unset where this pi is not recorded. */
  agent?: AgentPaths;
  /** After a live rewind pi still holds the undone messages, so each request is made from `kept` and what came after `at`. */
  rewind?: { kept: unknown[]; at: number };
  /** The last prompt that we gave a pi in a pane, until its end is recorded. */
  handed?: Prompt;
  /** Hands pi what was sent with `--now`. The model gets it when the running tools have ended. */
  steer?(): void;
}

export function record<T>({ agent }: Link, work: (recording: Recording) => T): T | undefined {
  return agent && recordSafely(agent, work);
}

/** pi writes the file only with its first reply. Until then there is nothing to go back to but an empty conversation. */
export function placeOf({ sessionManager }: Pick<PiContext, 'sessionManager'>): Conversation | undefined {
  const file = sessionManager.getSessionFile();
  return file ? { file, mark: (existsSync(file) && sessionManager.getLeafId()) || '' } : undefined;
}
