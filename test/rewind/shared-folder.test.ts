import { expect, test } from 'vitest';
import { actionsOf, recordedAgent, sh } from '../support/recorded';
import { makeWorld, read, write } from '../support/world';

const LINES = 'one\n2\n3\n4\n5\n6\n7\neight\n';

async function sharedFolder() {
  const world = makeWorld();
  const repo = world.repo({ a: 'a\n', b: 'b\n', user: 'u\n', long: LINES });
  const [a, b] = [await recordedAgent(world, 'A', repo), await recordedAgent(world, 'B', repo)];
  return { world, repo, a, b, files: (...names: string[]) => names.map((name) => read(repo, name)) };
}

const writes = (path: string) => ({ event: 'tool_call', tool: 'write', input: { path } });

test("rolling one agent back keeps another's edits and the user's, also in the same file", async () => {
  const { repo, a, b, files } = await sharedFolder();
  await a.turn('echo A > a; sed -i.bak s/one/ONE/ long; rm long.bak', { named: false });
  await b.turn('echo B > b');
  write(repo, { user: 'U\n', long: read(repo, 'long').replace('eight', 'EIGHT') });
  await a.turn('echo AA > a');
  await a.rollback('start');
  expect(files('a', 'b', 'user', 'long')).toEqual(['a\n', 'B\n', 'U\n', LINES.replace('eight', 'EIGHT')]);

  write(repo, { user: 'later\n' });
  await a.undo();
  expect(files('a', 'user', 'long')).toEqual(['AA\n', 'later\n', LINES.toUpperCase()]);
  await b.rollback('start');
  await a.rollback(0);
  expect(files('a', 'b', 'user')).toEqual(['A\n', 'b\n', 'later\n']);
});

test('tells overlapping turns apart by their tools, and changes nothing where it cannot', async () => {
  const { world, repo, a, b, files } = await sharedFolder();
  await a.begin(writes('a'));
  await b.begin(writes(`${repo}/b`));
  write(repo, { a: 'A\n', b: 'B\n', whose: '?\n' });
  await b.end();
  await a.end();
  expect(actionsOf(await a.plan('start'))).toEqual({ a: 'restore', whose: 'conflict' });
  expect(await world.refusal(['rollback', 'A', 'start', '--yes'])).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('whose'),
  });
  expect(files('a')).toEqual(['A\n']);
  await a.rollback('start', '--keep', 'whose');
  expect(files('a', 'b', 'whose')).toEqual(['a\n', 'B\n', '?\n']);
});

test('an edit over the same lines is a conflict that only --force settles, after saving it', async () => {
  const { world, repo, a, files } = await sharedFolder();
  await a.turn('echo A > a; echo new > made');
  sh(world, repo, 'echo mine > a; echo more >> made');
  expect(actionsOf(await a.plan('start'))).toEqual({ a: 'conflict', made: 'conflict' });
  await a.rollback('start', '--force');
  expect(files('a', 'made')).toEqual(['a\n', null]);
  await a.undo();
  expect(files('a', 'made')).toEqual(['mine\n', 'new\nmore\n']);
});

test('marks a file that no tool named, and restores single paths', async () => {
  const { world, repo, a, files } = await sharedFolder();
  await a.begin(writes('a'));
  write(repo, { a: 'A\n', 'sub/user': 'U\n' });
  await a.end();
  expect((await a.plan('start')).files.map(({ note }) => note)).toEqual([
    undefined,
    'changed in its turn, but perhaps not by it',
  ]);
  await world.json(['rollback', 'A', 'start', '--path', '../a', '--yes'], { cwd: `${repo}/sub` });
  expect(files('a', 'sub/user')).toEqual(['a\n', 'U\n']);
  expect((await a.turns())[0].undone).toBe(false);
});

test("a diff over several turns leaves out others' files", async () => {
  const { world, a, b } = await sharedFolder();
  await a.turn('echo A > a');
  await b.turn('echo B > b');
  await a.turn('echo x > x');
  expect((await world.json(['diff', 'A'])).files.map(({ path }) => path)).toEqual(['a', 'x']);
});
