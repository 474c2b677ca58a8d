// These libraries would take a third of every command's start, and few commands call them. Each gets a bundle of its
// own, and the others load that when they first touch one of its exports.
export const LATE_LIBRARIES = ['string-width', 'yaml', 'croner', 'smol-toml', 'jsonc-parser'];

export const onFirstUse = {
  name: 'on-first-use',
  setup(bundler) {
    const filter = new RegExp(`^(${LATE_LIBRARIES.join('|')})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: 'on-first-use' }));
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
