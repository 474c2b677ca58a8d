import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { interceptGit, ownedAgent, recordedAgent, sh } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, listing, makeWorld, read, type World, write } from '../support/world';

/** Kills the command just before it writes the first file in `folder`. */
const killBeforeWriting = (world: World, folder: string) => ({
  env: interceptGit(world, `case "$PWD" in ${folder}/.mission-control-staging) kill -9 $PPID; exit 1;; esac`),
});

/** A merge of three files that was killed with only `a` written. The user has since edited `b`. */
async function halfMerged() {
  const world = makeWorld();
  const project = world.repo({ a: 'old\n', b: 'old\n', c: 'old\n' });
  const agent = await ownedAgent(world, 'x', project);
  await agent.turn('echo new | tee a b c');
  await world.run(['merge', 'x', '--yes'], killBeforeWriting(world, project));
  write(project, { a: 'new\n', b: 'typed meanwhile\n' });
  return { world, project, files: () => ['a', 'b', 'c'].map((name) => read(project, name)) };
}

test('a command that only looks changes nothing after a kill, and names the ways on', async () => {
  const { world, project, files } = await halfMerged();
  const before = [listing(project), listing(world.workspace, /^$/)];
  expect((await world.run(['status', '--line'])).stdout).toContain('unfinished merge of x');
  expect((await world.json(['status'])).warnings).toEqual([
    expect.stringMatching(/redo x.*finishes.*undo x.*reverses/),
  ]);
  for (const args of [['log', 'x'], ['history'], ['merge', 'x', '--dry-run']]) {
    expect((await world.run(args)).stderr).toContain('The merge of x is unfinished');
  }
  expect([listing(project), listing(world.workspace, /^$/)]).toEqual(before);

  expect((await world.json(['undo', 'x', '--yes'])).message).toContain('Kept b: edited since');
  expect(files()).toEqual(['old\n', 'typed meanwhile\n', 'old\n']);
  expect([(await world.json(['status'])).warnings, readdirSync(project)]).toEqual([[], ['.git', 'a', 'b', 'c']]);
});

test.for([
  ['redo', 'x', '--yes'],
  ['checkpoint', 'x-source'],
])('%s finishes a killed merge, says so, and writes over no later edit', async (args) => {
  const { world, files } = await halfMerged();
  expect((await world.json(args)).message).toMatch(/Finished the interrupted.*(left alone: b|Kept b)/s);
  expect(files()).toEqual(['new\n', 'typed meanwhile\n', 'new\n']);
  expect((await world.json(['history'])).operations).toMatchObject([{ kind: 'merge', agent: 'x' }]);
});

test('a killed rollback is finished by the next change, and an edit made in between stays', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo one | tee file other');
  await agent.turn('echo two | tee file other');
  await world.run(['rollback', 'a', '0', '--yes'], killBeforeWriting(world, agent.cwd));
  write(agent.cwd, { file: 'typed meanwhile\n' });
  await world.json(['checkpoint', 'a']);
  expect(listing(agent.cwd)).toMatchObject({ file: '644 typed meanwhile\n', other: '644 one\n' });
  expect((await agent.turns()).map(({ undone }) => undone)).toEqual([false, true]);
});

test('a write that fails part-way is put back', async () => {
  const world = makeWorld();
  const project = world.repo({ a: 'old\n' });
  const agent = await ownedAgent(world, 'x', project);
  await agent.turn('echo new > a; mkdir sub; echo new > sub/b');
  // At each try, something that no snapshot lists appears where the second file needs a folder.
  const env = interceptGit(world, `case "$PWD" in *-staging) [ -e ${project}/sub ] || mkfifo ${project}/sub;; esac`);
  const { message } = await world.json(['merge', 'x', '--yes'], { env });
  expect(message).toContain('Left out sub/b: sub is in the way');
  await agent.undo();
  sh(world, project, 'rm sub');
  expect([listing(project), (await world.json(['status'])).warnings]).toEqual([{ a: '644 old\n' }, []]);
});

test('of two actions on one agent, one wins and the other is told', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a');
  await agent.turn('echo one > file');
  const [inside, go] = ['inside', 'go'].map((name) => join(world.base, name));
  const env = interceptGit(
    world,
    `[ $verb = pack-objects ] && touch ${inside} && until [ -e ${go} ]; do sleep 0.02; done`,
  );
  const winner = world.json(['rollback', 'a', 'start', '--yes'], { env });
  await expect.poll(() => existsSync(inside)).toBe(true);
  const losers = await Promise.all([world.refusal(['rollback', 'a', '0', '--yes']), world.refusal(['stop', 'a'])]);
  expect(losers).toMatchObject([{ code: 'busy' }, { code: 'busy' }]);
  write(world.base, { go: '' });
  await winner;
  expect(read(agent.cwd, 'file')).toBe(null);
});

test('the dashboard warns of an unfinished merge, and U finishes it', async () => {
  const { world, files } = await halfMerged();
  const terminal = openTerminal(world, [process.execPath, CLI]);
  await terminal.sees(/! The merge of x is unfinished.*redo x.*undo x/s);
  terminal.press('U');
  await terminal.sees('Finish the interrupted');
  terminal.press('y');
  await terminal.sees('✓ Finished');
  expect(terminal.screen()).not.toContain('is unfinished');
  expect(files()).toEqual(['new\n', 'typed meanwhile\n', 'new\n']);
});
