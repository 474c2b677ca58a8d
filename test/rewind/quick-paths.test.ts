import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, listing, makeWorld, read, write } from '../support/world';

const TURN = [{ event: 'turn_start' }, { event: 'turn_end' }];

test("git accepts what we write into an agent's repo ourselves, whatever comes and goes in its folder", async () => {
  const world = makeWorld();
  await world.record('a', TURN, '--target', world.repo());
  const folder = join(world.workspace, 'agents/a');
  const steps = [
    () => undefined,
    () => write(folder, { 'plan.md': 'one' }),
    () => rmSync(join(folder, 'plan.md')),
    () => world.git(folder, 'pack-refs', '--all'),
    () => chmodSync(join(folder, '.gitignore'), 0o755),
    () => chmodSync(join(folder, '.gitignore'), 0o644),
  ];
  for (const step of steps) {
    await world.record('a', TURN.slice(0, 1));
    step();
    await world.record('a', TURN.slice(1));
    expect([
      world.git(folder, 'status', '--porcelain'),
      world.git(folder, 'fsck', '--strict', '--no-dangling'),
    ]).toEqual(['', '']);
  }
  const ends = world.events('a').filter(({ event }) => event === 'turn_end');
  expect(ends.map(({ files }) => files.join())).toEqual(['', '', 'plan.md', 'plan.md', '', '.gitignore', '.gitignore']);
  expect(world.git(folder, 'rev-list', '-7', '--reverse', 'HEAD').split('\n')).toEqual(
    ends.map(({ commit }) => commit),
  );
  expect(world.git(folder, 'reflog', '-1')).toContain('[a:turn-6]');
});

test("a later agent takes the first one's index, and its checkpoint still holds the files as they are now", async () => {
  const world = makeWorld();
  const many = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`many/file-${at}.txt`, `${at}\n`]));
  const project = world.repo({
    ...many,
    '.gitattributes': 'dos.txt eol=crlf\n',
    'dos.txt': 'a\r\n',
    a: 'a',
    b: 'b',
    c: 'c',
  });
  chmodSync(join(project, 'c'), 0o600);
  await world.record('first', [], '--target', project);
  write(project, { a: 'A', fresh: 'new' });
  chmodSync(join(project, 'b'), 0o640);
  const [before, log] = [listing(project), join(world.base, 'debug.log')];
  const register = (name: string) => {
    rmSync(log, { force: true });
    return world.json(['record', name, '--target', project], {
      input: '{"event":"turn_start"}\n',
      env: { MISSION_CONTROL_LOG: log },
    });
  };
  const hasSeeded = () => jsonLines(log).some(({ args }) => args?.includes('cat-file'));
  await register('second');
  expect(hasSeeded()).toBe(false);

  await world.json(['rm', 'first', '--purge', '--force', '--yes']);
  for (const name of ['a', 'b', 'c', 'dos.txt', 'fresh']) rmSync(join(project, name));
  await world.record('second', TURN.slice(1));
  await world.json(['rollback', 'second', 'start', '--yes']);
  expect(listing(project)).toEqual(before);

  const cache = join(world.home, '.cache/mission-control');
  for (const name of readdirSync(cache)) writeFileSync(join(cache, name), 'damaged');
  await register('third');
  expect(hasSeeded()).toBe(true);
});

test("status with no cache starts from the recorder's summary, unless the log is another", async () => {
  const world = makeWorld();
  const call = { event: 'tool_call', tool: 'write', input: { content: 'x'.repeat(20_000) } };
  await world.record('a', [TURN[0], call, call, TURN[1]]);
  await world.record('a', TURN);
  const folder = join(world.workspace, 'agents/a');
  expect(existsSync(join(folder, '.git/mission-control/summary.cache'))).toBe(true);
  expect(await world.agent('a')).toMatchObject({ turns: 2, toolCalls: 2 });

  const log = read(folder, 'audit.jsonl');
  write(folder, { 'audit.jsonl': log.replace(/.*"tool_call".*\n/, '') + log });
  expect(await world.agent('a')).toMatchObject({ turns: 4, toolCalls: 3 });
});
