import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { replacementOf } from './scripts/quicker-ink.mjs';

const markdownAsText = {
  name: 'markdown-as-text',
  load: (id) => (id.endsWith('.md') ? `export default ${JSON.stringify(readFileSync(id, 'utf8'))}` : null),
};

const inkAsShipped = {
  name: 'ink-as-shipped',
  enforce: 'pre',
  resolveId: (path, importer) => importer && replacementOf(path, dirname(importer)),
  // Ink's source maps name files that it does not ship, and Vite would warn of each.
  load: (id) =>
    /\/node_modules\/ink.*\.js$/.test(id) ? readFileSync(id, 'utf8').replace(/\/\/# sourceMappingURL.*/, '') : null,
};

const project = (name, test) => ({
  plugins: [markdownAsText, inkAsShipped],
  define: { BUILD_ID: '"test"' },
  test: {
    name,
    // Only what Vite loads itself goes through the plugins.
    server: { deps: { inline: [/node_modules\/(ink|ink-testing-library|widest-line)\//] } },
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 40 } },
    ...test,
  },
});

/** The tests that depend on git's version and on the disk. CI runs them twice, on two kinds of each. */
const REPOS = [
  'test/{rewind,land,trash,privacy,worktrees}/*.test.ts',
  'test/actions/{spawn-repos,moved,gc}.test.ts',
  'test/handoff/save.test.ts',
];

/** These are among REPOS with a few rounds. A whole long run has them too, with many. */
const MODELS = process.env.TEST_SHARE ? [] : ['test/{rewind,land}/{model,differential}.test.ts'];

/** vitest starts the largest files first. These are small and slow, and would run alone at the end. */
const SLOW =
  /\/(\w*-?kills|install|handoff|pipeline|pipeline-gates|landing|demo|model|differential|conflicts)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => Number(!SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    // Most tests wait for child processes, so more workers than cores pay off.
    maxWorkers: 3,
    projects: [
      project('main', { include: ['test/**/*.test.{ts,tsx}'], exclude: ['test/agents/**', 'test/long/**', ...REPOS] }),
      project('repos', { include: REPOS, testTimeout: 300_000 }),
      // Most of these polls start a process, which would take the time from the programs that they wait for.
      // The limits are long because OpenCode alone can take over a minute to start on a slow, busy machine.
      project('agents', {
        include: ['test/agents/*.test.ts'],
        testTimeout: 900_000,
        expect: { poll: { timeout: 240_000, interval: 300 } },
      }),
      project('long', {
        include: ['test/long/*.test.ts', ...MODELS],
        env: { TEST_MODELS: 'long' },
        testTimeout: 1_800_000,
      }),
    ],
  },
});
