import { posix, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld, read } from '../support/world';

const ROOT = resolve(import.meta.dirname, '../..');
const LAYERS = [
  ...['domain', 'data', 'core/checkout', 'core/agent', 'core/runtime', 'core/checks', 'core/operations'],
  ...['core/landing', 'harnesses', 'features', 'actions', 'views', 'dashboard', 'cli', 'entries'],
];
const IMPURE = LAYERS.filter((layer) => layer !== 'domain' && layer !== 'views');
const USERS_OF_PACKAGES = {
  ink: ['views', 'dashboard', 'entries'],
  react: ['views', 'dashboard', 'entries'],
  chokidar: ['data', 'entries'],
  'simple-git': ['data', 'entries'],
  'node:fs': IMPURE,
  'node:fs/promises': IMPURE,
};
const FORMS = ["import { a } from 'X';", "import type { B } from 'X';", "export * from 'X';", "await import('X');"];

function mayImport(from: string, to: string) {
  return from === 'views' ? ['domain', 'views'].includes(to) : LAYERS.indexOf(to) <= LAYERS.indexOf(from);
}

test('the linter refuses each import that goes against the layers, and no other', async () => {
  const world = makeWorld();
  const files = { 'biome.jsonc': read(ROOT, 'biome.jsonc'), '.gitignore': '' };
  const forbidden: string[] = [];
  for (const from of LAYERS) {
    for (const folder of [`src/${from}`, `src/${from}/inner`]) {
      const targets = [
        ...LAYERS.map((to) => [
          `./${posix.relative(folder, `src/${to}/file`)}`.replace('./..', '..'),
          mayImport(from, to),
        ]),
        ...Object.entries(USERS_OF_PACKAGES).map(([name, users]) => [name, users.includes(from)]),
      ] as [string, boolean][];
      const lines = targets.flatMap(([target, allowed]) =>
        FORMS.map((form) => ({ code: form.replace('X', target), allowed })),
      );
      files[`${folder}/a.ts`] = lines.map(({ code }) => code).join('\n');
      forbidden.push(...lines.flatMap(({ code, allowed }) => (allowed ? [] : `${folder}/a.ts ${code}`)));
    }
  }
  const cwd = world.repo(files);
  const lint = ['lint', '--reporter=github', '--max-diagnostics=none'];
  const { stdout } = await world.exec([`${ROOT}/node_modules/.bin/biome`, ...lint], { cwd });
  const refused = [...stdout.matchAll(/^::error title=\S+noRestrictedImports,file=\S*?(src\/\S+?),line=(\d+)/gm)].map(
    ([, file, line]) => `${file} ${files[file].split('\n')[Number(line) - 1]}`,
  );
  expect(refused.sort()).toEqual(forbidden.sort());
});
