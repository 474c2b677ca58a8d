import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as v from 'valibot';
import { logError } from '../../data/os/debug-log';
import { readIfSound, writeDocument } from '../../data/os/documents';
import { listFolder, makeFolder, realPath, remove } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import { killProcessTree } from '../../data/os/processes';
import { slugOf } from '../../data/os/user-folders';
import { leasedPort, leasePorts } from '../../data/store/ports';
import { makeWorktreeFolder, worktreeFolder, worktreeFolders } from '../../data/store/worktree-folder';
import { SandboxSchema, setupTag, type Target, TargetSchema } from '../../domain/agent';
import type { Suite } from '../../domain/check';
import { type CopyPlace, PreparedCopy } from '../checkout/prepared-copy';
import { runCheck } from './run-check';
import { tearDown } from './run-teardown';

/** Each project has a few prepared copies. A later one is made only when the earlier ones are in use. */

export interface CheckContext {
  root: string;
  progress(text: string): void;
  stop?: AbortSignal;
}

/** No agent can have this name. */
const COPIES = '.checks';
const POOL_SIZE = 3;
const QUEUE_POLL_MS = 100;

/** A copy has this file while it is lent. It names the repo if the teardown command is still to run. */
const IN_USE = 'in-use';
const UseSchema = v.object({
  version: v.literal(1),
  repo: v.nullable(TargetSchema),
  sandbox: v.optional(SandboxSchema),
});

/** Takes the first of these locks that is free, or comes free. */
export async function takeAny(
  locks: readonly string[],
  { progress, stop }: CheckContext,
): Promise<{ at: number; release(): void }> {
  for (let tries = 0; ; tries++) {
    for (const [at, lock] of locks.entries()) {
      const release = acquire(lock, 0);
      if (release) return { at, release };
    }
    if (!tries) progress('Waiting for an earlier check');
    await delay(QUEUE_POLL_MS);
    stop?.throwIfAborted();
  }
}

function tagOf(folder: string): string {
  return `check-${hash('sha1', folder)}`;
}

/** docker compose, among others, names a project after its folder. So no two copies share a name. */
function pathIn(folder: string): string {
  return join(folder, basename(folder));
}

function runnerIn(
  folder: string,
  repo: Target | null,
  { sandbox, teardown }: Suite,
  context: CheckContext,
): CopyPlace['run'] {
  const { root, stop } = context;
  const cwd = pathIn(folder);
  const worktree = { path: cwd, commonDir: repo?.commonDir ?? join(cwd, '.git'), project: repo?.project };
  return async ({ role, ...command }, theUsers) => {
    const readable = [join(folder, 'shadows')].filter((path) => existsSync(path));
    const confinement = sandbox && !theUsers ? { root, sandbox, worktree, readable } : undefined;
    const leavesRunning = role === 'setup' && !!teardown;
    const tag = leavesRunning ? setupTag(tagOf(folder)) : tagOf(folder);
    const until = role === 'teardown' ? undefined : stop;
    const end = await runCheck({ ...command, cwd, tag, stop: until, confinement, leavesRunning });
    until?.throwIfAborted();
    return end;
  };
}

/** A check that was killed has left its commands running, and what its `setup` started. */
async function endKilledCheck(root: string, folder: string): Promise<void> {
  if (!existsSync(join(folder, IN_USE))) return;
  await killProcessTree({ tag: tagOf(folder) });
  const { repo, sandbox } = readIfSound(join(folder, IN_USE), UseSchema) ?? {};
  const [path, owner] = [pathIn(folder), { id: folder, port: leasedPort(folder) }];
  const warnings = repo ? await tearDown(root, { ...repo, path, gitDir: join(path, '.git') }, owner, sandbox) : [];
  for (const warning of warnings) logError('tearing down a scratch copy', warning);
  await killProcessTree({ tag: setupTag(tagOf(folder)) });
}

/** Lends a copy of the project that `repo` belongs to. Agents with no repo share a pool. */
export async function withCopy<T>(
  repo: Target | null,
  suite: Suite,
  context: CheckContext,
  work: (copy: PreparedCopy) => Promise<T>,
): Promise<T> {
  const { root, progress } = context;
  const project = repo?.project ?? join(root, 'agents');
  const copies = realPath(makeFolder(join(makeWorktreeFolder(root, worktreeFolder(root, project)), COPIES), 0o700));
  // What ran in a sandbox must not leave installed code behind for a check that runs outside.
  const name = slugOf([root, project, suite.sandbox?.kind].join(), basename(project));
  const folders = Array.from({ length: POOL_SIZE }, (_, at) => join(copies, `${name}-${at + 1}`));
  const { at, release } = await takeAny(
    folders.map((folder) => `${folder}.lock`),
    context,
  );
  const [folder = ''] = folders.splice(at, 1);
  const inUse = join(folder, IN_USE);
  try {
    await endKilledCheck(root, folder);
    makeFolder(folder);
    const use = { version: 1, repo: suite.teardown ? repo : null, sandbox: suite.sandbox };
    writeDocument(inUse, use);
    const run = runnerIn(folder, repo, suite, context);
    const owner = { id: folder, port: await leasePorts(folder, suite.ports, leasedPort(folder)) };
    const place = { root, folder, path: pathIn(folder), siblings: folders.map(pathIn), owner, progress, run };
    const copy = new PreparedCopy(place, suite);
    return await work(copy).finally(async () => {
      await copy.tearDown();
      if (suite.teardown) await killProcessTree({ tag: setupTag(tagOf(folder)) });
    });
  } finally {
    remove(inUse);
    release();
  }
}

/** Deletes the workspace's copies that no check is using. */
export async function removeCopies(root: string): Promise<void> {
  for (const copies of worktreeFolders(root, join(root, COPIES)).map((folder) => join(folder, COPIES))) {
    for (const lock of listFolder(copies).filter((name) => name.endsWith('.lock'))) {
      const release = acquire(join(copies, lock), 0);
      if (!release) continue;
      const folder = join(realPath(copies), basename(lock, '.lock'));
      await endKilledCheck(root, folder);
      remove(folder);
      release();
    }
  }
}
