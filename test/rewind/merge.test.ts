import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeQuickWorld, quickAgent } from '../support/in-process';
import { actionsOf, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';

const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';
const set = (from: string, to: string, file = 'f') => `sed 's/^${from}/${to}/' ${file} > new.tmp; mv new.tmp ${file}`;
const paths = ({ files }) => files.map(({ path }) => path);

async function setUp(files: Record<string, string> = { f: LINES }, prepare = '') {
  const world = makeQuickWorld();
  const project = world.repo(files);
  const user = (command: string) => sh(world, project, command).trimEnd();
  user(prepare);
  return { world, project, user, agent: await quickAgent(world, project) };
}

test("a commit of the user's that the agent rebased on is not its work, and stays reverted", async () => {
  const { project, user, agent } = await setUp();
  agent.turn(`${set('1', 'A')}; git commit -qam Mine`);
  user('echo u > users; git add users; git commit -qm Users');
  agent.turn('git rebase -q main');
  user('git revert --no-edit HEAD');
  const compared = await agent.act('compare', { other: 'a-source' });
  expect([await agent.act('diff'), compared.agents[0], await agent.act('merge')].map(paths)).toEqual([
    ['f'],
    ['f'],
    ['f'],
  ]);
  expect(listing(project)).toEqual({ f: `644 ${LINES.replace('1', 'A')}` });

  // diff still shows the work, whether we merged it or git did.
  expect(paths(await agent.act('diff'))).toEqual(['f']);
  user('git checkout -q .; git merge -q --no-edit agent/a');
  expect([paths(await agent.act('diff')), paths(await agent.act('merge'))]).toEqual([['f'], []]);
  expect((await agent.act('rm', { agents: [], merged: true })).agents).toEqual(['a']);
});

test("the hint of a conflict works: once the agent has taken in the user's branch, it merges", async () => {
  const { project, user, agent } = await setUp();
  agent.turn(set('1', 'A'));
  user(set('1', 'U'));
  const { hint } = await agent.act('merge').catch((refusal) => refusal);
  user('git commit -qam Users');
  agent.turn(`git commit -qam Mine; ${/agent run `(.+?)`/.exec(hint)[1]} || true`);
  await expect(agent.act('merge')).rejects.toMatchObject({ code: 'target_busy' });
  agent.turn(`git checkout -q --ours f; ${set('A', 'AU')}; git commit -qam Resolved`);
  await agent.act('merge');
  expect(read(project, 'f')).toBe(LINES.replace('1', 'AU'));
});

test("--force takes the agent's side of each conflict alone, and undo gives the user's back", async () => {
  const { project, user, agent } = await setUp({ f: LINES, gone: 'g\n', kind: 'k\n' });
  agent.turn(`${set('1', 'A')}; rm gone; echo file > both`);
  user(`${set('1', 'U')}; ${set('9', 'U9')}; echo edited > gone; mkdir both; echo u > both/inner`);
  const before = listing(project);
  expect(actionsOf(await agent.plan('merge'))).toEqual({ both: 'conflict', f: 'conflict', gone: 'conflict' });
  await agent.act('merge', { force: true });
  expect(listing(project)).toEqual({ both: '644 file\n', f: '644 A\n2\n3\n4\n5\n6\n7\n8\nU9\n', kind: '644 k\n' });
  await agent.act('undo');
  expect(listing(project)).toEqual(before);
});

test("git's renames, attributes and merge drivers apply", async () => {
  const files = { 'src/f': LINES, log: 'a\n', lock: '0\n', '.gitattributes': 'log merge=union\nlock merge=sum\n' };
  const driver = { 'sum.sh': 'echo $(($(cat $1) + $(cat $2))) > $1\n' };
  const { project, user, agent } = await setUp(
    { ...files, ...driver },
    'git config merge.sum.driver "sh sum.sh %A %B"',
  );
  agent.turn(`${set('1', 'A', 'src/f')}; echo agent >> log; echo 1 > lock`);
  user('mv src/f src/g; echo user >> log; echo 2 > lock');
  await agent.act('merge');
  expect(['src/f', 'src/g', 'log', 'lock'].map((name) => read(project, name))).toEqual([
    null,
    LINES.replace('1', 'A'),
    'a\nuser\nagent\n',
    '3\n',
  ]);
});

test('what a sparse checkout hides is not deleted, and a rollback shows it again', async () => {
  const { project, agent } = await setUp({ 'a/x': 'x\n', 'b/y': 'y\n' });
  agent.turn('git sparse-checkout set a; echo X > a/x');
  expect([paths(await agent.act('diff')), paths(await agent.act('merge'))]).toEqual([['a/x'], ['a/x']]);
  expect(read(project, 'b/y')).toBe('y\n');
  await agent.act('rollback', { turn: 'start' });
  expect(agent.sh('git status --porcelain; git ls-files -t; cat b/y')).toBe('H a/x\nH b/y\ny');
  await agent.act('undo');
  expect(agent.sh('git status --porcelain; git ls-files -t')).toBe(' M a/x\nH a/x\nS b/y');
});

test("line-end rules and filters apply, and the user's line ends stay", async () => {
  const attributes = '* text=auto\n*.bat eol=crlf\n*.secret filter=rot\n';
  const filter = 'git config filter.rot.clean "tr a-y b-z"; git config filter.rot.smudge "tr b-z a-y"';
  const { project, user, agent } = await setUp(
    { '.gitattributes': attributes, f: LINES.replaceAll('\n', '\r\n') },
    `${filter}; printf 'a\\nb\\nc\\nd\\n' > x.secret; git add x.secret; git commit -qm Secret`,
  );
  // A fresh checkout has LF, whatever the user's file has.
  agent.turn(`rm f; git checkout -q f; ${set('1', 'A')}; ${set('a', 'm', 'x.secret')}; echo new > n.bat`);
  user(set('d', 'u', 'x.secret'));
  expect((await agent.act('diff')).patch).toContain('-a\n+m\n');
  await agent.act('merge');
  expect(['f', 'x.secret', 'n.bat'].map((name) => read(project, name))).toEqual([
    LINES.replace('1', 'A').replaceAll('\n', '\r\n'),
    'm\nb\nc\nu\n',
    'new\r\n',
  ]);
  await agent.act('rm');
});

test('an untouched submodule or large file is no work, and a bump is merged', async () => {
  const world = makeQuickWorld();
  world.configure({ maxFileBytes: 1000 });
  const [project, library] = [world.repo({ big: 'x'.repeat(2000) }), world.repo({ l: '1\n' }, 'library')];
  const allow = 'git -c protocol.file.allow=always';
  sh(world, project, `${allow} submodule -q add ${library} sub; git commit -qm Sub`);
  const [idle, agent] = [await quickAgent(world, project, { name: 'idle' }), await quickAgent(world, project)];
  idle.turn(`${allow} submodule -q update --init; touch big`);
  expect((await idle.plan('rm')).blocked).toBeUndefined();
  idle.turn('echo more >> big');
  await expect(idle.act('rm')).rejects.toThrow('big (over the size cap)');

  const first = world.git(join(project, 'sub'), 'rev-parse', 'HEAD');
  agent.turn(`${allow} submodule -q update --init; (cd sub; echo 2 > l; git commit -qam Two); git commit -qam Bump`);
  await expect(agent.act('rm')).rejects.toMatchObject({ code: 'unmerged' });
  expect(actionsOf(await agent.act('merge'))).toEqual({ sub: 'change' });
  expect([read(project, 'sub/l'), world.git(project, 'status', '--porcelain')]).toEqual(['2\n', 'M  sub']);
  await agent.act('undo');
  expect(sh(world, project, 'git status --porcelain; git -C sub rev-parse HEAD')).toBe(`${first}\n`);
  await agent.act('redo');

  agent.turn('echo 3 > sub/l');
  expect((await agent.act('merge')).message).toContain('Left out sub/: uncommitted changes in a submodule');
  await agent.act('rm', { force: true });
  await quickAgent(world, project);
  const { agent: returned } = await agent.act('undo', { op: (await agent.act('history')).operations[0].id });
  const [worktree] = (await world.agent(returned)).targets;
  expect(sh(world, join(worktree, 'sub'), 'git status --porcelain; git log -1 --format=%s')).toBe(' M l\nTwo\n');
});

test('a nested repo and a file over the cap are named as left behind, and guard rm until they are copied', async () => {
  const { world, project, agent } = await setUp();
  world.configure({ maxFileBytes: 1000 });
  agent.turn('head -c 2000 /dev/zero > big; git init -q inner; cd inner; echo i > i; git add i; git commit -qm Inner');
  const merged = await agent.act('merge');
  expect([merged.skipped, merged.message]).toEqual([['big', 'inner/'], expect.not.stringContaining('already has')]);
  agent.turn('git add -A 2>/dev/null; git commit -qm Both');
  expect((await agent.act('merge')).skipped).toEqual(['big', 'inner']);
  await expect(agent.act('rm')).rejects.toMatchObject({
    code: 'unmerged',
    hint: expect.stringContaining('copy by hand'),
  });
  agent.sh(`cp -R big inner ${project}; git config --global status.showUntrackedFiles no; echo late > inner/late`);
  await expect(agent.act('rm')).rejects.toMatchObject({ code: 'unmerged' });
  agent.sh('rm inner/late');
  await agent.act('rm');
});

test("a link to the user's node_modules is no work, and another link's undo gives the folder back", async () => {
  const { world, project, agent } = await setUp(
    { '.gitignore': 'node_modules/\n' },
    'mkdir -p node_modules/p; echo p > node_modules/p/i',
  );
  const before = listing(project);
  agent.turn(`ln -s ${project}/node_modules node_modules; echo n > new`);
  expect(paths(await agent.act('merge', { force: true }))).toEqual(['new']);
  await agent.act('undo');
  expect(listing(project)).toEqual(before);

  agent.turn(`rm node_modules new; ln -s ${world.base} node_modules`);
  await expect(agent.act('merge')).rejects.toMatchObject({ code: 'conflict' });
  await agent.act('merge', { force: true });
  await agent.act('undo');
  expect(listing(project)).toEqual(before);
});

test('with its worktree deleted by hand, the last checkpoint is its work', async () => {
  const { project, user, agent } = await setUp();
  agent.turn(`${set('1', 'A')}; git commit -qam Mine; echo n > new`);
  rmSync(agent.cwd, { recursive: true });
  user('git worktree prune');
  await expect(agent.act('rm')).rejects.toMatchObject({ code: 'unmerged' });
  expect([paths(await agent.act('diff')), paths(await agent.act('merge'))]).toEqual([
    ['f', 'new'],
    ['f', 'new'],
  ]);
  await agent.act('rm');
  expect(read(project, 'new')).toBe('n\n');
});

test("after a switch of branch, the plan and the result say so, and the old branch's commits stay out", async () => {
  const { project, user, agent } = await setUp(
    undefined,
    'git switch -qc feat; echo x > feature; git add .; git commit -qm Feature',
  );
  write(agent.cwd, { new: 'n\n' });
  user('git switch -q main');
  const warning = /began on the branch feat.*switched to the branch main/;
  expect((await agent.plan('merge')).lines.join()).toMatch(warning);
  expect((await agent.act('merge')).message).toMatch(warning);
  expect(['new', 'feature'].map((name) => existsSync(join(project, name)))).toEqual([true, false]);
});

test('what an agent did before its recording was switched on is its work too', async () => {
  const world = makeQuickWorld();
  const project = world.repo();
  await world.json(['killswitch', '--all']);
  const { targets } = await world.json([
    'spawn',
    'a',
    'Take notes',
    '--harness',
    'demo',
    '--headless',
    '--target',
    project,
  ]);
  await world.json(['wait', 'a']);
  sh(world, targets[0], 'echo two > a.txt; git commit -qam Two');
  await world.json(['killswitch', '--all', '--release']);
  await world.json(['checkpoint', 'a']);
  expect(paths(await world.json(['merge', 'a', '--yes']))).toEqual(['a.txt', 'notes/turn-0.md']);
});
