import { existsSync, mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { interceptGit, recordedAgent } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';

const tool = (name: string, error = false) => [
  { event: 'tool_call', tool: name, toolCallId: name, input: { path: 'x' } },
  { event: 'tool_result', tool: name, toolCallId: name, error },
];
const oneTurn = [{ event: 'turn_start' }, { event: 'turn_end' }];

test('leaves the commits, state, log and manifest that pi-shadow-git users know', async () => {
  const world = makeWorld({ PI_TARGET_BRANCH: 'feature' });
  const first = [
    { event: 'turn_start', prompt: 'Go', turn: 7 },
    ...tool('read'),
    ...tool('bash', true),
    { event: 'turn_end', cost: 0.5 },
  ];
  await world.record('a', [{ event: 'session_start' }, ...first, ...oneTurn, { event: 'agent_end' }]);
  await world.record('a', [{ event: 'turn_start', turn: 0, mine: 1 }, { event: 'turn_end' }, { event: 'agent_end' }]);

  const dir = world.dir('a');
  expect(world.git(dir, 'log', '--reverse', '--format=%s').split('\n')).toEqual([
    'agent initialized',
    '[a:start] session began',
    '[a:turn-0] 2 tools [target: feature]',
    '[a:turn-1] no tools [target: feature]',
    '[a:turn-2] no tools [target: feature]',
  ]);
  expect(world.git(dir, 'ls-files')).toBe('.gitignore\nstate.json');
  expect(world.git(dir, 'status', '--porcelain')).toBe('');
  expect(JSON.parse(read(dir, 'state.json'))).toMatchObject({
    agent: 'a',
    turn: 2,
    toolCalls: 2,
    lastTool: 'bash',
    errors: 1,
  });
  for (const line of read(dir, 'audit.jsonl').trim().split('\n'))
    expect(line).toMatch(/^\{"ts":\d+,"event":"\w+","agent":"a","turn":\d/);
  expect(world.events('a').findLast(({ event }) => event === 'turn_start')).toMatchObject({ turn: 2, mine: 1 });
  expect(world.events('a').at(-1).stats).toEqual({
    commits: 4,
    commitErrors: 0,
    toolCalls: 2,
    turns: 3,
    patchesCaptured: 0,
  });
  expect(statSync(join(dir, 'audit.jsonl')).mode & 0o077).toBe(0);
  expect(JSON.parse(read(world.workspace, 'manifest.json'))).toMatchObject({
    version: 1,
    agents: { a: { status: 'done' } },
  });
  expect(await world.agent('a')).toMatchObject({
    status: 'done',
    turns: 3,
    toolCalls: 2,
    errors: 1,
    cost: 0.5,
    pid: null,
  });
  const { turns } = await world.json(['log', 'a']);
  expect(turns[0]).toMatchObject({ turn: 0, prompt: 'Go', toolCalls: 2, errors: 1, cost: 0.5, undone: false });
  expect(turns[2].commit).toBe(world.git(dir, 'rev-parse', 'HEAD'));
});

test('skips and counts bad lines, and reads a BOM, CRLF and a last line with no newline', async () => {
  const world = makeWorld();
  const huge = JSON.stringify({ event: 'tool_call', input: 'x'.repeat(17 * 2 ** 20) });
  const lines = [
    '\ufeff{"event":"turn_start"}',
    '',
    'not json',
    '[1]',
    '{"event":"rollback","to":0}',
    huge,
    '{"event":"turn_end"}',
  ];
  expect(await world.json(['record', 'a'], { input: lines.join('\r\n') })).toMatchObject({ events: 2, skipped: 4 });
  expect(await world.agent('a')).toMatchObject({ turns: 1, toolCalls: 0 });
});

test('keeps the log out of git when the agent overwrites .gitignore', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn(': > .gitignore');
  expect(world.git(agent.cwd, 'ls-tree', '--name-only', 'HEAD')).not.toContain('audit');
});

test('removes an index.lock after a minute, and commits whether or not one is there', async () => {
  const world = makeWorld();
  await world.record('a', []);
  const lock = join(world.dir('a'), '.git/index.lock');
  write(world.dir('a'), { '.git/index.lock': '' });
  await world.record('a', oneTurn);
  expect(existsSync(lock)).toBe(true);
  utimesSync(lock, new Date(Date.now() - 61_000), new Date(Date.now() - 61_000));
  await world.record('a', oneTurn);
  expect(existsSync(lock)).toBe(false);
  expect(world.events('a').map(({ event }) => event)).toEqual(
    expect.arrayContaining(['lock_detected', 'lock_cleaned']),
  );
  expect((await world.json(['log', 'a'])).turns.map(({ commit }) => commit?.length)).toEqual([40, 40]);
});

test('goes on when git fails or is missing, shows the failure, and recovers', async () => {
  const world = makeWorld();
  const input = '{"event":"turn_end"}\n';
  mkdirSync(join(world.base, 'empty'));
  await world.json(['record', 'a'], { input, env: { PATH: join(world.base, 'empty') } });
  expect(world.events('a').find(({ event }) => event === 'git_init_error').error).toBe('git is not on the PATH.');
  await world.json(['record', 'a'], { input, env: interceptGit(world, 'echo "disk on fire" >&2; exit 1') });
  expect((await world.agent('a')).recordingError).toContain('disk on fire');
  await world.json(['record', 'a'], { input });
  expect((await world.json(['log', 'a'])).turns.map(({ commit }) => commit !== null)).toEqual([false, false, true]);
  expect(await world.refusal(['rollback', 'a', '1', '--yes'])).toMatchObject({ code: 'no_checkpoint', exit: 1 });
});

test('the killswitch stops the record, keeps the status true, and covers later agents', async () => {
  const world = makeWorld();
  await world.record('a', oneTurn);
  await world.json(['killswitch', '--all']);
  const [log, head] = [read(world.dir('a'), 'audit.jsonl'), world.git(world.dir('a'), 'rev-parse', 'HEAD')];
  const secret = [
    { event: 'turn_start', prompt: 'SECRET' },
    ...tool('SECRET'),
    { event: 'turn_end' },
    { event: 'agent_end' },
  ];
  await world.record('a', secret);
  await world.record('later', secret);
  expect([read(world.dir('a'), 'audit.jsonl'), world.git(world.dir('a'), 'rev-parse', 'HEAD')]).toEqual([log, head]);
  const off = { recording: false, status: 'done' };
  expect((await world.json(['status'])).agents).toMatchObject([
    { ...off, turns: 1 },
    { ...off, turns: 0 },
  ]);

  await world.json(['killswitch', '--all', '--release']);
  expect(await world.agent('a')).toMatchObject({ recording: true, status: 'done', turns: 1 });
  await world.record('a', oneTurn);
  expect((await world.json(['log', 'a'])).turns.map(({ turn }) => turn)).toEqual([0, 2]);
  expect(read(world.dir('a'), 'audit.jsonl')).not.toContain('SECRET');
});

test('records nothing under PI_SHADOW_GIT_DISABLED', async () => {
  const world = makeWorld({ PI_SHADOW_GIT_DISABLED: 'TRUE' });
  await world.record('a', oneTurn);
  expect(existsSync(world.workspace)).toBe(false);
});

test('forty agents that register at once all reach the manifest, whose unknown keys stay', async () => {
  const world = makeWorld();
  write(world.workspace, { 'manifest.json': '{"version":1,"owner":"me","agents":{"n0":{"role":"scout"}}}' });
  await Promise.all(Array.from({ length: 40 }, (_, at) => world.record(`n${at}`, [])));
  const manifest = JSON.parse(read(world.workspace, 'manifest.json'));
  expect(Object.keys(manifest.agents)).toHaveLength(40);
  expect(manifest).toMatchObject({ owner: 'me', agents: { n0: { role: 'scout', status: 'pending' } } });
});

test('never writes a manifest that is foreign, newer or damaged', async () => {
  const world = makeWorld();
  for (const [text, code] of [
    ['{"name":"A web app","icons":[]}', 'foreign_manifest'],
    ['{"version":2,"agents":{}}', 'newer_format'],
  ]) {
    write(world.workspace, { 'manifest.json': text });
    expect(await world.refusal(['record', 'a'])).toMatchObject({ code });
    expect(read(world.workspace, 'manifest.json')).toBe(text);
  }
  rmSync(world.workspace, { recursive: true });
  await world.record('a', oneTurn);
  write(world.workspace, { 'manifest.json': '{"version":1,"agen' });
  await world.record('b', oneTurn);
  const { agents, warnings } = await world.json(['status']);
  expect(agents.map(({ turns }) => turns)).toEqual([1, 1]);
  expect(warnings[0]).toContain('not valid JSON');
  expect(read(world.workspace, 'manifest.json')).toBe('{"version":1,"agen');
});

test.each(['../x', '-rf', '.git', 'a/b', ''])('refuses the name %j', async (name) => {
  const world = makeWorld();
  expect(await world.refusal(['record', '--', name])).toMatchObject({ code: 'bad_name' });
  expect(existsSync(world.workspace)).toBe(false);
});
