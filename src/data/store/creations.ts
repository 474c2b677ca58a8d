import { constants } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { SandboxSchema, TargetSchema } from '../../domain/agent';
import { readDocument, writeDocument } from '../os/documents';
import { canAccess, listFolder, makeFolder, remove } from '../os/files';
import { acquire, isLocked, withLock } from '../os/lock';
import { AgentPaths } from './paths';

/**
 * While an agent is being created, `.creating/NAME.json` lists what was made for it, and its creator holds
 * `.creating/NAME.lock`. A record whose lock is free was left by a creator that was killed.
 */

const CreationSchema = v.object({
  version: v.literal(1),
  startedAt: v.number(),
  /** Marks the processes of the set-up command. */
  tag: v.string(),
  /** The files that the user had put in the agent's folder. They stay. */
  userFiles: v.nullable(v.array(v.string())),
  worktrees: v.array(v.object({ path: v.string(), commonDir: v.string(), branches: v.array(v.string()) })),
  /** What the teardown command needs, and the worktrees that it is to run in. */
  teardown: v.optional(
    v.object({
      id: v.string(),
      port: v.optional(v.number()),
      sandbox: v.optional(SandboxSchema),
      worktrees: v.array(TargetSchema),
    }),
  ),
});
export type Creation = v.InferOutput<typeof CreationSchema>;

/** Long enough to outlast a process that only looks whether the lock is taken. */
const PROBE_MS = 100;

function folderOf(root: string): string {
  return join(root, '.creating');
}

function fileOf({ root, name }: AgentPaths, extension: 'json' | 'lock'): string {
  return join(folderOf(root), `${name}.${extension}`);
}

export function readCreation(agent: AgentPaths): Creation | undefined {
  return readDocument(fileOf(agent, 'json'), CreationSchema);
}

export function writeCreation(agent: AgentPaths, creation: Creation): void {
  writeDocument(fileOf(agent, 'json'), creation);
}

export function removeCreation(agent: AgentPaths): void {
  remove(fileOf(agent, 'json'));
}

/** Returns the lock's release, or null while another process is creating this agent. */
export function lockCreation(agent: AgentPaths): (() => void) | null {
  // The release deletes the lock file. The outer lock keeps others from locking a file that was just deleted.
  const outer = join(makeFolder(folderOf(agent.root), 0o700), 'lock');
  const release = withLock(outer, () => acquire(fileOf(agent, 'lock'), PROBE_MS));
  if (!release) return null;
  return () =>
    withLock(outer, () => {
      remove(fileOf(agent, 'lock'));
      release();
    });
}

/** The agents whose creator was killed. */
export function abandonedCreations(root: string): AgentPaths[] {
  return listFolder(folderOf(root))
    .filter((file) => file.endsWith('.json'))
    .map((file) => new AgentPaths(root, file.slice(0, -'.json'.length)))
    .filter((agent) => !canAccess(fileOf(agent, 'lock'), constants.W_OK) || !isLocked(fileOf(agent, 'lock')));
}
