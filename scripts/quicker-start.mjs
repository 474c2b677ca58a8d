// A hook runs twice for each tool call, and most runs start no program and hash nothing. Loading Node's modules for
// that would take a quarter of the time that it adds. `process.getBuiltinModule` in our own code saves little, since
// write-file-atomic loads node:crypto anyway. docs/performance.md has the figures.
import { readFileSync } from 'node:fs';

const TEMPORARY_NAME = /\/\/ if we run inside of a worker_thread.*?\.readUInt32BE\(0\)\n\}/s;

export const quickerStart = {
  name: 'quicker-start',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:(crypto|child_process)$/ }, ({ path, namespace }) =>
      namespace === 'late-builtin' ? { path, external: true } : { path, namespace: 'late-builtin' },
    );
    bundler.onLoad({ filter: /./, namespace: 'late-builtin' }, async ({ path }) => ({
      contents: `for (const name of ${JSON.stringify(Object.keys(await import(path)).filter((name) => name !== 'default'))}) {
        Object.defineProperty(exports, name, { configurable: true, enumerable: true, get: () => require('${path}')[name] });
      }`,
    }));
    // It loads node:crypto and worker_threads only to name its temporary file.
    bundler.onLoad({ filter: /write-file-atomic.lib.index\.js$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      if (!TEMPORARY_NAME.test(source))
        throw new Error(`${path} has changed: bring scripts/quicker-start.mjs up to date.`);
      const named = "function getTmpname(file) { return file + '.' + Math.floor(Math.random() * 2 ** 48); }";
      return { contents: source.replace(TEMPORARY_NAME, named) };
    });
  },
};
