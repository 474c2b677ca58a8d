import { existsSync, readdirSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { linkStatOf, listFolder } from './files';

/** `a` and `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [...parentsOf(parent), parent];
}

/** Whether the disk that holds this git checkout ignores letter case, as macOS's does. */
export function ignoresCase(root: string): boolean {
  return existsSync(join(root, '.GIT')) && !listFolder(root).includes('.GIT');
}

export function foldCase(name: string): string {
  return name.normalize().toLowerCase();
}

/**
 * Looks up paths in a checkout as git sees them: it follows no link, and letter case counts even where the disk
 * ignores it. It remembers the names in each folder, so make a new one after a write.
 */
export class FolderView {
  private readonly root: string;
  private readonly names: Map<string, Set<string>> | null;

  constructor(root: string) {
    this.root = root;
    this.names = ignoresCase(root) ? new Map() : null;
  }

  /** The path in the letters that the disk has for it, as far as it exists: `src/new.ts` for `Src/new.ts`. */
  spelling(path: string): string {
    if (!this.names || path === '.') return path;
    const folder = this.spelling(dirname(path));
    const names = this.names.get(folder) ?? new Set(listFolder(join(this.root, folder)));
    this.names.set(folder, names);
    const asked = join(folder, basename(path));
    // The disk decides which names are one: only some take the two ways to write é for the same.
    if (names.has(basename(path)) || !linkStatOf(join(this.root, asked))) return asked;
    const folded = foldCase(basename(path));
    return join(folder, [...names].find((name) => foldCase(name) === folded) ?? basename(path));
  }

  /** The file, link or folder of exactly this name. */
  stat(path: string): Stats | undefined {
    if (this.blockingParent(path) || this.spelling(path) !== path) return undefined;
    return linkStatOf(join(this.root, path));
  }

  /** Whether a file or a link of exactly this name is there. */
  hasFile(path: string): boolean {
    return this.stat(path)?.isDirectory() === false;
  }

  /** What must go before a file can be put at `path`, apart from a file of that very name. */
  obstaclesTo(path: string): string[] {
    const spelled = this.spelling(path);
    const parent = this.blockingParent(spelled);
    if (parent) return [parent];
    const stats = linkStatOf(join(this.root, spelled));
    if (stats?.isDirectory()) return this.filesUnder(spelled);
    return stats && spelled !== path ? [spelled] : [];
  }

  /** A file or a link that stands where `path` needs a folder. */
  private blockingParent(path: string): string | undefined {
    return parentsOf(path).find((parent) => linkStatOf(join(this.root, parent))?.isDirectory() === false);
  }

  private filesUnder(folder: string): string[] {
    return readdirSync(join(this.root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() && entry.name !== '.git' ? this.filesUnder(path) : [path];
    });
  }
}
