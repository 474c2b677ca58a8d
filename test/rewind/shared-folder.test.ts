import { expect, test } from 'vitest';
import { actionsOf, recordedAgent, sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, write } from '../support/world';

const LINES = 'one\n2\n3\n4\n5\n6\n7\neight\n';

async function sharedFolder() {
  const world = makeWorld();
  const repo = world.repo({ a: 'a\n', b: 'b\n', user: 'u\n', long: LINES });
  const [a, b] = [await recordedAgent(world, 'A', repo), await recordedAgent(world, 'B', repo)];
  return { world, repo, a, b, files: (...names: string[]) => names.map((name) => read(repo, name)) };
}

const writes = (path: string) => ({ event: 'tool_call', tool: 'write', input: { path } });
const runs = (command: string) => ({ event: 'tool_call', tool: 'bash', input: { command } });

test("rolling one agent back keeps another's edits and the user's, also in the same file", async () => {
  const { repo, a, b, files } = await sharedFolder();
  await a.turn('echo A > a; sed -i.bak s/one/ONE/ long; rm long.bak');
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
  await a.begin(writes('a'), runs('make'));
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

test('what the user does in a turn whose only tool writes another file stays, and is named', async () => {
  const { world, repo, a, files } = await sharedFolder();
  await a.begin(writes('a'));
  sh(world, repo, 'echo A > a; echo U > user; echo T > thesis.md; mkdir sub; echo S > sub/a; rm b; git add user');
  await a.end();
  const { warnings } = await a.rollback('start');
  expect(files('a', 'user', 'thesis.md', 'sub/a', 'b')).toEqual(['a\n', 'U\n', 'T\n', 'S\n', null]);
  expect(world.git(repo, 'diff', '--cached', '--name-only')).toBe('user');
  expect(warnings).toEqual([expect.stringContaining('b, sub/a, thesis.md, user')]);
});

test('--force takes back such a file only where --path names it', async () => {
  const { repo, a, files } = await sharedFolder();
  await a.begin(writes('a'));
  write(repo, { a: 'A\n', user: 'U\n', b: 'B\n' });
  await a.end();
  await a.rollback('start', '--force');
  expect(files('a', 'user')).toEqual(['a\n', 'U\n']);
  await a.rollback('start', '--force', '--path', 'user');
  expect(files('user', 'b')).toEqual(['u\n', 'B\n']);
});

test('an edit in a turn with no tool stays, unless the agent reports no tools at all', async () => {
  const { a, b, files } = await sharedFolder();
  await a.turn('echo U > user', { named: false });
  await a.turn('echo A > a');
  await b.turn('echo B > b', { named: false });
  await a.rollback('start');
  await b.rollback('start');
  expect(files('a', 'b', 'user')).toEqual(['a\n', 'b\n', 'U\n']);
});

test('files that its sed changes by a glob go back with no question and no mark', async () => {
  const world = makeWorld();
  const repo = world.repo(Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`src/${at}.js`, 'old\n'])));
  const a = await recordedAgent(world, 'A', repo);
  await a.turn('sed -i s/old/new/ src/*.js');
  const { files } = await a.rollback('start');
  expect(files.map(({ action, note }) => [action, note])).toEqual(Array(20).fill(['restore', undefined]));
});

async function afterAnUnclearTurn() {
  const shared = await sharedFolder();
  await shared.a.begin(writes('a'), runs('npm test'));
  write(shared.repo, { a: 'A\n', user: 'U\n', 'thesis.md': 'T\n' });
  await shared.a.end();
  return shared;
}

test('--yes changes nothing while a file that changed beside a shell is unclear', async () => {
  const { world, files } = await afterAnUnclearTurn();
  expect(await world.refusal(['rollback', 'A', 'start', '--yes'])).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('thesis.md, user'),
    hint: expect.stringContaining('--keep-conflicts'),
  });
  expect(files('a')).toEqual(['A\n']);
});

test.each([
  ['--keep-conflicts', ['a\n', 'U\n', 'T\n']],
  ['--force', ['a\n', 'u\n', null]],
])('%s settles all unclear files at once', async (flag, contents) => {
  const { a, files } = await afterAnUnclearTurn();
  await a.rollback('start', flag);
  expect(files('a', 'user', 'thesis.md')).toEqual(contents);
});

test('at a terminal, one answer keeps all unclear files', async () => {
  const { world, files } = await afterAnUnclearTurn();
  const terminal = openTerminal(world, [process.execPath, CLI, 'rollback', 'A', 'start']);
  await terminal.sees('[k/o/N]');
  terminal.press('k', 'Enter');
  await terminal.sees('Go ahead?');
  terminal.press('y', 'Enter');
  await terminal.ends();
  expect(files('a', 'user', 'thesis.md')).toEqual(['a\n', 'U\n', 'T\n']);
});

test('an edit that was over before the shell began is not unclear', async () => {
  const { world, repo, a, files } = await sharedFolder();
  await a.begin();
  write(repo, { user: 'U\n' });
  await world.record('A', [writes('a')]);
  await world.record('A', [runs('make')]);
  write(repo, { a: 'A\n' });
  await world.record('A', [{ event: 'tool_result' }, { event: 'tool_result' }, { event: 'turn_end' }]);
  await a.rollback('start');
  expect(files('a', 'user')).toEqual(['a\n', 'U\n']);
});

test.each([
  ['in a later turn', [{ event: 'turn_start' }, { event: 'tool_call', tool: 'read' }]],
  ['after its prompt', [{ event: 'agent_end' }]],
])('what a command in the background may have written %s is unclear', async (_, events) => {
  const { world, repo, a } = await sharedFolder();
  await a.begin(runs('(sleep 5; echo A > a) & curl localhost'), { event: 'turn_end' }, ...events);
  write(repo, { a: 'A\n' });
  await world.record('A', [{ event: 'agent_end' }]);
  expect(actionsOf(await a.plan('start'))).toEqual({ a: 'conflict' });
});

test('what the user stages while its shell stages another file stays staged', async () => {
  const { world, repo, a } = await sharedFolder();
  write(repo, { user: 'U\n' });
  await a.begin(runs('echo A > a; git add a'));
  sh(world, repo, 'echo A > a; git add a user');
  await a.end();
  await a.rollback('start');
  expect(world.git(repo, 'status', '--short')).toBe('M  user');
});

test('restores a single path, typed in a folder below, and leaves the turn standing', async () => {
  const { world, repo, a, files } = await sharedFolder();
  await a.turn('echo A > a; mkdir sub; echo S > sub/s');
  await world.json(['rollback', 'A', 'start', '--path', '../a', '--yes'], { cwd: `${repo}/sub` });
  expect(files('a', 'sub/s')).toEqual(['a\n', 'S\n']);
  expect((await a.turns())[0].undone).toBe(false);
});

test("a diff over several turns leaves out others' files", async () => {
  const { world, a, b } = await sharedFolder();
  await a.turn('echo A > a');
  await b.turn('echo B > b');
  await a.turn('echo x > x');
  expect((await world.json(['diff', 'A'])).files.map(({ path }) => path)).toEqual(['a', 'x']);
});
