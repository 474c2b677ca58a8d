import { existsSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import picomatch from 'picomatch';
import { logError } from '../../data/os/debug-log';
import { realPath } from '../../data/os/files';
import { foldCase, ignoresCase, parentsOf } from '../../data/os/folder-view';
import { isAtOrUnder } from '../../domain/checkpoint';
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

/** More than a person or an agent writes in one line. Matching could then take long, so these name nothing. */
const MOST_GLOBS = 100;
const MOST_STARS = 6;

/** Absolute paths and globs, to be matched against the files of one tree. */
export class NamedPaths {
  private readonly root: string;
  private readonly mayHaveMoved: boolean;
  private readonly fold: (path: string) => string;
  /** By their paths in the tree. */
  private readonly paths = new Map<string, Name[]>();
  private readonly globs: { matches: (path: string) => boolean; name: Name }[] = [];
  /** Files in a place that the tree may have had then. */
  private readonly formerPaths: string[] = [];

  constructor(root: string, mayHaveMoved: boolean, names: readonly Name[]) {
    this.root = root;
    this.mayHaveMoved = mayHaveMoved;
    this.fold = names.length && ignoresCase(root) ? foldCase : (path): string => path;
    for (const name of names.filter(({ unless }) => !unless || !existsSync(unless))) {
      this.addPath(name);
      if (!name.isLiteral && this.globs.length < MOST_GLOBS) this.addGlob(name);
    }
  }

  private addPath(name: Name): void {
    const inside = meaningsOf(name.word).filter((path) => isAtOrUnder(path, this.root));
    if (!inside.length && this.mayHaveMoved) this.formerPaths.push(name.word);
    for (const path of inside.map((each) => this.fold(relative(this.root, each)))) {
      if (path || name.holds !== 'part') this.paths.set(path, [...(this.paths.get(path) ?? []), name]);
    }
  }

  private addGlob(name: Name): void {
    const [{ word }, { root }] = [name, this];
    // The tree's own path may hold brackets, which are no part of the glob.
    const [top, rest] = isAtOrUnder(word, root) ? [root, relative(root, word)] : ['/', word];
    const { base, glob } = picomatch.scan(rest, { nonegate: true, noparen: true });
    const real = glob ? meaningsOf(join(top, base)).find((path) => isAtOrUnder(path, root)) : undefined;
    if (real === undefined || glob.split('*').length > MOST_STARS + 1) return;
    const under = real === root ? '' : `${this.fold(relative(root, real))}/`;
    // A search of the whole checkout would take in whatever anybody does.
    if (!under && glob === '**/*' && !name.editsOnly) return;
    // picomatch would read these as a regular expression does.
    const matches = picomatch(this.fold(glob).replace(/[()|+]/g, '[$&]'), { nonegate: true, literalBrackets: false });
    this.globs.push({ matches: (path) => path.startsWith(under) && matches(path.slice(under.length)), name });
  }

  hasExactly(path: string): boolean {
    return this.paths.has(this.fold(path)) || this.formerPaths.some((former) => former.endsWith(`/${path}`));
  }

  /** `isEdit` says that the file is there before and after. */
  hasByGlob(file: string, isEdit: boolean): boolean {
    return this.globs.some(({ matches, name }) => (isEdit || !name.editsOnly) && matches(this.fold(file)));
  }

  hasByFolder(file: string, isEdit: boolean): boolean {
    const holds = ({ holds, editsOnly }: Name): boolean => !!holds && (isEdit || !editsOnly);
    const parents = parentsOf(this.fold(file));
    return (
      ['', ...parents].some((parent) => this.paths.get(parent)?.some(holds)) ||
      this.globs.some(({ matches, name }) => holds(name) && parents.some(matches))
    );
  }
}
