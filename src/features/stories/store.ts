import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readDocument, readIfKnown, writeDocument } from '../../data/os/documents';
import { listFolder, makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { saveEnvironment } from '../../data/os/saved-environment';
import { AnyRunSchema } from '../../data/store/migrate/run';
import { type Move, movedPath } from '../../domain/moves';
import { RUN_VERSION, type Run } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';

export function runFile(
  root: string,
  id: string,
  name: 'run.json' | 'retro.md' | 'engine.lock' | 'logs' | 'left',
): string {
  return join(root, 'runs', id, name);
}

/** This file exists while a run needs an engine. It holds the environment of the command that started the run. */
export function liveFile(root: string, id: string): string {
  return join(root, 'runs', 'live', id);
}

function idsIn(folder: string): string[] {
  return listFolder(folder)
    .filter((name) => /^\d+$/.test(name))
    .sort((a, b) => Number(b) - Number(a));
}

/** Newest first. */
export function runIds(root: string): string[] {
  return idsIn(join(root, 'runs'));
}

export function liveIds(root: string): string[] {
  return idsIn(liveFile(root, ''));
}

export function isLive(root: string, id: string): boolean {
  return existsSync(liveFile(root, id));
}

export function markLive(root: string, id: string): void {
  makeFolder(liveFile(root, ''), 0o700);
  saveEnvironment(liveFile(root, id), process.env, true);
}

export function readRun(root: string, id: string): Run | undefined {
  return readDocument(runFile(root, id, 'run.json'), AnyRunSchema, RUN_VERSION);
}

/** Returns undefined for a damaged run, so that it does not block commands about other runs. */
export function readableRun(root: string, id: string): Run | undefined {
  return readIfKnown(runFile(root, id, 'run.json'), AnyRunSchema, RUN_VERSION);
}

export function requireRun(root: string, id: string): Run {
  const run = readRun(root, id);
  if (run) return run;
  throw new Refusal('not_a_run', `There is no run of stories ${id}.`, 'See `mission-control goal list`.');
}

export function saveRun(root: string, run: Run): Run {
  makeFolder(join(root, 'runs', run.id), 0o700);
  writeDocument(runFile(root, run.id, 'run.json'), run, true);
  return run;
}

/** Every change to a run is made under this lock. Without an id, it is the lock for starting one. */
export function withRunLock<T>(root: string, id: string | null, work: () => T): T {
  return withLock(join(makeFolder(join(root, 'runs', id ?? ''), 0o700), 'lock'), work);
}

export function holdsLease(current: Run, held: Pick<Run, 'lease'>): boolean {
  return current.status === 'active' && current.lease === held.lease;
}

/** Runs `work` on the newest state, unless the run was cancelled or resumed since `held` was read. */
export function underLease<T>(root: string, held: Run, work: (current: Run) => T): T {
  return withRunLock(root, held.id, () => {
    const current = requireRun(root, held.id);
    if (holdsLease(current, held)) return work(current);
    throw new Refusal('lease_lost', `Goal ${held.id} was cancelled.`, '');
  });
}

/** Lets runs be resumed after their project has moved. */
export function relocateRuns(root: string, moves: readonly Move[]): void {
  for (const id of runIds(root)) {
    withRunLock(root, id, () => {
      const run = readableRun(root, id);
      const project = run && movedPath(run.settings.project, moves);
      if (project && project !== run.settings.project)
        saveRun(root, { ...run, settings: { ...run.settings, project } });
    });
  }
}
