// V8's compiled code can be kept only for a script, and not for an ES module. These two steps turn a bundle that
// awaits at its top level into a CommonJS file that exports a promise.
import { readFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';

export const withoutImports = {
  name: 'without-imports',
  setup(bundler) {
    // A script has no import.meta.
    bundler.initialOptions.define = { ...bundler.initialOptions.define, 'import.meta': '{}' };
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path }) =>
      isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};

/** The module must have one export, which the promise then gives. */
export function moduleToPromise(path) {
  const [, body, name] = /^(.*)export\{([\w$]+) as \w+\};\n$/s.exec(readFileSync(path, 'utf8'));
  writeFileSync(path, `module.exports = (async () => { "use strict"; ${body}\nreturn ${name}; })();\n`);
}
