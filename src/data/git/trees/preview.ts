import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, orElse, withScratch } from '../../os/files';
import { secretsPath } from './secrets';
import { copyIndex } from './seed';
import { ensureScanFolder, type Tree } from './tree';

/** A copy of `tree` that writes its objects and index to `folder`, and also reads the `borrowed` object folders. */
export function previewOf(tree: Tree, folder: string, borrowed: string[]): Tree {
  const scan = join(folder, 'scan');
  const preview: Tree = { ...tree, scan, store: scan, objects: join(scan, 'objects') };
  ensureScanFolder(preview);
  const own = tree.target ? [join(tree.target.commonDir, 'objects')] : [];
  const alternates = [...borrowed, ...own].map((path) => `${path}\n`).join('');
  writeFileSync(join(makeFolder(join(preview.objects, 'info')), 'alternates'), alternates);
  if (copyIndex(tree.scan, join(scan, 'index'))) {
    orElse(() => copyFileSync(join(tree.scan, 'memory.json'), join(scan, 'memory.json')), undefined);
  }
  orElse(() => copyFileSync(secretsPath(tree), secretsPath(preview)), undefined);
  return preview;
}

/**
 * Lends copies of trees that can be scanned without the agent's lock and without writing to the
 * workspace. With `pooled`, each can also read what the others hold.
 */
export function withPreviews<T>(trees: readonly Tree[], work: (previews: Tree[]) => T, pooled = false): T {
  return withScratch((scratch) => {
    const folders = trees.map((_, at) => join(scratch, String(at)));
    const pool = [...trees.map(({ objects }) => objects), ...folders.map((folder) => join(folder, 'scan', 'objects'))];
    return work(
      trees.map((tree, at) =>
        previewOf(tree, join(scratch, String(at)), pooled ? pool : [tree.objects].filter(existsSync)),
      ),
    );
  });
}

export function withPreview<T>(tree: Tree, work: (preview: Tree) => T): T {
  return withPreviews([tree], ([preview = tree]) => work(preview));
}
