import { hash } from 'node:crypto';
import { existsSync, readFileSync, readlinkSync, renameSync, type Stats, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeFolder, orElse, readText, statOf } from '../os/files';

/**
 * An agent waits for each checkpoint, and starting git takes longer than these few small writes. The libraries that
 * could do them are asynchronous, and the recorder must not yield. Only for our own repos.
 */

export function loosePath(objects: string, id: string): string {
  return join(objects, id.slice(0, 2), id.slice(2));
}

type ObjectType = 'blob' | 'tree' | 'commit';

function withHeader(type: ObjectType, content: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
}

export function objectId(type: ObjectType, content: Buffer, format = 'sha1'): string {
  return hash(format, withHeader(type, content));
}

export function writeObject(objects: string, type: ObjectType, content: Buffer, format?: string): string {
  const id = objectId(type, content, format);
  const path = loosePath(objects, id);
  if (existsSync(path)) return id;
  // `git prune` clears away files of this name.
  const draft = join(makeFolder(dirname(path)), `tmp_obj_${process.pid}`);
  // An import would slow every hook.
  const { constants, deflateSync } = process.getBuiltinModule('zlib');
  writeFileSync(draft, deflateSync(withHeader(type, content), { level: constants.Z_BEST_SPEED }));
  renameSync(draft, path);
  return id;
}

/** The entry that a tree has for this file or link. `idOf` gives the id of its content, and may store that. */
export function entryOfFile(file: string, stats: Stats, idOf: (content: Buffer) => string): string {
  if (!stats.isFile()) return `120000 ${idOf(readlinkSync(file, 'buffer'))}`;
  return `${stats.mode & 0o100 ? '100755' : '100644'} ${idOf(readFileSync(file))}`;
}

/** Undefined for an object that is packed, or missing. */
export function readLooseObject(objects: string, id: string): Buffer | undefined {
  const { inflateSync } = process.getBuiltinModule('zlib');
  const whole = orElse(() => inflateSync(readFileSync(loosePath(objects, id))), undefined);
  return whole?.subarray(whole.indexOf(0) + 1);
}

/** Where HEAD stands, if plain files say so. For a packed ref, or any other kind, git must be asked. */
export function readLooseHead(gitDir: string, commonDir: string): { id: string; ref: string } | undefined {
  const head = readText(join(gitDir, 'HEAD'))?.trim() ?? '';
  const [, ref = 'HEAD'] = /^ref: (refs\/heads\/.+)$/.exec(head) ?? [];
  const file = join(commonDir, ref);
  const id = ref === 'HEAD' ? head : statOf(file)?.isFile() && readText(file)?.trim();
  return id && /^[0-9a-f]{40,64}$/.test(id) ? { id, ref } : undefined;
}
