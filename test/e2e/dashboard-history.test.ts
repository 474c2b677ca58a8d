import { expect, test } from 'vitest';
import { ownedAgent } from '../support/recorded';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, write } from '../support/world';

test('by keys alone: go back to a manual checkpoint, undo an earlier merge, and use the trash', async () => {
  const world = makeWorld();
  const project = world.repo();
  const agent = await ownedAgent(world, 'a', project);
  await agent.turn('echo first > first.txt');
  await world.json(['merge', 'a', '--yes']);
  await agent.turn('echo second > second.txt');
  await world.json(['merge', 'a', '--yes']);
  write(agent.cwd, { 'a.txt': 'by hand\n' });
  const terminal = openTerminal(world, [process.execPath, CLI], { columns: 100 });
  const { confirm } = terminal;
  await terminal.sees('a-source');
  terminal.press('H', 'C');
  await terminal.sees(/c\d+ +manual +at turn 1/);
  write(agent.cwd, { 'a.txt': 'spoilt\n' });
  await confirm(/restore +a\.txt.*y roll back/s, 'G', 'r');
  expect(read(agent.cwd, 'a.txt')).toBe('by hand\n');

  await confirm(/delete +first\.txt.*y undo/s, '5', 'G', 'u');
  expect([read(project, 'first.txt'), read(project, 'second.txt')]).toEqual([null, 'second\n']);
  await terminal.sees(/merged.* undone/);

  await world.json(['merge', 'a', '--yes']);
  await confirm(/trash.*y remove/s, '1', 'M');
  expect(read(agent.cwd, 'a.txt')).toBeNull();
  await confirm(/y undo/, 'u');
  expect(read(agent.cwd, 'a.txt')).toBe('by hand\n');
  await confirm(/trash.*y remove/s, 'M');
  await confirm(/for good.*y empty the trash/s, 'E');
  expect((await world.refusal(['undo', 'a', '--yes'])).exit).toBe(1);
});
