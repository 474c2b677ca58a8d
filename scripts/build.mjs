// Bundles each file of src/entries and of src/harnesses/*/entries into dist.
// That folder then needs nothing else: `setup` can copy it anywhere.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { moduleToPromise, withoutImports } from './module-to-promise.mjs';
import { notices } from './notices.mjs';
import { addLoaders, warmUp } from './precompile.mjs';
import { quickerInk } from './quicker-ink.mjs';

const PLATFORMS = ['linux-x64', 'linux-arm64', 'darwin-x64', 'darwin-arm64'];
const CLAUDE = 'src/harnesses/claude';
const DASHBOARD = 'src/entries/dashboard.tsx';
/** Few runs load these. Inside a bundle they would be parsed at every start that has no compiled code. */
const SELDOM_USED = ['unbash', 'ws', 'yaml'];
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const draft = `.dist-${process.pid}`;

const sources = readdirSync('src', { recursive: true }).sort();

const digest = createHash('sha1');
for (const file of sources) {
  if (/\w\.\w+$/.test(file)) digest.update(readFileSync(join('src', file)));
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

const seldomUsedApart = {
  name: 'seldom-used-apart',
  setup(bundler) {
    const filter = new RegExp(`^(${SELDOM_USED.join('|')})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path: `./${path}.js`, external: true }));
  },
};

/** Those of the table, and those that harnesses have of their own. */
async function jobNames() {
  const table = await build({
    entryPoints: ['src/data/os/jobs.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const { JOBS } = await import(`data:text/javascript,${encodeURIComponent(table.outputFiles[0].text)}`);
  return [
    ...Object.keys(JOBS),
    ...sources.flatMap((file) => /^harnesses\/[^/]+\/jobs\/(.+)\.ts$/.exec(file)?.[1] ?? []),
  ];
}

const entries = sources.filter((file) => /^(harnesses\/[^/]+\/)?entries\//.test(file)).map((file) => `src/${file}`);
const scripts = entries.filter((file) => file.endsWith('.ts'));
const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  outdir: draft,
  entryNames: '[name]',
  minify: true,
  supported: {
    // As literals, string-width's large patterns would be checked at every start that has no compiled code.
    'regexp-set-notation': false,
    // A script that a loader runs has only `require`.
    'dynamic-import': false,
  },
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
  build({ ...shared, format: 'cjs', entryPoints: scripts, plugins: [substitutes, seldomUsedApart] }),
  build({ ...shared, format: 'cjs', entryPoints: SELDOM_USED.map((name) => ({ in: name, out: name })) }),
  // Claude Code reads a mod's source for the calls that it makes, so this one keeps its names.
  build({
    bundle: true,
    format: 'esm',
    metafile: true,
    entryPoints: [`${CLAUDE}/mod/mod.ts`],
    outdir: `${draft}/claude-plugin/hooks`,
  }),
  // Ink awaits at the top level, which only a module can do.
  build({ ...shared, format: 'esm', entryPoints: [DASHBOARD], plugins: [substitutes, quickerInk, withoutImports] }),
]);

cpSync(`${CLAUDE}/plugin`, `${draft}/claude-plugin`, { recursive: true });
moduleToPromise(`${draft}/dashboard.js`);
for (const bundle of ['hook', 'status', 'supervisor']) addLoaders(draft, bundle);
const programJobs = (await jobNames()).filter((name) => !entries.includes(`src/entries/${name}.ts`));
addLoaders(draft, 'program', { names: ['cli', ...programJobs] });
addLoaders(draft, 'dashboard', { isPacked: true });
for (const platform of PLATFORMS) {
  const addon = `node_modules/fs-native-extensions/prebuilds/${platform}/fs-native-extensions.node`;
  cpSync(addon, `${draft}/native/${platform}.node`);
}
writeFileSync(`${draft}/package.json`, '{"type":"commonjs"}\n');
// This orders builds, so that a newer one renews the copy that `setup` installed.
const commitTime = Number(spawnSync('git', ['log', '-1', '--no-show-signature', '--format=%ct']).stdout);
writeFileSync(`${draft}/BUILD`, `${manifest.version.replace(/[-+].*/, '')} ${commitTime || 0}\n`);
writeFileSync(`${draft}/NOTICES`, notices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
warmUp(draft);

// Running agents load these files at every hook, so each is replaced in one step.
const built = readdirSync(draft, { recursive: true });
const folders = built.filter((name) => statSync(join(draft, name)).isDirectory());
for (const folder of folders) mkdirSync(join('dist', folder), { recursive: true });
// What a loader reads is there before it, and what an older one read goes after it.
const files = built.filter((name) => !folders.includes(name));
for (const file of files.sort((a, b) => a.endsWith('.js') - b.endsWith('.js')))
  renameSync(join(draft, file), join('dist', file));
for (const file of readdirSync('dist', { recursive: true }))
  if (!built.includes(file)) rmSync(join('dist', file), { recursive: true, force: true });
rmSync(draft, { recursive: true });
