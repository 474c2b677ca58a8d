import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs';
import { recordedAgent } from '../support/recorded';
import { CLI, listing, makeWorld, read, write } from '../support/world';
import { landingWorld, oneAgent } from './support';

/** A check gives the verdict of a fresh clone of the commit, after `setup`. */

const IGNORED = { '.gitignore': 'dist\nvendor\nbuild\nnode_modules\ncache\n.env\n' };

test('what setup builds is built again for other files', async () => {
  const config = { setup: 'mkdir dist; cp g dist', checks: { test: 'grep -x g dist/g' } };
  const { a, passes } = await oneAgent({ config, files: IGNORED });
  a.turn('echo > new');
  expect(await passes()).toBe(true);
  a.turn('echo broken > g');
  expect(await passes()).toBe(false);
});

test('with setupInputs, setup runs again only when one of them changes, in any folder', async () => {
  const setup = '$COUNT; mkdir vendor; cp web/lock vendor';
  const config = { setup, setupInputs: ['lock'], checks: { test: 'grep -x old vendor/lock' } };
  const { a, passes, runs } = await oneAgent({ config, files: { ...IGNORED, 'web/lock': 'old\n' } });
  const atSpawn = runs();
  for (const line of ['echo 1 > n', 'echo 2 > n']) {
    a.turn(line);
    expect(await passes()).toBe(true);
  }
  expect(runs() - atSpawn).toBe(1);
  a.turn('echo new > web/lock');
  expect(await passes()).toBe(false);
});

test('work that breaks setup fails the check, and says so', async () => {
  const { a } = await oneAgent({ config: { setup: 'grep -x g g', checks: { test: 'true' } } });
  a.turn('echo broken > g');
  expect(await a.act('check')).toMatchObject({ passed: false, output: expect.stringContaining('set-up command') });
});

test.for([
  ['a new folder', 'mkdir deps; touch deps/left'],
  ["a file in setup's folder", 'touch vendor/left'],
  ["a change to setup's file", 'echo x >> vendor/made'],
  ["the deletion of setup's file", 'rm vendor/made'],
  ['a hidden change to a tracked file', 'git update-index --assume-unchanged g; echo x > g'],
  ['a tag, a setting and a stash', 'git tag left; git config left.left 1; echo x > g; git stash'],
  ['no git folder', 'rm -rf .git'],
  ['a pipe and a repo in a tracked folder', 'mkfifo lib/pipe; git init -q lib'],
])('%s that a check leaves is gone for the next', async ([, leave]) => {
  const look =
    'find . -path ./.git -prune -o -print | sort; cat g vendor/*; git tag; git stash list; git config left.left';
  const config = { setup: 'mkdir vendor; echo made > vendor/made', setupInputs: ['f'] };
  const { a } = await oneAgent({ config, files: { ...IGNORED, 'lib/code': '' } });
  const seen = async (n: number) => (await a.act('check', { command: [`${look}; true ${n}`] })).output;
  const fresh = await seen(1);
  expect((await a.act('check', { command: [leave] })).passed).toBe(true);
  expect(await seen(2)).toBe(fresh);
});

test('what checks.keep names stays', async () => {
  const test =
    'mkdir -p cache/deep; echo >> cache/deep/runs; touch cache/other; ls cache; wc -l < cache/deep/runs; rm cache/other';
  const { a } = await oneAgent({ config: { setup: 'true', checks: { test, keep: ['cache/deep/'] } }, files: IGNORED });
  for (const line of ['echo 1 > n', 'echo 2 > n']) a.turn(line);
  await a.act('check', { turn: 0 });
  expect((await a.act('check')).output).toMatch(/2$/);
});

test("an included build of the user's does not stand in for the agent's sources", async () => {
  needs('make');
  const files = { ...IGNORED, Makefile: 'build/g: g\n\tcp g build\n', '.worktreeinclude': 'build\n' };
  const config = { checks: { test: 'make && grep -x g build/g' } };
  const { a, passes } = await oneAgent({ config, files, before: 'mkdir build; make' });
  a.turn('echo broken > g');
  expect(await passes()).toBe(false);
});

test('a submodule is tested at the commit that the agent moved it to, now and at that turn', async () => {
  const world = makeWorld();
  const library = world.repo({ state: 'sound\n' }, 'library');
  const before = `git -c protocol.file.allow=always submodule -q add ${library} sub; git commit -qm Sub`;
  const { a, passes, land } = await oneAgent({ config: { checks: { test: 'grep sound sub/state' } }, before }, world);
  a.turn('echo > new');
  expect(await passes()).toBe(true);
  a.turn('cd sub; echo broken > state; git commit -qam Broken');
  expect(await passes()).toBe(false);
  await expect(land({ check: true })).rejects.toMatchObject({ code: 'checks_failed' });
  a.turn('git -C sub checkout -q HEAD~');
  expect(await passes({ turn: 1 })).toBe(false);
  expect(await passes({ turn: 2 })).toBe(true);
});

