// Bundles each file of src/entries and of src/harnesses/*/entries into dist.
// That folder then needs nothing else: `setup` can copy it anywhere.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { moduleToPromise, withoutImports } from './module-to-promise.mjs';
import { notices } from './notices.mjs';
import { LATE_LIBRARIES, onFirstUse } from './on-first-use.mjs';
import { precompile } from './precompile.mjs';
import { quickerInk } from './quicker-ink.mjs';
import { quickerStart } from './quicker-start.mjs';

const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64'];
const HOOK = 'src/entries/hook.ts';
const DASHBOARD = 'src/entries/dashboard.tsx';
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const draft = `.dist-${process.pid}`;

const digest = createHash('sha1');
for (const file of readdirSync('src', { recursive: true }).sort()) {
  if (/\.\w+$/.test(file)) digest.update(readFileSync(join('src', file)));
}

const substitutes = {
  name: 'substitutes',
  setup(bundler) {
    bundler.onLoad({ filter: /fs-native-extensions.binding\.js$/ }, () => ({
      contents: `const { createRequire } = require('node:module');
        module.exports = createRequire(__filename)(\`./native/\${process.platform}-\${process.arch}.node\`);`,
    }));
    // Ink needs these only for its developer tools.
    bundler.onResolve({ filter: /^(react-devtools-core|ws)$/ }, ({ path, importer }) =>
      importer.includes('/node_modules/ink/') ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'export default {}' }));
  },
};

const entries = readdirSync('src', { recursive: true })
  .filter((file) => /^(harnesses\/[^/]+\/)?entries\//.test(file))
  .map((file) => `src/${file}`);
const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  outdir: draft,
  entryNames: '[name]',
  minify: true,
  legalComments: 'none',
  metafile: true,
  external: Object.keys(manifest.peerDependencies ?? {}),
  loader: { '.md': 'text' },
  plugins: [substitutes],
  define: {
    BUILD_ID: JSON.stringify(digest.digest('hex')),
    'process.env.NODE_ENV': '"production"',
    'process.env.DEV': '"false"',
  },
};
const results = await Promise.all([
  build({
    ...shared,
    format: 'cjs',
    entryPoints: entries.filter((file) => file.endsWith('.ts') && file !== HOOK),
    plugins: [substitutes, onFirstUse],
  }),
  build({ ...shared, format: 'cjs', entryPoints: [HOOK], plugins: [substitutes, onFirstUse, quickerStart] }),
  build({ ...shared, format: 'cjs', entryPoints: LATE_LIBRARIES.map((name) => ({ in: name, out: name })) }),
  // Ink awaits at the top level, which only a module can do.
  build({ ...shared, format: 'esm', entryPoints: [DASHBOARD], plugins: [substitutes, quickerInk, withoutImports] }),
]);

moduleToPromise(`${draft}/dashboard.js`);
for (const name of ['hook', 'cli', 'status', 'dashboard']) precompile(`${draft}/${name}.js`);
for (const platform of PLATFORMS) {
  const addon = `node_modules/fs-native-extensions/prebuilds/${platform}/fs-native-extensions.node`;
  cpSync(addon, `${draft}/native/${platform}.node`);
}
writeFileSync(`${draft}/package.json`, '{"type":"commonjs"}\n');
// This orders builds, so that a newer one renews the copy that `setup` installed.
const commitTime = Number(spawnSync('git', ['log', '-1', '--no-show-signature', '--format=%ct']).stdout);
writeFileSync(`${draft}/BUILD`, `${manifest.version.replace(/[-+].*/, '')} ${commitTime || 0}\n`);
writeFileSync(`${draft}/NOTICES`, notices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))));

// Running agents load these files at every hook, so each is replaced in one step.
mkdirSync('dist/native', { recursive: true });
const built = readdirSync(draft, { recursive: true });
for (const file of readdirSync('dist', { recursive: true })) if (!built.includes(file)) rmSync(join('dist', file));
// In reverse order, so that a loader's source is there before it.
for (const file of built
  .filter((name) => name !== 'native')
  .sort()
  .reverse())
  renameSync(join(draft, file), join('dist', file));
rmSync(draft, { recursive: true });
