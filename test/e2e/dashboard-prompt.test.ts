import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, write } from '../support/world';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

test("the prompt box has the worktree's files, images, commands, and a private history that outlasts it", async () => {
  const world = makeWorld();
  const project = world.repo();
  world.configure({ harness: 'demo', headless: true, args: { demo: ['--pace', '0'] } });
  const { cwd } = await world.json(['spawn', 'a', 'Plan the release', '--target', project]);
  await world.json(['wait', 'a']);
  write(cwd, { 'my docs/cart.md': '', '.gitignore': 'dist\n', 'dist/cart.js': '', 'old/cart.ts': '' });
  await world.exec(['git', '-C', cwd, 'add', 'old']);
  rmSync(join(cwd, 'old'), { recursive: true });
  write(world.home, { 'TemporaryItems/my shot.png': Buffer.from(PNG, 'base64') });

  const terminal = openTerminal(world, [process.execPath, CLI], { cwd: project });
  await terminal.sees('? help');
  terminal.type('iRead @./cart');
  await terminal.sees('▸ my docs/cart.md');
  expect(terminal.screen()).not.toMatch(/cart\.[jt]s/);
  terminal.press('Tab');
  terminal.tmux('set-buffer', '~/TemporaryItems/my\\ shot.png', ';', 'paste-buffer', '-p');
  await terminal.sees(/Image .*\/my shot\.png/);
  rmSync(join(world.home, 'TemporaryItems'), { recursive: true });
  terminal.press('Enter');
  await terminal.sees('I got 1 image');
  terminal.type('i/tmp/x is full\ri/claer\ri/compact\rq');
  await terminal.ends();
  const audit = () => read(world.workspace, 'agents/a/audit.jsonl');
  await expect.poll(audit).toMatch(/"\/tmp\/x is full".*"\/compact".*"handled"/s);
  expect(audit()).not.toContain('claer');

  const folder = join(world.home, '.local/state/mission-control/prompts');
  const paths = [folder, ...readdirSync(folder).map((name) => join(folder, name))];
  expect(paths.map((path) => (statSync(path).mode & 0o777).toString(8))).toEqual(['700', '600']);
  terminal.tmux('respawn-pane', '-k');
  await terminal.sees('? help');
  await terminal.sees('send failed');
  terminal.press('i');
  await terminal.sees('Message  /claer');
  terminal.press('Up');
  await terminal.sees('Enter runs /compact');
  terminal.press('Up', 'Up');
  await terminal.sees('Message  Read @"my docs/cart.md"');
  await world.json(['rm', 'a', '--purge', '--force', '--yes']);
  expect(JSON.parse(read(paths[1])).prompts).toEqual([]);
  expect(readdirSync(world.home, { recursive: true }).join()).not.toContain('my shot');
});
