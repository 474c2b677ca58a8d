import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { nulSeparated } from '../../data/git/git';
import { scanGit, type Tree } from '../../data/git/trees/tree';
import { FolderView } from '../../data/os/folder-view';
import type { TreeState } from '../../domain/checkpoint';

/** Where package managers install, as ignore patterns. */
const INSTALLED = 'node_modules .venv venv vendor target deps Pods .bundle .dart_tool .gradle .yarn .pnp.*'.split(' ');

export function isInstalled(path: string): boolean {
  return (
    path.startsWith('.pnp.') || path.split('/').some((name, at, all) => at < all.length - 1 && INSTALLED.includes(name))
  );
}

/** An ignore pattern that matches only this path. */
export function literalPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
}

/** What a scratch copy holds beside the tree that it was last reset to, ignored files too. */
export function extraFiles(copy: Tree): string[] {
  return nulSeparated(scanGit(copy)(['ls-files', '-z', '--others', '--directory']));
}

/**
 * Makes a scratch copy hold `state`, the `kept` paths and installed packages, and nothing else. It saves nothing first,
 * so it is never for a folder that has work in it. Unlike `matchState` it needs no object of the tree that was there
 * before, which may have gone with its agent.
 */
export function resetCopy(copy: Tree, state: Pick<TreeState, 'tree' | 'modes'>, kept: readonly string[]): void {
  const git = scanGit(copy);
  git(['read-tree', '--reset', '-u', state.tree]);
  const patterns = [...INSTALLED, ...kept.map(literalPattern)];
  git(['clean', '-ffdxq', ...patterns.map((pattern) => `--exclude=${pattern}`)]);
  const view = new FolderView(copy.root);
  for (const [path, mode] of state.modes) if (view.stat(path)?.isFile()) chmodSync(join(copy.root, path), mode);
}
