import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { listing, makeWorld, read, write } from '../support/world';

const COPY = '.local/share/mission-control/program';
const SETTINGS = {
  '.pi/agent/settings.json': '{\r\n\t"theme": "dark",\r\n\t"extensions": []\r\n}\r\n',
  '.claude/settings.json':
    '{\n    "env": { "KEY": "secret" },\n    "hooks": {\n        "Stop": [{ "hooks": [{ "type": "command", "command": "mine" }] }]\n    }\n}',
  '.codex/config.toml': '# Mine\nmodel = "m"\n',
};

/** No harness is on its PATH, so none of this machine's is started. */
function makeHome(files: Record<string, string>) {
  const world = makeWorld();
  world.env.PATH = join(world.base, 'bin');
  mkdirSync(world.env.PATH);
  symlinkSync(which.sync('git'), join(world.env.PATH, 'git'));
  write(world.home, files);
  return world;
}

test('setup asks first, changes nothing the second time, and is reversed to the byte', async () => {
  const { home, json, refusal, run } = makeHome(SETTINGS);
  const settings = () => listing(home, /\.bak$|^\.cache/);
  const before = settings();
  expect((await run(['setup', '--dry-run'])).stdout).toMatch(/^(?!.*secret).*hook\.js claude/s);
  await refusal(['setup']);
  expect(settings()).toEqual(before);

  await json(['setup', '--yes']);
  const { harnesses } = await json(['setup', '--handoff', '--yes']);
  expect(harnesses).toEqual(['pi', 'claude', 'codex'].map((name) => ({ name, recording: true, handoff: true })));
  expect(JSON.parse(read(home, '.claude/settings.json')).hooks.Stop[0].hooks).toMatchObject([{ command: 'mine' }]);
  const once = listing(home, /^\.cache/);
  await json(['setup', '--yes']);
  expect(listing(home, /^\.cache/)).toEqual(once);

  await json(['setup', '--remove', '--yes']);
  expect(settings()).toEqual(before);
});

test('settings that do not parse are left alone, and the other harnesses are set up', async () => {
  const broken = '{"hooks": {';
  const { home, run } = makeHome({ ...SETTINGS, '.claude/settings.json': broken });
  const { code, stdout } = await run(['setup', '--yes']);
  expect([code, stdout]).toEqual([1, expect.stringContaining('.claude/settings.json')]);
  expect([readdirSync(join(home, '.claude')), read(home, '.claude/settings.json')]).toEqual([
    ['settings.json'],
    broken,
  ]);
  expect(read(home, '.pi/agent/settings.json')).toContain('pi-extension.js');
});

test('after an upgrade, doctor asks for setup, which renews the copy and keeps the hooks as they are', async () => {
  const { home, env, json, run, exec } = makeHome({});
  symlinkSync(process.execPath, join(env.PATH, 'claude'));
  await json(['setup', 'claude', '--yes']);
  const [settings, hook] = [read(home, '.claude/settings.json'), read(home, COPY, 'hook.js')];
  write(home, { [`${COPY}/hook.js`]: '// An older version' });
  expect(await run(['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/another version.*setup claude/s),
  });
  await json(['setup', 'claude', '--yes']);
  expect([read(home, '.claude/settings.json'), read(home, COPY, 'hook.js') === hook]).toEqual([settings, true]);

  rmSync(join(home, COPY), { recursive: true });
  const { command } = JSON.parse(settings).hooks.Stop[0].hooks[0];
  expect(await exec(['/bin/sh', '-c', command])).toEqual({ code: 0, stdout: '', stderr: '' });
});

test('a harness that is missing is refused with its install command', async () => {
  const { refusal } = makeHome({});
  expect(await refusal(['spawn', 'a', 'Go.', '--harness', 'codex'])).toMatchObject({
    code: 'harness_missing',
    hint: expect.stringContaining('@openai/codex'),
  });
});

test('a command that changes something renews an older copy, and no command downgrades a newer one', async () => {
  const { home, json, record, run } = makeHome({});
  await record('bot', [{ event: 'turn_start' }]);
  expect(read(home, COPY, 'run')).toBeNull();
  await json(['setup', 'claude', '--yes']);
  const [launcher, hook] = [read(home, COPY, 'run'), read(home, COPY, 'hook.js')];
  const isRenewed = () => read(home, COPY, 'hook.js') === hook && read(home, COPY, 'run') === launcher;
  const install = (buildLine: string) =>
    write(home, { [`${COPY}/hook.js`]: '// Another', [`${COPY}/run`]: launcher.replace(/^# Build: .*\n/m, buildLine) });

  for (const older of ['', '# Build: 0.0.9 99999999999\n']) {
    install(older);
    for (const looks of [['status'], ['config'], ['rm', 'bot', '--dry-run']]) await run(looks);
    expect(read(home, COPY, 'hook.js')).toBe('// Another');
    await record('bot', [{ event: 'turn_end' }]);
    expect(isRenewed()).toBe(true);
  }
  install('# Build: 100.0.0 1\n');
  await record('bot', [{ event: 'turn_end' }]);
  expect(read(home, COPY, 'hook.js')).toBe('// Another');
});

test.each([
  ['3.1c', 'note', /older than 3\.2/],
  ['3.2a', 'ok', /^3\.2/],
  ['3.7c', 'ok', /^3\.7/],
  ['next-3.10', 'note', /newer than 3\.7/],
])('doctor knows what to say of tmux %s', async (version, status, message) => {
  const { env, run } = makeHome({});
  write(env.PATH, { tmux: `#!/bin/sh\necho tmux ${version}\n` });
  chmodSync(join(env.PATH, 'tmux'), 0o755);
  const { checks } = JSON.parse((await run(['doctor', '--json'])).stdout);
  expect(checks.find(({ check }) => check === 'tmux')).toMatchObject({
    status,
    message: expect.stringMatching(message),
  });
});

test('to doctor, having no harness at all is a problem', async () => {
  const { run } = makeHome({});
  expect(await run(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ harness +No harness/) });
});

test('doctor names a harness that the config chooses and the machine lacks', async () => {
  const { env, run, workspace } = makeHome({});
  symlinkSync(process.execPath, join(env.PATH, 'claude'));
  write(workspace, { 'config.json': '{"harness": "codex"}' });
  expect((await run(['doctor', '--workspace', workspace])).stdout).toMatch(/✗ harness +The config names codex/);
});
