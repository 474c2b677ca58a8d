// Few commands call these libraries, so each gets a bundle of its own, which is loaded when one of its exports is first
// used. `await import()` does not do the same: the code stays in the bundle, and Node still parses it at every start.
// docs/performance.md has the cost of doing without this.
export const LATE_LIBRARIES = [
  'string-width',
  'wrap-ansi',
  'yaml',
  'croner',
  'smol-toml',
  'jsonc-parser',
  'marked',
  'ws',
  'unbash',
];

export const onFirstUse = {
  name: 'on-first-use',
  setup(bundler) {
    const filter = new RegExp(`^(${LATE_LIBRARIES.join('|')})$`);
    // A library's own import stays as it is: an ES module would take the whole stand-in for the default export.
    bundler.onResolve({ filter }, ({ path, importer }) =>
      importer.includes('/node_modules/') ? undefined : { path, namespace: 'on-first-use' },
    );
    bundler.onLoad({ filter, namespace: 'on-first-use' }, async ({ path }) => ({
      contents: `const load = require('node:module').createRequire(__filename);
        let library;
        for (const name of ${JSON.stringify(Object.keys(await import(path)))}) {
          Object.defineProperty(exports, name, { configurable: true, enumerable: true, get: () => (library ??= load('./${path}.js'))[name] });
        }
        Object.defineProperty(exports, '__esModule', { value: true });`,
    }));
  },
};
