import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import SKILL from '../../skills/mission-control/SKILL.md';
import { ACTIONS_BY_NAME } from '../../src/actions/list';
import { makeContext, prepare } from '../../src/actions/perform';
import { listing, makeWorld, read, type World, write } from '../support/world';
import { automated } from './support';

/** Runs an action in this process, which is quicker for those that start no runner. Gives its data or its refusal. */
async function act(world: World, name: string, input: object = {}, env: Record<string, string> = {}) {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const key of ['PI_AGENT_NAME', 'PI_LOOP_SCOPE']) vi.stubEnv(key, env[key]);
  const action = ACTIONS_BY_NAME.get(name);
  try {
    return (
      await prepare(
        action,
        input,
        makeContext(world.workspace, () => undefined),
      ).apply()
    ).data as never;
  } catch ({ code, message, hint }) {
    return { code, text: `${message} ${hint}` };
  }
}

test('of 20 processes that claim one task, one wins', async () => {
  const world = makeWorld();
  expect(await world.json(['task', 'add', 'Only one'])).toMatchObject({ id: 1, status: 'pending' });
  const claim = (_, at) => world.run(['task', 'claim', '1', '--json'], { env: { PI_AGENT_NAME: `a${at}` } });
  const results = await Promise.all(Array.from({ length: 20 }, claim));
  const lost = results.filter(({ code, stdout }) => code === 1 && JSON.parse(stdout).error.code === 'task_claimed');
  expect(lost).toHaveLength(19);
  const claimedBy = `a${results.findIndex(({ code }) => code === 0)}`;
  expect((await world.json(['task', 'list'])).tasks).toMatchObject([{ status: 'in_progress', claimedBy }]);
  expect(automated(world).runner()).toBeUndefined();
});

test("an agent's name and PI_LOOP_SCOPE are the defaults, and its commit prunes what it completed", async () => {
  const world = makeWorld();
  const [a, b] = [{ PI_AGENT_NAME: 'a' }, { PI_AGENT_NAME: 'b' }];
  const ids = async (env = {}, all = false) => (await act(world, 'task list', { all }, env)).tasks.map(({ id }) => id);
  await act(world, 'task add', { title: 'Own' }, a);
  await act(world, 'task add', { title: 'Shared' }, { ...a, PI_LOOP_SCOPE: 'Project' });
  await act(world, 'task add', { title: 'Fleeting', scope: 'memory' }, a);
  expect([await ids(a), await ids(b), await ids(b, true)]).toEqual([[1, 2, 3], [2], [1, 2, 3]]);
  await act(world, 'task done', { id: '#1' }, a);
  const commit = (error: boolean) => [
    { event: 'tool_call', tool: 'bash', toolCallId: 'c', input: { command: 'git commit -m Done' } },
    { event: 'tool_result', tool: 'bash', toolCallId: 'c', error },
  ];
  await world.record('a', [{ event: 'turn_start' }, ...commit(true)]);
  expect(await ids()).toEqual([1, 2, 3]);
  await world.record('a', [...commit(false), { event: 'turn_end' }, { event: 'agent_end' }]);
  expect(await ids()).toEqual([2]);
});

test('bad input is refused with an example of good input, and nothing is saved', async () => {
  const world = makeWorld();
  mkdirSync(world.dir('a'), { recursive: true });
  write(world.dir('a'), { 'audit.jsonl': '' });
  const loop = (more: object) => ['loop add', { agent: 'a', prompt: 'Go', ...more }] as const;
  const cases = [
    ...['5', '0s', '-5m', '5x', 'soon', '8d', '', '1e3s'].map((every) => [...loop({ every }), '30s, 5m or 2h']),
    ...['* * *', '61 * * * *', '0 0 30 2 *', '', 'daily'].map((cron) => [...loop({ cron }), '--cron "*/15']),
    ...['0', '-1', '1.5', 'lots', '', 'Infinity'].map((maxFires) => [...loop({ every: '5m', maxFires }), 'such as 20']),
    [...loop({}), '--every 5m'],
    [...loop({ every: '5m', cron: '* * * * *' }), 'not both'],
    [...loop({ on: 'sunrise' }), '--on agent_end:builder'],
    [...loop({ every: '5m', scope: 'all' }), 'session, memory or project'],
    [...loop({ every: '5m', agent: 'nobody' }), 'nobody'],
    ['loop add', { agent: 'a', every: '5m' }, 'needs an agent and a prompt'],
    ...['one', '1.5', '-1', '../1'].map((id) => ['task done', { id }, 'an id such as 3']),
    ['task add', { title: ' ' }, 'it is empty'],
    ['task add', { title: 'x'.repeat(2001) }, 'over 2000 characters'],
    ['task add', { title: 'x', scope: 'memory' }, 'Name one with --agent'],
    ['monitor add', { command: ['make'], timeout: 'long' }, 'such as 30'],
    ['monitor add', { command: ['make'], onDone: 'Look' }, 'Name one with --agent'],
    ['monitor show', { id: '7' }, 'monitor list'],
    ['goal add', { title: 'Vague' }, '--task ID'],
    ['goal add', { title: 'Early', task: ['7'] }, 'There is no task 7'],
  ] as [string, object, string][];
  for (const [name, input, text] of cases)
    expect((await act(world, name, input)).text, JSON.stringify(input)).toContain(text);
  expect((await act(world, 'task add', { title: 'x' }, { PI_LOOP_SCOPE: 'all' })).text).toContain(
    'PI_LOOP_SCOPE=project',
  );
  expect(await world.refusal(['loop', 'add', 'a', 'Go', '--every', '5'])).toMatchObject({ exit: 2 });
  expect(read(world.workspace, 'automation/state.json')).toBe(null);
});

test.each([
  ['', 'corrupt_file'],
  ['{"version":1,"tasks":{"nextId":4,"it', 'corrupt_file'],
  ['{"version":1,"tasks":[]}', 'corrupt_file'],
  ['{"version":2}', 'newer_format'],
])('a state file of %j is named and kept', async (text, code) => {
  const world = makeWorld();
  write(world.workspace, { 'manifest.json': '{"version":1,"agents":{}}', 'automation/state.json': text });
  const path = join(world.workspace, 'automation/state.json');
  for (const name of ['task add', 'task list', 'monitor add', 'runner']) {
    const refusal = await act(world, name, { title: 'x', command: ['true'] });
    expect(refusal).toEqual({ code, text: expect.stringContaining(path) });
  }
  expect(Object.keys(listing(join(world.workspace, 'automation'), /lock$/))).toEqual(['state.json']);
  expect(read(path)).toBe(text);
});

test('the skill reaches each harness once, keeps a copy that was edited, and can be removed', async () => {
  const world = makeWorld();
  const path = join(world.home, '.claude/skills/mission-control/SKILL.md');
  write(world.home, { '.claude/skills/mission-control/SKILL.md': 'Mine', '.agents/keep': '' });
  symlinkSync(join(world.home, '.claude/skills'), join(world.home, '.agents/skills'));
  const { paths, backups } = await world.json(['skill', 'install', 'pi', 'Claude', 'codex', '--yes']);
  expect([paths, read(path), read(backups[0])]).toEqual([[path], SKILL, 'Mine']);
  await world.json(['skill', 'install', '--remove', '--yes']);
  expect(existsSync(path)).toBe(false);
});
