// A full 200x50 frame spends most of its time in three small modules of Ink and in string-width, so the bundle takes
// ours in their place. Ink is pinned, and test/e2e/dashboard-drawing.test.ts checks that both draw the same screen.
import { basename, resolve } from 'node:path';

const OURS = resolve(import.meta.dirname, '../src/dashboard/ink');

export const quickerInk = {
  name: 'quicker-ink',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(output|line-update|sanitize-ansi)\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.endsWith('/ink/build') ? { path: `${OURS}/${basename(path, '.js')}.ts` } : undefined,
    );
    bundler.onResolve({ filter: /^string-width$/ }, ({ resolveDir }) =>
      /\/(ink\/build|widest-line|src\/views\/parts)$/.test(resolveDir)
        ? { path: `${OURS}/string-width.ts` }
        : undefined,
    );
  },
};
