import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listing, makeWorld, read, type World, write } from '../support/world';

/** Writes an agent as pi-shadow-git did: turn numbers restart at each prompt, and a last turn can lack its commit. */
function oldAgent(world: World, name: string, prompts: { files?: object; commit?: false; error?: boolean }[][]) {
  const dir = world.dir(name);
  write(dir, { '.gitignore': 'audit.jsonl\n' });
  let clock = 1_700_000_000_000;
  const log = (event: string, turn: number, more = {}) =>
    appendFileSync(join(dir, 'audit.jsonl'), `${JSON.stringify({ ts: clock, event, agent: name, turn, ...more })}\n`);
  const commit = (subject: string) => {
    world.env.GIT_COMMITTER_DATE = `${clock / 1000} +0000`;
    world.git(dir, 'add', '-A');
    world.git(dir, 'commit', '-q', '--allow-empty', '-m', subject);
  };
  world.git(dir, 'init', '-q');
  commit('agent initialized');
  log('session_start', 0);
  commit(`[${name}:start] session began`);
  for (const turns of prompts) {
    for (const [turn, step] of turns.entries()) {
      clock += 5000;
      log('turn_start', turn);
      log('tool_call', turn, { tool: 'write', toolCallId: 'c', input: {} });
      write(dir, { ...step.files });
      log('tool_result', turn, { tool: 'write', toolCallId: 'c', error: step.error ?? false });
      log('turn_end', turn, { toolResultCount: 1 });
      if (step.commit !== false) commit(`[${name}:turn-${turn}] 1 tools`);
    }
    log('agent_end', turns.length - 1, { messageCount: 2 });
  }
  return log;
}

test('numbers old turns by order, rolls back to the right one, and keeps an uncommitted file', async () => {
  const world = makeWorld();
  const draft = (text: string) => ({ files: { 'output/guide.md': text } });
  oldAgent(world, 'writer', [
    [{ error: true }, draft('one'), { ...draft('two'), commit: false }],
    [draft('three'), draft('four')],
  ]);
  write(world.dir('writer'), { 'loose.md': 'never committed' });
  const before = listing(world.workspace, /^$/);
  expect(await world.agent('writer')).toMatchObject({ status: 'done', harness: 'pi', turns: 5, errors: 1, cost: null });
  const { turns } = await world.json(['log', 'writer']);
  expect(turns.map(({ turn, commit }) => [turn, commit !== null])).toEqual(
    [0, 1, 2, 3, 4].map((turn) => [turn, turn !== 2]),
  );
  expect(turns[4].files).toEqual(['output/guide.md']);
  expect((await world.json(['diff', 'writer', '4'])).patch).toMatch(/-three.*\+four/s);
  await world.json(['rollback', 'writer', '1', '--dry-run']);
  expect(await world.refusal(['rollback', 'writer', '2', '--yes'])).toMatchObject({ code: 'no_checkpoint' });
  expect(listing(world.workspace, /^$/)).toEqual(before);

  const files = (name: string) => ['output/guide.md', 'loose.md'].map((file) => read(world.dir(name), file));
  await world.json(['branch', 'writer', 'other', '--turn', '3']);
  expect(files('other')).toEqual(['three', null]);
  await world.json(['rollback', 'writer', '1', '--yes']);
  expect(files('writer')).toEqual(['one', null]);
  await world.json(['undo', 'writer', '--yes']);
  expect(files('writer')).toEqual(['four', 'never committed']);
  await world.record('writer', [{ event: 'turn_end' }]);
  expect(world.git(world.dir('writer'), 'log', '-1', '--format=%s')).toBe('[writer:turn-5] no tools');
});

test("believes events and processes, not the manifest's word", async () => {
  const world = makeWorld();
  for (const name of ['reused', 'silent', 'listed'])
    oldAgent(world, name, [[{}]])(name === 'listed' ? 'session_shutdown' : 'turn_start', 0);
  const running = { status: 'running', pid: process.pid };
  write(world.workspace, {
    'manifest.json': JSON.stringify({ version: 1, agents: { reused: running, listed: running } }),
  });
  expect((await world.json(['status'])).agents).toMatchObject([
    { name: 'listed', status: 'done' },
    { name: 'reused', status: 'crashed', pid: null },
    { name: 'silent', status: 'unknown' },
  ]);
});

test('shows an agent of the oldest layout, and explains why it cannot be rolled back', async () => {
  const world = makeWorld();
  oldAgent(world, 'a', [[{}, {}]]);
  rmSync(join(world.dir('a'), '.git'), { recursive: true });
  world.git(world.workspace, 'init', '-q');
  appendFileSync(join(world.dir('a'), 'audit.jsonl'), 'garbage\n{"ts":1,"event":"turn_e');
  expect(await world.agent('a')).toMatchObject({ turns: 2, skippedLines: 1 });
  expect((await world.json(['log', 'a'])).turns.map(({ commit }) => commit)).toEqual([null, null]);
  expect((await world.refusal(['rollback', 'a', '0', '--yes'])).message).toContain('one repo for all agents');
});