test("a commit that needs the user's untracked file fails, and lands once they have committed that", async () => {
  const { a, user, land } = await oneAgent({ config: { checks: { test: 'sh main' } } });
  a.turn('echo ". ./helper" > main');
  user('echo true > helper');
  await expect(land({ check: true })).rejects.toMatchObject({
    code: 'checks_failed',
    hint: expect.stringContaining('commit first'),
  });
  user('git add helper; git commit -qm Helper');
  expect((await land({ check: true })).commit).not.toBeNull();
});

test('every target is checked', async () => {
  const world = makeWorld();
  write(world.home, { '.gitconfig': '[user]\nname = Una\nemail = una@example.invalid\n' });
  world.configure({ checks: { test: 'grep one a.txt' } });
  const repos = ['first', 'second'].map((name) => world.repo(undefined, name));
  await world.record('source', [], ...repos.flatMap((repo) => ['--target', repo]));
  const { targets } = await world.json(['branch', 'source', 'a']);
  await (await recordedAgent(world, 'a')).turn(`echo > ${targets[0]}/new; echo broken > ${targets[1]}/a.txt`);
  expect(JSON.parse((await world.run(['check', 'a', '--json'])).stdout)).toMatchObject({
    passed: false,
    output: expect.stringContaining('second'),
  });
  expect(await world.refusal(['merge', 'a', '--check', '--commit', '--yes'])).toMatchObject({ code: 'checks_failed' });
  expect(await world.json(['bisect', 'a', '--', 'grep', 'one', 'a.txt'])).toMatchObject({ turn: 0 });
});

test("the copy is a clean checkout of the commit, with today's refs", async () => {
  const test =
    'git ls-files new; git status -s; git rev-parse -q --verify origin/main >/dev/null && git describe --tags --abbrev=0';
  const { a, user } = await oneAgent({ config: { checks: { test } } });
  a.turn('echo > new');
  expect((await a.act('check')).passed).toBe(false);
  user('git tag v1; git update-ref refs/remotes/origin/main HEAD');
  expect(await a.act('check')).toMatchObject({ passed: true, output: 'new\nv1' });
});

test('files are written by the attributes of the commit that is checked', async () => {
  const { a, passes } = await oneAgent({ config: { checks: { test: 'test $(wc -c < g) = 2' } } });
  expect(await passes()).toBe(true);
  a.turn('echo "g text eol=crlf" > .gitattributes');
  expect(await passes()).toBe(false);
});

test("the check sees today's .worktreeinclude, included files and edits by hand", async () => {
  const config = { checks: { test: 'grep right .env && grep -x g g' } };
  const { a, user, passes } = await oneAgent({ config, files: IGNORED, before: 'echo right > .env' });
  expect(await passes()).toBe(false);
  user('echo .env > .worktreeinclude');
  expect(await passes()).toBe(true);
  user('echo wrong > .env');
  expect(await passes()).toBe(false);
  user('echo right > .env');
  a.sh('echo edited > g');
  expect(await passes()).toBe(false);
});

test("a variable that names the user's source names the copy", async () => {
  const { world, project, a } = await oneAgent({ config: { checks: { test: 'grep -x g "$SOURCE/g"' } } });
  a.turn('echo broken > g');
  expect((await world.run(['check', 'a'], { env: { SOURCE: project } })).stdout).toContain('The checks fail');
});

test("so does one that reaches the user's source through a link", async () => {
  const { world, a, user } = await oneAgent({ config: { checks: { test: 'grep -x g "$SOURCE"' } } });
  user('ln -s project ../alias');
  a.turn('echo broken > g');
  expect((await world.run(['check', 'a'], { env: { SOURCE: `${world.base}/alias/g` } })).stdout).toContain(
    'The checks fail',
  );
});

test("so does an included file that names the user's source, as CMake's do", async () => {
  const files = { ...IGNORED, '.worktreeinclude': 'build\n' };
  const before = 'mkdir build; echo "grep -x g $PWD/g" > build/run';
  const { a, passes } = await oneAgent({ config: { checks: { test: 'sh build/run' } }, files, before });
  expect(await passes()).toBe(true);
  a.turn('echo broken > g');
  expect(await passes()).toBe(false);
});

