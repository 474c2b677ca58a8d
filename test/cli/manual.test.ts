import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, type World, write } from '../support/world';

const ROOT = resolve(import.meta.dirname, '../..');
const blocks = (page: string, language: string) =>
  [...read(ROOT, 'docs', page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code);

/** The command is on the PATH, and none of our variables is set. */
function installed(world: World) {
  delete world.env.PI_WORKSPACE_ROOT;
  mkdirSync(join(world.base, 'bin'));
  symlinkSync(CLI, join(world.base, 'bin/mission-control'));
  world.env.PATH = `${world.base}/bin:${world.env.PATH}`;
  return world;
}

test('the first session and the recovery with plain git work as the manual has them', async () => {
  const world = installed(makeWorld());
  const cwd = world.repo();
  const session = await world.exec(['sh', '-ec', blocks('getting-started.md', 'sh').join('')], { cwd });
  expect(session).toMatchObject({ code: 0, stderr: '' });
  expect(read(cwd, 'notes/turn-0.md')).toContain('[ ] plan');
  const workspace = dirname((await world.json(['config'], { cwd })).path);
  const recovery = await world.exec(['sh', '-ec', blocks('rewind.md', 'sh').join('')], { cwd: workspace });
  expect(recovery.stdout).toMatch(/# Plan the release\n\n- \[x\] plan\n- \[ \] build\n$/);
});

test("the manual's tmux lines give a status bar and a popup", async () => {
  needs('tmux');
  const world = installed(makeWorld());
  const cwd = world.repo();
  await world.json(['spawn', 'billing', 'Plan it', '--harness', 'demo'], { cwd });
  await world.json(['wait', 'billing'], { cwd });
  write(world.base, { 'tmux.conf': blocks('getting-started.md', 'tmux').join('') });
  const inner = ['tmux', '-u', '-S', join(world.base, 'inner'), '-f', join(world.base, 'tmux.conf')];
  world.onCleanup(() => world.exec([...inner, 'kill-server']));
  const terminal = openTerminal(world, [...inner, 'new-session', 'sh'], { cwd });
  await terminal.sees('1 done');
  terminal.press('C-b', 'm');
  await terminal.sees('billing');
});

test("the manual's config is valid", async () => {
  const world = makeWorld();
  const [config] = blocks('configuration.md', 'json');
  write(world.workspace, { 'config.json': config });
  expect((await world.json(['config'])).values).toMatchObject(JSON.parse(config));
});

const anchorsOf = (path: string) =>
  [...read(path).matchAll(/^#+ (.+)/gm)].map(
    ([, heading]) =>
      `#${heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-')}`,
  );

test('every link between the pages leads to a page, and to its heading', () => {
  const pages = [
    'README.md',
    ...readdirSync(join(ROOT, 'docs')).flatMap((file) => (file.endsWith('.md') ? `docs/${file}` : [])),
  ];
  const broken = pages.flatMap((page) =>
    [...read(ROOT, page).matchAll(/\]\(([\w./-]+)(#[\w-]+)?\)/g)]
      .filter(([, link, anchor]) => {
        const path = join(ROOT, dirname(page), link);
        return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
      })
      .map(([whole]) => `${page}: ${whole}`),
  );
  expect(broken).toEqual([]);
});
