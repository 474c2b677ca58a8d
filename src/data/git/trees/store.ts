import { copyFileSync, existsSync, linkSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode, Refusal } from '../../../domain/refusal';
import { listFolder, makeFolder, remove } from '../../os/files';
import { anyExit, lineJoined } from '../git';
import { makeGitFolder, storeGit, type Tree } from './tree';

/** Returns false if the source is gone, as while it is being repacked. */
function linkObject(source: string, destination: string): boolean {
  try {
    linkSync(source, destination);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return false;
    if (errorCode(error) === 'EEXIST') return true;
    copyFileSync(source, `${destination}.tmp`);
    renameSync(`${destination}.tmp`, destination);
  }
  return true;
}

/**
 * Shares a repo's objects by hard link, or by copy across disks. Unlike alternates, that survives the source's gc.
 * Returns whether it got all of them. What is missing gets hashed afresh.
 */
export function linkObjects(source: string, destination: string): boolean {
  let isWhole = true;
  for (const folder of listFolder(source).filter((name) => /^([0-9a-f]{2}|pack)$/.test(name))) {
    makeFolder(join(destination, folder));
    for (const file of listFolder(join(source, folder)).filter((name) =>
      /^[0-9a-f]+$|^(pack|loose).*\.(pack|idx)$/.test(name),
    ))
      isWhole = linkObject(`${source}/${folder}/${file}`, `${destination}/${folder}/${file}`) && isWhole;
  }
  return isWhole;
}

/** Returns whether it has just been made, with every object that the target has now. */
export function ensureStore({ store, objects, target }: Tree): boolean {
  if (!target || existsSync(join(store, 'HEAD'))) return false;
  const isWhole = linkObjects(join(target.commonDir, 'objects'), objects);
  makeGitFolder(store, target.objectFormat, ['bare = true']);
  return isWhole;
}

/** Writes a loose ref, which saves a git process in every turn. The caller holds the agent's lock. */
export function writeRef({ store }: Pick<Tree, 'store'>, ref: string, id: string): void {
  const path = join(store, ref);
  makeFolder(dirname(path));
  writeFileSync(`${path}.lock`, `${id}\n`);
  renameSync(`${path}.lock`, path);
}

/** Reads each object in full, so a restore never starts on what it cannot finish. */
export function requireObjects(tree: Tree, ids: readonly string[]): void {
  if (!ids.length) return;
  const options = { input: lineJoined(ids), stdout: 'ignore', allow: anyExit } as const;
  const args = ['pack-objects', '-q', '--stdout', '--no-reuse-object', '--window=0', '--compression=0'];
  const { code, stderr } = storeGit(tree)(args, options);
  if (code !== 0) throw damaged(tree, stderr);
}

export function damaged({ root }: Tree, cause: string): Refusal {
  return new Refusal(
    'checkpoint_damaged',
    `A checkpoint of ${root} is missing objects (${cause.split('\n')[0]}). Nothing was changed.`,
    'Choose another turn, or bring the workspace back from a backup.',
  );
}

/** Under the agent's lock, a lock on our own index can only be what a killed git left. */
export function clearIndexLock({ scan }: Tree): void {
  remove(join(scan, 'index.lock'));
}

export function packLooseObjects(tree: Tree): void {
  storeGit(tree)(['repack', '-d', '-q', '-n']);
}
