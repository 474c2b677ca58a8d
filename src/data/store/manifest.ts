import { join } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { Refusal } from '../../domain/refusal';
import { refuseNewer } from '../os/documents';
import { readText, writePrivate } from '../os/files';
import { withLock } from '../os/lock';

const ManifestSchema = v.looseObject({
  version: v.literal(1),
  agents: v.custom<Record<string, unknown>>((value) => typeof value === 'object' && !!value && !Array.isArray(value)),
  /** The repo that agents of this workspace work on by default. */
  project: v.optional(v.string()),
});
export type Manifest = v.InferOutput<typeof ManifestSchema>;

const EntrySchema = v.looseObject({ status: v.optional(v.string()), pid: v.nullish(v.number()) });
type ManifestEntry = v.InferOutput<typeof EntrySchema>;

export function manifestPath(root: string): string {
  return join(root, 'manifest.json');
}

/** Refuses a manifest that is damaged, newer or someone else's. */
export function readManifest(root: string): Manifest | undefined {
  const path = manifestPath(root);
  const text = readText(path);
  if (!text?.trim()) return undefined;
  const value = parseJson(text);
  if (value === undefined) {
    throw new Refusal(
      'corrupt_manifest',
      `${path} is not valid JSON, and is left as it is.`,
      'Move it aside: agents are found by their folders, and a new one is written.',
    );
  }
  if (v.is(v.object({ agents: v.unknown() }), value)) refuseNewer(path, value);
  if (v.is(ManifestSchema, value)) return value;
  throw new Refusal(
    'foreign_manifest',
    `${path} belongs to another program, so ${root} is not a workspace.`,
    'Choose another folder with --workspace.',
  );
}

export function manifestEntry(manifest: Manifest | undefined, name: string): ManifestEntry | undefined {
  const entry = manifest && Object.hasOwn(manifest.agents, name) ? manifest.agents[name] : undefined;
  return entry !== undefined && v.is(EntrySchema, entry) ? entry : undefined;
}

export function updateManifest(root: string, change: (manifest: Manifest) => void): void {
  withLock(join(root, '.manifest.lock'), () => {
    const manifest = readManifest(root) ?? { version: 1, created: Date.now(), agents: {} };
    change(manifest);
    writePrivate(manifestPath(root), `${JSON.stringify(manifest, null, 2)}\n`);
  });
}

export function updateManifestEntry(root: string, name: string, fields: object): void {
  updateManifest(root, (manifest) => {
    const fresh = { status: 'pending', spawnedAt: Date.now(), completedAt: null, pid: null };
    manifest.agents = { ...manifest.agents, [name]: { ...fresh, ...manifestEntry(manifest, name), ...fields } };
  });
}
