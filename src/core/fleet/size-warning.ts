import { existsSync, writeFileSync } from 'node:fs';
import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { logError, orLog } from '../../data/os/debug-log';
import { makeFolder, readText } from '../../data/os/files';
import { startJob } from '../../data/os/jobs';
import { cacheFolder, slugOf } from '../../data/os/user-folders';
import { checkpointBytes } from '../../data/store/checkpoint-size';
import { configOrDefaults } from '../../data/store/config';
import { AgentPaths } from '../../data/store/paths';
import { allAgents } from '../../data/store/workspace';
import type { Fleet } from '../../domain/agent-view';
import { parseJson } from '../../domain/events';

/**
 * Tells when checkpoints have grown past the configured size. Measuring means visiting every file, so the result is
 * cached. A small workspace is measured on the spot, and a large one by a background process, for the next caller.
 */

const MeasurementSchema = v.object({
  version: v.literal(1),
  at: v.number(),
  bytes: v.number(),
  /** It has too many files to be measured on the spot. */
  isLarge: v.boolean(),
});
type Measurement = v.InferOutput<typeof MeasurementSchema>;

const MOST_FILES_ON_THE_SPOT = 400;
const MOST_AGENTS_ON_THE_SPOT = 8;
const LARGE_MAX_AGE_MS = 10 * 60_000;

function cachePath(root: string): string {
  return cacheFolder(`${slugOf(root)}.size.json`);
}

function save(root: string, bytes: number, isLarge: boolean): void {
  const measurement: Measurement = { version: 1, at: Date.now(), bytes, isLarge };
  writeFileSync(cachePath(root), JSON.stringify(measurement), { mode: 0o600 });
}

/** Brings the cached size up to date, if there is one. */
export function remeasure(root: string): void {
  orLog('measuring the checkpoints', () => {
    if (!existsSync(cachePath(root))) return;
    const agents = allAgents(root);
    const small = checkpointBytes(root, agents, MOST_FILES_ON_THE_SPOT);
    save(root, small ?? checkpointBytes(root, agents), small === undefined);
  });
}

function currentBytes({ workspace: root, agents }: Fleet, limit: number): number {
  const stored = parseJson(readText(cachePath(root)) ?? '');
  const last = v.is(MeasurementSchema, stored) ? stored : undefined;
  if (last && Date.now() - last.at < LARGE_MAX_AGE_MS) {
    const mayHaveChanged = last.bytes > limit || agents.some(({ lastActivity }) => lastActivity >= last.at);
    if (last.isLarge || !mayHaveChanged) return last.bytes;
  }
  const paths = agents.map(({ name }) => new AgentPaths(root, name));
  const bytes =
    paths.length > MOST_AGENTS_ON_THE_SPOT ? undefined : checkpointBytes(root, paths, MOST_FILES_ON_THE_SPOT);
  makeFolder(cacheFolder(), 0o700);
  // Saved first, so that only one background process is started.
  save(root, bytes ?? last?.bytes ?? 0, bytes === undefined);
  if (bytes !== undefined) return bytes;
  startJob('measure', [root]);
  return last?.bytes ?? 0;
}

export function sizeWarnings(fleet: Fleet, trashBytes: number): string[] {
  if (!fleet.agents.length && !trashBytes) return [];
  try {
    const limit = configOrDefaults(fleet.workspace).warnDiskBytes;
    const bytes = currentBytes(fleet, limit - trashBytes) + trashBytes;
    if (bytes <= limit) return [];
    return [
      `Checkpoints${trashBytes ? ' and the trash' : ''} use ${prettyBytes(bytes)}, over the ${prettyBytes(limit)} of "warnDiskBytes" in the config. \`mission-control gc\` frees space, and more with --keep 20.`,
    ];
  } catch (error) {
    logError('measuring the checkpoints', error);
    return [];
  }
}
