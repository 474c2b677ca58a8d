import { chmodSync, type Dirent, readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { linkStatOf, listFolder, remove } from '../../data/os/files';

/** What a copy holds beside its commit: submodules, included files, what `setup` made, and what commands left. */

/** For each file, link and folder: what it was like. */
export type Extras = Map<string, string>;

export type IsKept = ((path: string) => boolean) | undefined;

const [FOLDER, LINK] = ['folder', 'link'];

/** Without the time of its last change of status, which a package manager's hard link elsewhere would move. */
function stampOf(stats: Stats): string {
  if (stats.isDirectory()) return FOLDER;
  return `${stats.isSymbolicLink() ? LINK : stats.mode}:${stats.ino}:${stats.size}:${stats.mtimeMs}`;
}

export function linksAmong(extras: Extras): string[] {
  return [...extras].flatMap(([path, stamp]) => (stamp.startsWith(LINK) ? path : []));
}

export function isEnvFile(path: string): boolean {
  return /(^|\/)\.env[^/]*$/.test(path) && !path.includes('node_modules/');
}

function inside(root: string, folder: string): string[] {
  return listFolder(join(root, folder)).map((name) => `${folder}/${name}`);
}

/** The outermost extras: what git lists as untracked, and the files of each submodule. */
export function topsOf(root: string, untracked: readonly string[], submodules: readonly string[]): string[] {
  return [...untracked.map((path) => path.replace(/\/$/, '')), ...submodules.flatMap((path) => inside(root, path))];
}

/** What git never lists: sockets, pipes and nested git folders, in those of the tracked `folders` that changed `since` then. */
export function unlistedIn(root: string, folders: Iterable<string>, since: number): string[] {
  return [...folders].flatMap((folder) => {
    const stats = linkStatOf(join(root, folder));
    if (!stats?.isDirectory() || stats.ctimeMs < since) return [];
    const isUnlisted = (entry: Dirent): boolean =>
      entry.isSocket() || entry.isFIFO() || (entry.name === '.git' && folder !== '.');
    return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) =>
      isUnlisted(entry) ? join(folder, entry.name) : [],
    );
  });
}

export function readExtras(root: string, tops: readonly string[], isKept: IsKept): Extras {
  const extras: Extras = new Map();
  const visit = (path: string): void => {
    const stats = isKept?.(path) ? undefined : linkStatOf(join(root, path));
    if (stats) extras.set(path, stampOf(stats));
    if (stats?.isDirectory()) inside(root, path).forEach(visit);
  };
  tops.forEach(visit);
  return extras;
}

/** Deletes every extra that is neither `wanted` nor kept. Returns whether all that are wanted are still as they were. */
export function sweepExtras(root: string, tops: readonly string[], wanted: Extras, isKept: IsKept): boolean {
  let unchanged = 0;
  const stays = (path: string): boolean => {
    if (isKept?.(path)) return true;
    const place = join(root, path);
    const stats = linkStatOf(place);
    if (!stats) return false;
    const isWanted = wanted.get(path) === stampOf(stats);
    if (isWanted) unchanged++;
    const isEntered = stats.isDirectory() && (isWanted || isKept);
    if (isEntered && !isWanted) chmodSync(place, stats.mode | 0o700);
    const staying = isEntered ? inside(root, path).filter(stays) : [];
    if (isWanted || staying.length) return true;
    remove(place);
    return false;
  };
  tops.forEach(stays);
  return unchanged === wanted.size;
}
