import { appendFileSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_LINE_BYTES } from '../../src/domain/bounds';
import { makeWorld, write } from '../support/world';

const line = (event: string, more = '') => `{"ts":1,"event":"${event}","agent":"a","turn":0${more}}\n`;
const TURN = line('turn_start') + line('tool_call', `,"input":"${'x'.repeat(4000)}"`) + line('turn_end');

test('status stays true through a corrupt cache and a log that is replaced, cut, overlong or deleted', async () => {
  const world = makeWorld({});
  world.env.XDG_CACHE_HOME = join(world.home, 'cache');
  write(world.workspace, { 'agents/a/audit.jsonl': TURN.repeat(300), 'agents/b/audit.jsonl': TURN.repeat(300) });
  const log = join(world.dir('a'), 'audit.jsonl');
  const counts = async () =>
    (await world.json(['status'])).agents.map(({ turns, skippedLines }) => [turns, skippedLines]).join(' ');
  expect(await counts()).toBe('300,0 300,0');

  const cached = readdirSync(world.home, { recursive: true }).map(String);
  const cache = join(
    world.home,
    cached.find((file) => file.endsWith('.json')),
  );
  writeFileSync(cache, readFileSync(cache, 'utf8').replaceAll('"turns":300', '"turns":999'));
  expect(await counts()).toBe('300,0 300,0');

  writeFileSync(log, TURN.repeat(150) + TURN.replace('turn_end', 'turn_xyz') + TURN.repeat(149));
  expect(await counts()).toBe('299,0 300,0');
  truncateSync(log, TURN.length * 10 + 20);
  expect(await counts()).toBe('10,0 300,0');
  appendFileSync(log, `${'x'.repeat(MAX_LINE_BYTES + 2 ** 21)}\n${TURN}`);
  expect(await counts()).toBe('11,1 300,0');
  rmSync(log);
  expect(await counts()).toBe('0,0 300,0');
});

test("a fleet that two threads read with no cache is whole, and the same from status's own bundle", async () => {
  const world = makeWorld();
  const names = Array.from({ length: 320 }, (_, at) => `agent-${1000 + at}`);
  write(
    world.workspace,
    Object.fromEntries(names.map((name, at) => [`agents/${name}/audit.jsonl`, TURN.repeat(at % 30)])),
  );
  const { agents } = await world.json(['status']);
  expect(agents.map(({ name, turns }) => [name, turns])).toEqual(names.map((name, at) => [name, at % 30]));
  rmSync(join(world.home, '.cache'), { recursive: true, force: true });
  expect(JSON.parse((await world.run(['status', '--json'])).stdout).agents).toEqual(agents);
});
