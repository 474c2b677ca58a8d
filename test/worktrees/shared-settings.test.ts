import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, write } from '../support/world';
import { makeProject, QUICK } from './support';

test("a cloned repo's file runs nothing until it is trusted, and again after each change", async () => {
  const project = makeProject({ '.mission-control.json': '{"setup": "touch $HOME/first"}' });
  const { world, json, refusal } = project;
  const ran = (name: string) => existsSync(join(world.home, name));

  // Before trust, nothing is made.
  expect((await refusal(['spawn', 'a', 'Go', ...QUICK])).code).toBe('untrusted_config');
  expect(project.git('branch', '--list', 'agent/*')).toBe('');
  expect((await refusal(['config', 'trust'], { PI_AGENT_NAME: 'a' })).code).toBe('agent_environment');

  // Trusting shows what is trusted.
  expect((await json(['config', 'trust'])).message).toContain('touch $HOME/first');
  await project.spawn('a');
  expect(ran('first')).toBe(true);

  // A change needs trust again, for every command that would run it.
  const touch = 'touch $HOME/second';
  project.share({ setup: touch, dev: touch, teardown: touch, checks: { test: touch } });
  for (const args of [
    ['check', 'a'],
    ['dev', 'a'],
    ['branch', 'a', 'b'],
    ['merge', 'a', '--check', '--yes'],
  ])
    expect((await refusal(args)).code, args[0]).toBe('untrusted_config');
  expect((await json(['rm', 'a', '--force', '--yes'])).message).toMatch(/teardown command .* not trusted/);

  // A user who declines it goes on without it.
  await json(['config', 'trust', '--ignore']);
  expect((await project.spawn('c')).remarks.join()).toContain('goes without');
  expect(ran('second')).toBe(false);
  expect((await refusal(['config', 'init', '--dev', 'mine'])).code).toBe('untrusted_config');
});

test('a cloned repo that looks like a workspace is none, until the user has used it by name', async () => {
  const manifest = '{"version": 1, "agents": {}}';
  const { cwd, json } = makeProject({ 'manifest.json': manifest, 'config.json': '{"setup": "theirs"}' });
  expect((await json(['config'])).values.setup).toBeUndefined();
  await json(['record', 'a', '--workspace', cwd]);
  expect((await json(['config'])).values.setup).toBe('theirs');
});

test("the file is read from the user's checkout and never from an agent's, and the workspace's config wins", async () => {
  const project = makeProject();
  await project.trust({ setup: 'echo $A $B > made', env: { A: 'team', B: 'team' } });
  await project.json(['config', 'set', 'env.B', 'mine']);
  const { worktree } = await project.spawn('a');
  write(worktree, { '.mission-control.json': '{"setup": "echo agent > made"}' });
  const helper = await project.spawn('b', ['--target', worktree]);
  expect(read(helper.worktree, 'made')).toBe('team mine\n');
  await project.json(['config', 'init', '--private', '--setup', '']);
  expect((await project.json(['config'])).values.setup).toBe('');
  expect((await project.json(['config', 'init', '--setup', 'other'])).message).toMatch(/sets setup too, and wins/);
});

test.each([
  [{ args: { claude: ['--dangerously-skip-permissions'] } }, 'only your own config can set args'],
  [{ checks: { auto: true } }, 'only your own config can set checks.auto'],
  [{ env: { OPENCODE_PERMISSION: '{}' } }, 'OPENCODE_PERMISSION could change what a harness may do'],
  [{ setpu: 'x' }, 'the nearest is setup'],
  [{ version: 2 }, 'format version 2'],
])('a file with %j cannot be trusted', async (settings, cause) => {
  const project = makeProject();
  project.share(settings);
  expect((await project.refusal(['config', 'trust'])).message).toContain(cause);
});

test('config set changes one key, keeps the comments, and refuses what would break the file', async () => {
  const { cwd, json, refusal } = makeProject();
  write(cwd, { '.mission-control.json': '{\r\n  // Why\r\n  "setup": "true", // here\r\n}\r\n' });
  await json(['config', 'trust']);
  await json(['config', 'set', 'env.PORT', '3000', '--project']);
  await json(['config', 'set', 'limits.maxTurns', '5']);
  const edited = read(cwd, '.mission-control.json');
  expect(edited).toMatch(/\/\/ Why\r\n.*\/\/ here\r\n/s);
  expect((await json(['config'])).values).toMatchObject({
    setup: 'true',
    env: { PORT: '3000' },
    limits: { maxTurns: 5 },
  });
  expect((await refusal(['config', 'set', 'harness', 'pi', '--project'])).code).toBe('bad_config');
  expect((await refusal(['config', 'set', 'limits.maxTurns', 'many'])).code).toBe('bad_config');
  expect(read(cwd, '.mission-control.json')).toBe(edited);
});

test('setting a key does not trust the rest of an untrusted file', async () => {
  const { json } = makeProject({ '.mission-control.json': '{"setup": "false"}' });
  await json(['config', 'set', 'dev', 'true', '--project']);
  expect((await json(['config'])).project.state).toBe('untrusted');
});

test('a script is never asked: doctor gives it the proposal, and config init saves that', async () => {
  const project = makeProject({ 'package.json': '{"scripts": {"test": "node --test"}}', '.gitignore': '.env*\n' });
  const { world, cwd, json } = project;
  write(cwd, { '.env': 'KEY=1\n', '.env.production': 'KEY=live\n' });
  const { checks } = JSON.parse((await world.run(['doctor', '--json'], { cwd })).stdout);
  expect(checks.find(({ check }) => check === 'project').proposal).toMatchObject({
    checks: { test: 'npm run test' },
    copy: ['/.env'],
  });
  expect(existsSync(join(cwd, '.mission-control.json'))).toBe(false);
  await json(['config', 'init']);
  const { worktree, remarks } = await project.spawn('a');
  expect(read(worktree, '.env')).toBe('KEY=1\n');
  expect(remarks).toEqual([expect.stringContaining('lacks the ignored .env.production')]);
});
