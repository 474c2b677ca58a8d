import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inProcess, makeQuickWorld } from '../support/in-process';
import { actionsOf, interceptGit, ownedAgent, sh } from '../support/recorded';
import { read, write } from '../support/world';

const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';
const setLine = (from: string, to: string) => `sed 's/^${from}$/${to}/' f > f.new; mv f.new f`;

test("merges at once, also from two workspaces, keep each other's change and the user's", async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: LINES });
  const a = await ownedAgent(world, 'a', project);
  await a.turn(setLine('1', 'A'));
  const elsewhere = { env: { PI_WORKSPACE_ROOT: join(world.base, 'other') }, input: '' };
  await world.json(['record', 'source', '--target', project], elsewhere);
  sh(world, (await world.json(['branch', 'source', 'b'], elsewhere)).targets[0], setLine('9', 'B'));

  // The first merge is held when it has read the checkout and is about to write.
  const [held, go] = ['held', 'go'].map((name) => join(world.base, name));
  const hold = `case "$PWD" in *-staging) touch ${held}; until [ -e ${go} ]; do sleep 0.02; done;; esac`;
  const first = world.json(['merge', 'a', '--yes'], { env: interceptGit(world, hold) });
  await expect.poll(() => existsSync(held)).toBe(true);
  const second = world.json(['merge', 'b', '--yes'], elsewhere);
  sh(world, project, setLine('5', 'U'));
  write(world.base, { go: '' });
  await Promise.all([first, second]);
  expect(read(project, 'f')).toBe('A\n2\n3\n4\nU\n6\n7\n8\nB\n');
});

test('what is unmerged is computed: a merge that was thrown away is brought again, and guards rm', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: LINES });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn(`${setLine('1', 'A')}; echo n > new`);
  await world.json(['merge', 'a', '--yes']);
  sh(world, project, 'git checkout -q .');
  expect(await world.refusal(['rm', 'a', '--yes'])).toMatchObject({ code: 'unmerged' });
  expect(actionsOf(await world.json(['merge', 'a', '--yes']))).toEqual({ f: 'change' });

  // The agent goes on over the lines that it wrote, and drops its file. Neither is a conflict.
  await agent.turn(`${setLine('A', 'AA')}; rm new`);
  expect(actionsOf(await world.json(['merge', 'a', '--yes']))).toEqual({ f: 'change', new: 'delete' });
  expect(read(project, 'f')).toBe(LINES.replace('1', 'AA'));
  await world.json(['rm', 'a', '--yes']);
});

test('lines that the user rewrote after a merge stay, and count as merged only if the merge was committed', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: LINES, g: 'g\n' });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo agent > g');
  await world.json(['merge', 'a', '--yes']);
  sh(world, project, 'git commit -qam Merged; echo later > g; git commit -qam Later');
  await agent.turn(setLine('1', 'A'));
  await world.json(['merge', 'a', '--yes']);
  sh(world, project, setLine('A', 'U'));
  await agent.turn('echo n > new');
  expect(actionsOf(await world.json(['merge', 'a', '--yes']))).toEqual({ f: 'keep', new: 'add' });
  expect([read(project, 'f'), read(project, 'g')]).toEqual([LINES.replace('1', 'U'), 'later\n']);
  expect((await world.refusal(['rm', 'a', '--yes'])).message).toContain('not merged: f.');
  await world.json(['merge', 'a', '--yes', '--force']);
  expect([read(project, 'f'), read(project, 'g')]).toEqual([LINES.replace('1', 'A'), 'later\n']);
});

test('a carried file that the agent only ignores is not deleted, and carried work is not its own', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: LINES, secret: 's\n' });
  sh(world, project, `echo db > local.db; echo x > scrap; ${setLine('1', 'U')}`);
  const flags = ['--harness', 'demo', '--headless', '--carry', '--target', project];
  const [worktree] = (await world.json(['spawn', 'a', 'Take notes', ...flags])).targets;
  await world.json(['wait', 'a']);
  sh(
    world,
    worktree,
    `rm -r notes scrap; git rm -q --cached secret; printf 'local.db\\nsecret\\n' > .gitignore; ${setLine('U', 'A')}`,
  );
  expect(actionsOf(await world.json(['merge', 'a', '--yes']))).toEqual({
    '.gitignore': 'add',
    f: 'change',
    scrap: 'delete',
  });
  expect(['local.db', 'secret', 'f'].map((name) => read(project, name))).toEqual([
    'db\n',
    's\n',
    LINES.replace('1', 'A'),
  ]);
  await world.json(['rm', 'a', '--yes']);
});

test('what changed after the preview is never applied unseen', async () => {
  const world = makeQuickWorld();
  const project = world.repo({ f: 'f\n', g: 'g\n' });
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo A > f');
  const prepare = inProcess(world);
  const changes = [
    ['merge', { agent: 'a' }, 'rm g'],
    ['merge', { agent: 'a' }, 'echo other > f'],
    ['rollback', { agent: 'a', turn: 'start' }, 'echo n > new'],
    ['rm', { agents: ['a'], force: true }, 'echo m > more'],
  ] as const;
  for (const [action, input, command] of changes) {
    const prepared = prepare(action, input);
    const plan = await prepared.plan();
    await agent.turn(command);
    await expect(prepared.apply(plan), command).rejects.toMatchObject({ code: 'plan_changed' });
  }
  expect([world.git(project, 'status', '--porcelain'), read(agent.cwd, 'new')]).toEqual(['', 'n\n']);
});

test('diff shows what merge would bring, also after the conversation alone went back', async () => {
  const world = makeQuickWorld();
  const project = world.repo();
  await world.json(['spawn', 'a', 'Take notes', '--harness', 'demo', '--headless', '--target', project]);
  await world.json(['wait', 'a']);
  await world.json(['rollback', 'a', 'start', '--conversation-only', '--yes']);
  const paths = ({ files }) => files.map(({ path }) => path);
  expect(paths(await world.json(['diff', 'a']))).toEqual(['notes/turn-0.md']);
  expect(paths(await world.json(['merge', 'a', '--yes']))).toEqual(['notes/turn-0.md']);
});
