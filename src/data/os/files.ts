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

export function readEnd(path: string, bytes: number): string {
  const size = statOf(path)?.size ?? 0;
  return size ? readRange(path, Math.max(0, size - bytes), size).toString() : '';
}

/** Replaces a file in one step. Only its owner can read it. */
export function writePrivate(path: string, content: string | Buffer, durable = false): void {
  writeFileAtomic.sync(path, content, { mode: 0o600, fsync: durable });
}

/** Appends whole lines. A line that a crash or a full disk left open is closed first, so it spoils no other. */
export function appendLines(path: string, lines: readonly string[]): void {
  const fd = fs.openSync(path, 'a+', 0o600);
  try {
    const { size } = fs.fstatSync(fd);
    const last = Buffer.from('\n');
    if (size) fs.readSync(fd, last, 0, 1, size - 1);
    fs.appendFileSync(fd, `${last.toString() === '\n' ? '' : '\n'}${lines.join('\n')}\n`);
  } finally {
    fs.closeSync(fd);
  }
}

export function makeFolder(path: string, mode?: number): string {
  fs.mkdirSync(path, { recursive: true, mode });
  return path;
}

function makeWritable(path: string): void {
  if (!linkStatOf(path)?.isDirectory()) return;
  fs.chmodSync(path, 0o700);
  for (const name of listFolder(path)) makeWritable(join(path, name));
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

/** Moves a folder to a path that is free. Between disks it is copied, and gets its new name only once it is whole. */
export function moveFolder(from: string, to: string): void {
  makeFolder(dirname(to));
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    remove(`${to}.part`);
    fs.cpSync(from, `${to}.part`, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    fs.renameSync(`${to}.part`, to);
    remove(from);
  }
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

/** Bytes that would be freed with this path. A file that is hard-linked elsewhere frees none. */
export function diskUse(path: string): number {
  const stats = linkStatOf(path);
  if (!stats) return 0;
  if (!stats.isDirectory()) return stats.nlink > 1 ? 0 : stats.blocks * 512;
  return listFolder(path).reduce((sum, name) => sum + diskUse(join(path, name)), 0);
}
