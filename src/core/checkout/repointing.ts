import { isUtf8 } from 'node:buffer';
import { existsSync, lutimesSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { linkStatOf, realPath, remove } from '../../data/os/files';
import { isAtOrUnder } from '../../domain/checkpoint';

/** Replaces paths in a text. */
export type Repoint = (text: string) => string;

/** From one folder to another. */
export type FromTo = [from: string, to: string];

const MOST_BYTES = 8 * 1024 * 1024;
const REST_OF_PATH = '[^\\s:;,\'"=()]*';

/** Finds paths in a text, each as one of `folders` and the rest. */
export function pathsIn(folders: readonly string[]): RegExp {
  const choices = folders.map((folder) => folder.replace(/[^\w/]/g, '\\$&')).join('|');
  // It may follow a flag such as -I, but not the start of another path.
  const start = '(?:(?<![\\w.]{2}|[\\w.]/)|(?<=(?:^|\\s)-[A-Z]))';
  return new RegExp(`${start}(${choices})(?![\\w.@+~-])(${REST_OF_PATH})`, 'g');
}

/** Moves each of these folders where it is a whole path, or the start of one. */
export function repointing(moves: readonly FromTo[]): Repoint {
  const destinations = new Map(moves);
  const folders = [...destinations.keys()].sort((a, b) => b.length - a.length);
  const pattern = pathsIn(folders);
  const move = (_: string, folder: string, rest: string): string => destinations.get(folder) + rest;
  return (text) => (folders.some((folder) => text.includes(folder)) ? text.replace(pattern, move) : text);
}

/** The other names that our variables have for these folders, as when the project is reached through a link. */
export function aliasesOf(folders: readonly string[]): string[] {
  const paths = Object.values(process.env).flatMap(
    (value) => value?.match(new RegExp(`(?<![\\w/])/${REST_OF_PATH}`, 'g')) ?? [],
  );
  return [...new Set(paths)].flatMap((path) => {
    const real = existsSync(path) ? realPath(path) : path;
    const folder = real === path ? undefined : folders.find((each) => isAtOrUnder(real, each));
    const rest = real.slice(folder?.length);
    return folder && path.endsWith(rest) ? path.slice(0, path.length - rest.length).replace(/\/$/, '') : [];
  });
}

/** Where a link leads, or what a text file says. */
export function textOf(path: string): string {
  const stats = linkStatOf(path);
  if (stats?.isSymbolicLink()) return readlinkSync(path);
  const bytes = stats?.isFile() && stats.size < MOST_BYTES ? readFileSync(path) : undefined;
  return bytes && !bytes.includes(0) && isUtf8(bytes) ? bytes.toString() : '';
}

/** Puts a repointed `from` at `to`, if it differs. It keeps the file's time, and never writes through a link. */
export function repointFile(from: string, to: string, repoint: Repoint): void {
  const [stats, text] = [linkStatOf(from), textOf(from)];
  const repointed = repoint(text);
  if (!stats || repointed === text) return;
  remove(to);
  if (stats.isSymbolicLink()) symlinkSync(repointed, to);
  else writeFileSync(to, repointed, { mode: stats.mode });
  lutimesSync(to, stats.atime, stats.mtime);
}
