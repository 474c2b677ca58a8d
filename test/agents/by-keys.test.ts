import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../support/model';
import { CLI, jsonLines, read, write } from '../support/world';
import { askingStep, makeFleet, step } from './conformance';
import { UNATTENDED } from './programs';

/** Keys do the same with every harness, so each scenario has another of the quick ones. */

test('pi, by keys: spawn, roll back, branch, merge, remove, and undo the removal', async () => {
  const fleet = await makeFleet('pi', 'pane');
  const { harness, terminal, project } = fleet;
  // The dashboard finds the repo's own workspace, as a user's does.
  delete fleet.env.PI_WORKSPACE_ROOT;
  const { stdout } = await fleet.run(['config', '--json'], { cwd: project });
  fleet.env.PI_WORKSPACE_ROOT = dirname(JSON.parse(stdout).path);
  write(fleet.env.PI_WORKSPACE_ROOT, { 'config.json': JSON.stringify({ harness, args: UNATTENDED }) });
  const { confirm } = terminal;
  async function submit(key: string, ...fields: string[]) {
    terminal.press(key);
    await terminal.sees('esc close');
    for (const text of fields) {
      terminal.type(text);
      terminal.press('Enter');
    }
    await terminal.sees('\n ✓ ');
  }
  const folderOf = async (name: string) => (await fleet.agent(name)).targets[0];
  const files = (folder: string) => ['one', 'two', 'three', 'four'].filter((name) => read(folder, `${name}.txt`));
  const log = `${fleet.base}/debug.log`;
  terminal.type(`exec env -u PI_WORKSPACE_ROOT MISSION_CONTROL_LOG='${log}' '${process.execPath}' '${CLI}'\r`);
  await terminal.sees('No agents yet');

  await submit('n', `${script('Go.', step('one'), step('two'))}\t\tfirst`);
  expect(await fleet.settle('first')).toMatchObject({ status: 'idle', turns: 3 });
  await terminal.sees('1 idle');
  await confirm(/delete +two\.txt.*y roll back/s, 'r');
  expect(files(await folderOf('first'))).toEqual(['one']);

  await submit('b', 'second', script('Another way.', step('three')));
  expect(await fleet.settle('second')).toMatchObject({ status: 'idle' });
  const second = await folderOf('second');
  expect([files(second), fleet.shown()]).toEqual([
    ['one', 'three'],
    ['one', 'three'],
  ]);

  await confirm(/second.*add +three\.txt.*y merge/s, '/', 'second', 'Enter', 'Escape', 'm');
  expect(['one', 'two', 'three'].map((name) => read(project, `${name}.txt`))).toEqual(['one\n', null, 'three\n']);

  await confirm(/second.*trash.*y remove/s, 'D');
  expect([await fleet.agent('second'), files(second)]).toEqual([undefined, []]);
  await confirm(/second.*trash.*y undo/s, 'u');
  expect(files(second)).toEqual(['one', 'three']);

  terminal.press('/', 'second', 'Enter');
  await submit('i', script('Still there?', step('four')));
  await expect.poll(() => files(second)).toContain('four');
  await fleet.settle('second');
  expect(fleet.shown()).toEqual(['one', 'three', 'four']);
  terminal.press('q');
  await terminal.ends();

  // The recorder is our extension, inside pi's own cli.js.
  const commits = jsonLines(log).filter(({ args }) => args?.includes('write-tree'));
  expect(commits.map(({ program }) => program)).toContain('cli.js');
  expect(read(log)).not.toMatch(/Another way|made-up/);
});

test('claude, by keys: spawning takes 2, the next in need 1, allowing 1, replying 2, retrying 3', async () => {
  const fleet = await makeFleet('claude', 'pane', { comparesTokens: false });
  const { harness, terminal, project } = fleet;
  fleet.configure({ harness, args: { [harness]: fleet.askingArgs() } });
  await fleet.json('spawn', 'quiet', 'Take notes', '--harness', 'demo', '--target', project, '--headless');
  await fleet.settle('quiet');
  await fleet.json('show', 'quiet');
  const variables = `PI_TARGET_REPOS='${project}' OPENCODE_PERMISSION='${fleet.env.OPENCODE_PERMISSION}'`;
  terminal.type(`exec env ${variables} '${process.execPath}' '${CLI}'\r`);
  await terminal.sees('1 done');
  async function writes(key: string, text: string) {
    terminal.press(key);
    await terminal.sees('esc close');
    terminal.type(text);
    terminal.press('Enter');
  }

  await writes('n', script('Go.', askingStep(harness)));
  await terminal.sees(/┏ ◆ go\S* waiting/);
  const [name] = /go\S*(?= waiting)/.exec(terminal.screen());
  terminal.press('/', 'quiet', 'Enter', 'Escape');
  await terminal.sees('┏ ✓ quiet');
  terminal.press('Tab');
  await terminal.sees(/touch held.*y allow/s);
  terminal.press('y');
  await fleet.isHeld(name);
  fleet.release(name);
  await terminal.sees('All done.');

  await writes('i', script('First try.', { say: 'Reply one.' }));
  await terminal.sees(/\d +Reply one\./);
  await terminal.sees('1 idle');
  await writes('e', script(' Second try.', { say: 'Reply two.' }));
  await terminal.sees('saved first');
  terminal.press('y');
  await terminal.sees(/\d +Reply two\./);
  expect(fleet.lastRequest().prompts.join().split('First try.')).toHaveLength(2);
});

test('codex, started by hand and still open, has its files rolled back by keys', async () => {
  const fleet = await makeFleet('codex', 'pane');
  const { harness, terminal, project } = fleet;
  await fleet.json('setup', harness, '--here', '--yes');
  fleet.byHand('--no-daemon', ...UNATTENDED[harness], '--', script('Go.', step('one')));
  await expect.poll(async () => (await fleet.json('status')).agents).toMatchObject([{ status: 'idle', turns: 2 }]);
  terminal.type(`exec '${process.execPath}' '${CLI}'\r`);
  await terminal.sees('1 idle');
  terminal.press('r');
  await terminal.sees(/delete +one\.txt.*started by hand/s);
  terminal.press('f');
  await terminal.sees(/files only\..*delete +one\.txt.*saved first/s);
  terminal.press('y');
  await terminal.sees('\n ✓ ');
  expect(read(project, 'one.txt')).toBeNull();
});
