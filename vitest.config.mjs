import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

const markdownAsText = {
  name: 'markdown-as-text',
  load: (id) => (id.endsWith('.md') ? `export default ${JSON.stringify(readFileSync(id, 'utf8'))}` : null),
};

const project = (name, test) => ({
  plugins: [markdownAsText],
  define: { BUILD_ID: '"test"' },
  test: {
    name,
    testTimeout: 120_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 40 } },
    ...test,
  },
});

export default defineConfig({
  test: {
    // Most tests wait for child processes, so more workers than cores pay off.
    maxWorkers: 3,
    projects: [
      project('main', { include: ['test/**/*.test.{ts,tsx}'], exclude: ['test/agents/**', 'test/long/**'] }),
      project('agents', { include: ['test/agents/*.test.ts'], testTimeout: 300_000 }),
      project('long', { include: ['test/long/*.test.ts'], testTimeout: 1_800_000 }),
    ],
  },
});
