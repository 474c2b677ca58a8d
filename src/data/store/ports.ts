import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import getPort, { clearLockedPorts } from 'get-port';
import * as v from 'valibot';
import { type Config, PORTS_EACH } from '../../domain/config';
import { Refusal } from '../../domain/refusal';
import { logError } from '../os/debug-log';
import { readIfSound, writeDocument } from '../os/documents';
import { makeFolder } from '../os/files';
import { withLock } from '../os/lock';
import { stateFolder } from '../os/user-folders';

/** Lends blocks of ten ports, across all of the user's workspaces. A folder holds its block for as long as it exists. */

const LeasesSchema = v.object({ version: v.literal(1), firstPorts: v.record(v.string(), v.number()) });

function readLeases(): Record<string, number> {
  return readIfSound(stateFolder('ports.json'), LeasesSchema)?.firstPorts ?? {};
}

export function leasedPort(folder: string): number | undefined {
  return readLeases()[folder];
}

/** Gives the folder the first of `wanted` that no other holds, in place of what it had. */
function claim(folder: string, wanted: readonly number[]): number | undefined {
  makeFolder(stateFolder(), 0o700);
  return withLock(stateFolder('ports.lock'), () => {
    const others = Object.entries(readLeases()).filter(([holder]) => holder !== folder && existsSync(holder));
    const taken = new Set(others.flatMap(([, first]) => [first, first + PORTS_EACH - 1]));
    // Another workspace's range may begin anywhere.
    const port = wanted.find((first) => !blockAt(first).some((each) => taken.has(each)));
    const leases = { version: 1, firstPorts: Object.fromEntries(port ? [...others, [folder, port]] : others) };
    writeDocument(stateFolder('ports.json'), leases);
    return port;
  });
}

/** For a folder that has moved. What listens there is its own, so the ports are not tried. */
export function keepPorts(folder: string, first: number): void {
  claim(folder, [first]);
}

export function blockAt(first: number): number[] {
  return Array.from({ length: PORTS_EACH }, (_, at) => first + at);
}

/** Where nothing may listen, as in a harness's sandbox, the lease alone has to do. */
async function isUnused(first: number): Promise<boolean> {
  clearLockedPorts();
  try {
    const answers = await Promise.all(blockAt(first).map(async (port) => (await getPort({ port })) === port));
    return !answers.includes(false);
  } catch (error) {
    logError('trying ports', error);
    return true;
  }
}

/** Each folder begins its search elsewhere, so a block is seldom used again soon, or wanted by another user. */
function blocksFor(folder: string, { from, to }: Config['ports']): number[] {
  const count = Math.floor((to - from + 1) / PORTS_EACH);
  const start = Number.parseInt(hash('sha1', folder).slice(0, 8), 16);
  return Array.from({ length: count }, (_, at) => from + ((start + at) % count) * PORTS_EACH);
}

/** Returns the first of ten ports on which nothing listens. It tries `earlier` first. */
export async function leasePorts(folder: string, range: Config['ports'], earlier?: number): Promise<number> {
  const blocks = blocksFor(folder, range);
  let wanted = earlier && blocks.includes(earlier) ? [earlier, ...blocks] : blocks;
  for (let port = claim(folder, wanted); port; port = claim(folder, wanted)) {
    if (await isUnused(port)) return port;
    wanted = wanted.filter((other) => other !== port);
  }
  throw new Refusal(
    'no_free_port',
    `No ${PORTS_EACH} ports in a row are free from ${range.from} to ${range.to}.`,
    'Remove agents that you no longer need, or widen the range with `mission-control config set ports.from PORT` or ports.to.',
  );
}
