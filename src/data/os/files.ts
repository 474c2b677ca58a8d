import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { MAX_DOCUMENT_BYTES } from '../../domain/bounds';
import { errorCode, Refusal } from '../../domain/refusal';
import { decode } from './encoding';

function isAbsent(error: unknown): boolean {
  const code = errorCode(error);
  return code === 'ENOENT' || code === 'ENOTDIR' || code === 'ELOOP';
}

/** Runs `read`, and gives `fallback` when the path is not there. */
export function orElse<T, F>(read: () => T, fallback: F): T | F {
  try {
    return read();
  } catch (error) {
    if (isAbsent(error)) return fallback;
    throw error;
  }
}

export function statOf(path: string): fs.Stats | undefined {
  return orElse(() => fs.statSync(path, { throwIfNoEntry: false }), undefined);
}

/** 0 where there is no file. */
export function sizeOf(path: string): number {
  return statOf(path)?.size ?? 0;
}

export function linkStatOf(path: string): fs.Stats | undefined {
  return orElse(() => fs.lstatSync(path, { throwIfNoEntry: false }), undefined);
}

/** Changes whenever the file does. */
export function stampOf(stats: fs.Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '';
}

export function listFolder(path: string): string[] {
  return orElse(() => fs.readdirSync(path), []);
}

export function canAccess(path: string, mode: number): boolean {
  try {
    fs.accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Undefined where there is no file. */
export function readBytes(path: string, maxBytes: number): Buffer | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > maxBytes) {
    throw new Refusal(
      'bad_file',
      `${path} is not a file of at most ${maxBytes} bytes.`,
      'Move it aside or shorten it.',
    );
  }
  return orElse(() => fs.readFileSync(path), undefined);
}

/** The file as text with no BOM, or undefined where there is none. Stray bytes do not stop it, unlike `readHumanText`. */
export function readText(path: string, maxBytes = MAX_DOCUMENT_BYTES): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && decode(bytes);
}

export function readRange(path: string, start: number, end: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.max(0, end - start));
  const fd = fs.openSync(path, 'r');
  try {
    return buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, start));
  } finally {
    fs.closeSync(fd);
  }
}

export function readLastBytes(path: string, bytes: number): Buffer {
  const size = sizeOf(path);
  return size ? readRange(path, Math.max(0, size - bytes), size) : Buffer.alloc(0);
}

export function readEnd(path: string, bytes: number): string {
  return readLastBytes(path, bytes).toString();
}

/** Replaces a file in one step. Only its owner can read it. */
export function writePrivate(path: string, content: string | Buffer, durable = false): void {
  writeFileAtomic.sync(path, content, { mode: 0o600, fsync: durable });
}

/** Appends whole lines. A line that a crash or a full disk left open is closed first, so it spoils no other. */
export function appendLines(path: string, lines: readonly string[], durable = false): void {
  const fd = fs.openSync(path, 'a+', 0o600);
  try {
    const { size } = fs.fstatSync(fd);
    const last = Buffer.from('\n');
    if (size) fs.readSync(fd, last, 0, 1, size - 1);
    fs.appendFileSync(fd, `${last.toString() === '\n' ? '' : '\n'}${lines.join('\n')}\n`);
    if (durable) fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function makeFolder(path: string, mode?: number): string {
  fs.mkdirSync(path, { recursive: true, mode });
  return path;
}

/** Lets the owner read and write a folder. Returns false for anything else, also for a link to one. */
export function openFolder(path: string): boolean {
  const stats = linkStatOf(path);
  if (stats?.isDirectory() && (stats.mode & 0o700) !== 0o700) fs.chmodSync(path, stats.mode | 0o700);
  return stats?.isDirectory() === true;
}

/** The same for every folder at or under `path`. */
export function makeWritable(path: string): void {
  if (openFolder(path)) for (const name of listFolder(path)) makeWritable(join(path, name));
}

/** Also removes read-only folders, such as Go's module cache. */
export function remove(path: string): void {
  const options = { recursive: true, force: true, maxRetries: 3 };
  try {
    fs.rmSync(path, options);
  } catch {
    makeWritable(path);
    fs.rmSync(path, options);
  }
}

/** Empties a folder but for these names. A link to a folder is not followed. */
export function removeAllBut(folder: string, kept: readonly string[]): void {
  if (!openFolder(folder)) return;
  for (const name of listFolder(folder)) if (!kept.includes(name)) remove(join(folder, name));
}

/** Unlike `fs.cpSync`, it fills a read-only folder before it closes it, and passes over sockets and pipes. */
function copyFolder(from: string, to: string): void {
  const stats = fs.lstatSync(from);
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, 'buffer'), to);
  else if (stats.isFile()) fs.copyFileSync(from, to);
  else if (stats.isDirectory()) {
    fs.mkdirSync(to, 0o700);
    for (const name of fs.readdirSync(from)) copyFolder(join(from, name), join(to, name));
    fs.chmodSync(to, stats.mode);
  } else return;
  fs.lutimesSync(to, stats.atime, stats.mtime);
}

/** Moves a folder to a path that is free. Between disks it is copied, and neither name ever stands for a part of it. */
export function moveFolder(from: string, to: string): void {
  makeFolder(dirname(to));
  const stats = fs.lstatSync(from);
  // A folder gets a new parent only if it can be written to.
  const isClosed = stats.isDirectory() && !(stats.mode & 0o200);
  if (isClosed) fs.chmodSync(from, stats.mode | 0o200);
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    const [draft, old] = [partOf(to), partOf(from)];
    for (const leftover of [draft, old]) remove(leftover);
    copyFolder(from, draft);
    fs.renameSync(draft, to);
    fs.renameSync(from, old);
    remove(old);
  }
  if (isClosed) fs.chmodSync(to, stats.mode);
}

/** What a move between disks leaves beside `path` if it is killed. */
export function partOf(path: string): string {
  return join(dirname(path), `.${basename(path)}.part`);
}

export function makeScratch(): string {
  return fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'mission-control-')));
}

export function withScratch<T>(work: (folder: string) => T): T {
  const folder = makeScratch();
  try {
    return work(folder);
  } finally {
    remove(folder);
  }
}

/** As `withScratch`, for work that yields. */
export async function duringScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = makeScratch();
  try {
    return await work(folder);
  } finally {
    remove(folder);
  }
}

/** The path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  return orElse(() => fs.realpathSync(absolute), null) ?? join(realPath(dirname(absolute)), basename(absolute));
}

/**
 * Bytes that would be freed with this path. A file with hard links counts once all of them were seen, here or by earlier
 * calls with the same `links`. What we may not read counts as nothing.
 */
export function diskUse(path: string, links = new Map<number, number>()): number {
  try {
    const stats = linkStatOf(path);
    if (!stats) return 0;
    if (stats.isDirectory()) return listFolder(path).reduce((sum, name) => sum + diskUse(`${path}/${name}`, links), 0);
    const seen = (links.get(stats.ino) ?? 0) + 1;
    if (stats.nlink > 1) links.set(stats.ino, seen);
    return seen >= stats.nlink ? stats.blocks * 512 : 0;
  } catch (error) {
    if (errorCode(error) === 'EACCES') return 0;
    throw error;
  }
}
