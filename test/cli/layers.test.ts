import { readdirSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld, read } from '../support/world';

const ROOT = resolve(import.meta.dirname, '../..');
/** The folders of src, in the order that the guide gives. */
const LAYERS = [
  ...read(ROOT, 'docs/contributing.md')
    .split('## Folders')[1]
    .split('\n## ')[0]
    .matchAll(/^\| `(\S+)` \|/gm),
].map(([, folder]) => folder);
const IMPURE = LAYERS.filter((layer) => layer !== 'domain' && layer !== 'views');
const USERS_OF_PACKAGES = {
  ink: ['views', 'dashboard', 'entries'],
  react: ['views', 'dashboard', 'entries'],
  chokidar: ['data/os'],
  'simple-git': ['data/git'],
  'node:fs': IMPURE,
  'node:fs/promises': IMPURE,
};
const FORMS = ["import { a } from 'X';", "import type { B } from 'X';", "export * from 'X';", "await import('X');"];

function importOf(folder: string, file: string) {
  return `./${posix.relative(`src/${folder}`, `src/${file}`)}`.replace('./..', '..');
}

/** Lints files of src, each given as its lines, and lists the lines that the rule refuses. */
async function refusedBy(rule: string, sources: Record<string, string[]>) {
  const world = makeWorld();
  const files = Object.entries(sources).map(([file, lines]) => [`src/${file}`, lines.join('\n')]);
  const cwd = world.repo({ 'biome.jsonc': read(ROOT, 'biome.jsonc'), '.gitignore': '', ...Object.fromEntries(files) });
  const lint = ['lint', '--reporter=github', '--max-diagnostics=none'];
  const { stdout } = await world.exec([`${ROOT}/node_modules/.bin/biome`, ...lint], { cwd });
  return [...stdout.matchAll(new RegExp(`^::error title=\\S+/${rule},file=\\S*?/src/(\\S+?),line=(\\d+)`, 'gm'))]
    .map(([, file, line]) => `${file} ${sources[file][Number(line) - 1]}`)
    .sort();
}

/** Tries each line in a file of its folder. */
async function expectRules(cases: [folder: string, line: string, isAllowed: boolean][]) {
  const sources: Record<string, string[]> = {};
  for (const [folder, line] of cases) sources[`${folder}/a.ts`] = [...(sources[`${folder}/a.ts`] ?? []), line];
  const forbidden = cases.flatMap(([folder, line, isAllowed]) => (isAllowed ? [] : `${folder}/a.ts ${line}`));
  expect(await refusedBy('noRestrictedImports', sources)).toEqual(forbidden.sort());
}

test('the guide has a row for every folder, so the rules of each are tried here', () => {
  const folders = readdirSync(`${ROOT}/src`).flatMap((top) =>
    ['core', 'data'].includes(top) ? readdirSync(`${ROOT}/src/${top}`).map((inner) => `${top}/${inner}`) : top,
  );
  expect(LAYERS.toSorted()).toEqual(folders.sort());
});

test('the linter refuses each import that goes against the layers, and no other', async () => {
  const mayImport = (from, to) =>
    from === 'views' ? ['domain', 'views'].includes(to) : LAYERS.indexOf(to) <= LAYERS.indexOf(from);
  await expectRules(
    LAYERS.flatMap((from) =>
      [from, `${from}/inner`].flatMap((folder) =>
        [
          ...LAYERS.map((to) => [importOf(folder, `${to}/file`), mayImport(from, to)]),
          ...Object.entries(USERS_OF_PACKAGES).map(([name, users]) => [name, users.includes(from)]),
        ].map(([target, isAllowed], at) => [folder, FORMS[(at + folder.length) % 4].replace('X', target), isAllowed]),
      ),
    ),
  );
});

test('a folder that no rule names is covered too', async () => {
  const line = (folder, file) => `import { a } from '${importOf(folder, file)}';`;
  await expectRules([
    ['core/new', line('core/new', 'core/record/file'), true],
    ['core/new', line('core/new', 'features/file'), false],
    ['data/new', line('data/new', 'core/record/file'), false],
    ['new', line('new', 'domain/file'), true],
    ['new', line('new', 'data/os/file'), false],
  ]);
});

test('only data/git may hold a runner of git, and only core/checkout may have git write files', async () => {
  await expectRules(
    IMPURE.slice(1).flatMap((from) => {
      const line = (name, file) => `import { ${name} } from '${importOf(from, `data/git/${file}`)}';`;
      const isGit = from === 'data/git';
      return [
        [from, line('userGit', 'git'), isGit],
        [from, line('remoteGit', 'remote-git'), isGit],
        [from, line('storeGit', 'trees/tree'), isGit],
        [from, line('rebase', 'worktree-edits'), isGit || from === 'core/checkout'],
        [from, line('idOf', 'refs'), true],
      ];
    }),
  );
});

test('the linter refuses imports that go in a circle, also of types alone', async () => {
  const [first, second] = ["import type { B } from './b';", "import type { A } from './a';"];
  const sources = {
    'domain/a.ts': [first, 'export type A = B[];'],
    'domain/b.ts': [second, 'export type B = { a: A };'],
  };
  expect(await refusedBy('noImportCycles', sources)).toEqual([`domain/a.ts ${first}`, `domain/b.ts ${second}`]);
});