test("the user's ignored tools and key files still serve", async () => {
  const before = 'mkdir -p vendor/bin; ln -s /bin/cat vendor/bin/tool; echo key > vendor/key';
  const { world, project } = await oneAgent({ config: { checks: { test: 'tool "$KEY"' } }, files: IGNORED, before });
  const env = { PATH: `${project}/vendor/bin:${world.env.PATH}`, KEY: `${project}/vendor/key` };
  expect(await world.json(['check', 'a'], { env })).toMatchObject({ passed: true, output: 'key' });
});

test('a file that setup made is checked as the agent has changed it', async () => {
  const { a, passes } = await oneAgent({
    config: { setup: 'test -e conf || echo sound > conf', checks: { test: 'grep sound conf' } },
  });
  a.turn('echo broken > conf');
  expect(await passes()).toBe(false);
});

test('a check that asks git about the commit is run again for the commit that lands', async () => {
  const { a, passes, land } = await oneAgent({ config: { checks: { test: 'git log -1 --format=%s | grep -v Bad' } } });
  a.turn('echo > new');
  expect(await passes()).toBe(true);
  await expect(land({ check: true, message: 'Bad' })).rejects.toMatchObject({ code: 'checks_failed' });
});

test('any other pass is used again for that commit', async () => {
  const { a, passes, land, runs } = await oneAgent({ config: { checks: { test: '$COUNT' } } });
  a.turn('echo > new');
  await passes();
  await land({ check: true });
  expect(runs()).toBe(1);
});

test('a submodule that the user fetches after a failed check is filled', async () => {
  const world = makeWorld();
  const library = world.repo({ state: 'sound\n' }, 'library');
  const submodule = 'git -c protocol.file.allow=always submodule -q';
  const before = `${submodule} add ${library} sub; git commit -qm Sub; ${submodule} deinit -f sub; rm -rf .git/modules`;
  const { user, passes } = await oneAgent({ config: { checks: { test: 'cat sub/state' } }, before }, world);
  expect(await passes()).toBe(false);
  user(`${submodule} update --init`);
  expect(await passes()).toBe(true);
});

test('one failure of setup does not mislead bisect', async () => {
  const { world, a, configure } = await oneAgent();
  for (const n of [0, 1, 2, 3]) a.turn(`echo ${n} > n`);
  configure({ setup: `! { grep 1 n && mkdir ${world.base}/blip; }` });
  expect(await a.act('bisect', { command: ['sh', '-c', '! grep 3 n'] })).toMatchObject({ turn: 3 });
});

test('a link that setup makes to tracked files leads to those of the commit', async () => {
  const config = { setup: 'ln -s "$MISSION_CONTROL_PROJECT/lib" vendor', checks: { test: 'grep sound vendor/code' } };
  const { a, passes } = await oneAgent({ config, files: { ...IGNORED, 'lib/code': 'sound\n' } });
  expect(await passes()).toBe(true);
  a.turn('echo broken > lib/code');
  expect(await passes()).toBe(false);
});

test('an included file is not written through a link that the agent has made', async () => {
  const files = { ...IGNORED, '.worktreeinclude': '.env\n' };
  const { world, a, passes } = await oneAgent({
    config: { checks: { test: 'true' } },
    files,
    before: 'mkdir conf; echo s > conf/.env',
  });
  a.turn(`mkdir ${world.base}/out; rm -r conf; ln -s ${world.base}/out conf`);
  await passes();
  expect(read(world.base, 'out/.env')).toBeNull();
});

test('a read-only folder that a check leaves stops neither checks nor gc, for a user who is not root', async () => {
  needs('unshare');
  const leave = 'test ! -e mod && mkdir -p mod/cache && touch mod/cache/x && chmod -R a-w mod lib';
  const { world, a } = await oneAgent({ config: { checks: { test: leave } }, files: { 'lib/code': '1\n' } });
  const asUser = async (...args: string[]) =>
    (await world.exec(['unshare', '--map-user=1000', '--map-group=1000', process.execPath, CLI, ...args])).code;
  for (const line of ['echo 2 > n', 'echo 3 > n', 'echo 4 > lib/code']) {
    a.turn(line);
    expect(await asUser('check', 'a')).toBe(0);
  }
  expect(await asUser('gc', '--yes')).toBe(0);
  expect(
    Object.keys(listing(join(world.workspace, 'worktrees/.checks'))).filter((path) => !path.endsWith('.lock')),
  ).toEqual([]);
});

test('the copies of two repos with one name have folders of different names', async () => {
  const names = [];
  for (const world of [makeWorld(), makeWorld()]) {
    const { agents } = await landingWorld(['a'], world);
    names.push((await agents[0].act('check', { command: ['basename "$PWD"'] })).output);
  }
  expect(names[0]).not.toBe(names[1]);
});
