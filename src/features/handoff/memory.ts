import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { readDocument, writeDocument } from '../../data/os/documents';
import { listFolder, makeFolder, writePrivate } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import { type FailedSave, FailedSaveSchema } from '../../domain/handoff';
import { type Problem, Refusal } from '../../domain/refusal';
import { timeStamp } from './dates';
import { type Checkout, isCopy, type Project } from './project';

const texts = v.array(v.string());
const MemorySchema = v.object({
  version: v.literal(1),
  /** The text that was last taken in from this file. */
  base: v.optional(v.string()),
  seen: v.optional(v.object({ active: texts, next: texts }), { active: [], next: [] }),
  /** The harness that last started in this checkout. */
  author: v.optional(v.string()),
  failure: v.optional(FailedSaveSchema),
});
type Memory = v.InferOutput<typeof MemorySchema>;

function folderOf({ here }: Project): string {
  return join(here.commonDir, 'mission-control');
}

export function homeMemory(project: Project): string {
  return join(folderOf(project), 'handoff.json');
}

/** It lies in the worktree's own git folder, so it goes when the worktree does. */
export function copyMemory({ gitDir }: Pick<Checkout, 'gitDir'>): string {
  return join(gitDir, 'mission-control', 'handoff-copy.json');
}

export function ownMemory(project: Project): string {
  return isCopy(project) ? copyMemory(project.here) : homeMemory(project);
}

export function readMemory(path: string): Memory {
  return readDocument(path, MemorySchema) ?? v.parse(MemorySchema, { version: 1 });
}

export function remember(path: string, change: Partial<Memory>): void {
  const before = readMemory(path);
  const after = { ...before, ...change };
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  makeFolder(dirname(path), 0o700);
  writeDocument(path, after);
}

export function rememberFailure(path: string, problem: Problem): void {
  remember(path, { failure: { ...problem, at: Date.now() } });
}

/** A save from any checkout's copy that has not been mended. */
export function copyFailure({ here: { commonDir } }: Project): FailedSave | undefined {
  const linked = listFolder(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
  return [commonDir, ...linked].map((gitDir) => readMemory(copyMemory({ gitDir })).failure).find(Boolean);
}

/** Keeps text that no commit holds and that is about to be replaced, and gives the path. */
export function saveBackup(project: Project, text: string): string {
  const name = `handoff-replaced-${timeStamp(Date.now()).replace(/[-:]/g, '')}-${randomUUID().slice(0, 4)}.md`;
  const path = join(makeFolder(folderOf(project), 0o700), name);
  writePrivate(path, `${text.trimEnd()}\n`, true);
  return path;
}

/** Commands in one clone share one file, so they hold a lock. The kernel releases it if the process dies. */
export async function withHandoffLock<T>(project: Project, waitMs: number, work: () => Promise<T>): Promise<T> {
  const release = acquire(join(makeFolder(folderOf(project), 0o700), 'handoff-turn'), waitMs);
  if (!release) throw new Refusal('busy', 'Another command is saving this hand-off.', 'Try again in a moment.');
  try {
    return await work();
  } finally {
    release();
  }
}
