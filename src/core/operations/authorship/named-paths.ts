import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import { logError } from '../../../data/os/debug-log';
import { realPath } from '../../../data/os/files';
import { foldCase, ignoresCase, parentsOf } from '../../../data/os/folder-view';
import { isAtOrUnder } from '../../../domain/checkpoint';
import type { Name } from './programs';

/** The path as typed, and where its links lead. A word of a shell line can be anything, and then it is no path. */
function meaningsOf(path: string): string[] {
  try {
    return [...new Set([path, join(realPath(dirname(path)), basename(path)), realPath(path)])];
  } catch (error) {
    logError("following a path in a tool's input", error);
    return [path];
  }
}

/** Absolute paths and globs, to be matched against the files of one tree. */
export class NamedPaths {
  private readonly root: string;
  private readonly isOwn: boolean;
  private readonly fold: (path: string) => string;
  /** Relative to the tree, with what each stands for as a folder. */
  private readonly paths = new Map<string, Name['folder'][]>();
  private readonly globs: { matches: (path: string) => boolean; folder: Name['folder'] }[] = [];
  /** Files in a place that the tree may have had before it was moved or branched. */
  private readonly formerPaths: string[] = [];

  /** `isOwn` says that nobody else works in the tree. */
  constructor(root: string, isOwn: boolean) {
    this.root = root;
    this.isOwn = isOwn;
    this.fold = ignoresCase(root) ? foldCase : (path): string => path;
  }

  addPath({ word, folder }: Name): void {
    const inside = meaningsOf(word).filter((path) => isAtOrUnder(path, this.root));
    if (!inside.length && (this.isOwn || !existsSync(dirname(word)))) this.formerPaths.push(word);
    for (const path of inside.map((each) => this.fold(relative(this.root, each)))) {
      if (path || folder !== 'part') this.paths.set(path, [...(this.paths.get(path) ?? []), folder]);
    }
  }

  addPathOrGlob(name: Name): void {
    const [{ word, folder }, { root }] = [name, this];
    this.addPath(name);
    // The tree's own path may hold brackets, which are no part of the glob.
    const [top, rest] = isAtOrUnder(word, root) ? [root, relative(root, word)] : ['/', word];
    const { base, glob } = picomatch.scan(rest, { nonegate: true });
    const real = glob ? meaningsOf(join(top, base)).find((path) => isAtOrUnder(path, root)) : undefined;
    if (real === undefined) return;
    const under = real === root ? '' : `${this.fold(relative(root, real))}/`;
    const matches = picomatch(this.fold(glob), { nonegate: true });
    this.globs.push({ matches: (path) => path.startsWith(under) && matches(path.slice(under.length)), folder });
  }

  hasExactly(path: string): boolean {
    return this.paths.has(this.fold(path)) || this.formerPaths.some((former) => former.endsWith(`/${path}`));
  }

  /** Whether a glob matches the file, or a folder holds it. `isEdit` says that it is there before and after. */
  covers(file: string, isEdit: boolean): boolean {
    const holds = (folder: Name['folder']): boolean => folder !== 'nothing' && (folder !== 'existing' || isEdit);
    const path = this.fold(file);
    const parents = parentsOf(path);
    return (
      ['', ...parents].some((parent) => this.paths.get(parent)?.some(holds)) ||
      this.globs.some(({ matches, folder }) => matches(path) || (holds(folder) && parents.some(matches)))
    );
  }
}
