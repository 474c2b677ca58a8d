// A full 200x50 frame spends most of its time in three small modules of Ink and in string-width, so the bundle takes
// ours in their place. Ink is pinned, and test/e2e/dashboard-drawing.test.ts checks that both draw the same screen.
import { basename, resolve } from 'node:path';

const OURS = resolve(import.meta.dirname, '../src/dashboard/ink');

const INK_MODULES = /^\.\/(output|line-update|sanitize-ansi)\.js$/;

/** Our file for an import of `path` from `folder`, if we have one. The bundle and the view tests both use this. */
export function replacementOf(path, folder) {
  if (INK_MODULES.test(path) && folder.endsWith('/ink/build')) return `${OURS}/${basename(path, '.js')}.ts`;
  if (path === 'string-width' && folder !== OURS) return `${OURS}/string-width.ts`;
}

export const quickerInk = {
  name: 'quicker-ink',
  setup(bundler) {
    bundler.onResolve({ filter: /\.js$|^string-width$/ }, ({ path, resolveDir }) => {
      const ours = replacementOf(path, resolveDir);
      return ours && { path: ours };
    });
  },
};
