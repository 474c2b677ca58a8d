import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, type World, write } from '../support/world';

/** One recorded turn of the agent `ext`, which writes these files in the project. */
async function recordTurn(world: World, project: string, files: Record<string, string>) {
  const calls = Object.keys(files).map((path) => ({ event: 'tool_call', tool: 'write', input: { path } }));
  await world.record('ext', [{ event: 'turn_start' }, ...calls], '--target', project);
  write(project, files);
  await world.record('ext', [{ event: 'turn_end' }, { event: 'agent_end' }]);
}

test('by keys alone: read a turn, keep a file, force a conflict, roll back and undo', async () => {
  const world = makeWorld();
  const project = world.repo({ 'a.txt': 'one\n', 'b.txt': 'one\n' });
  await recordTurn(world, project, { 'a.txt': 'good\n' });
  await recordTurn(world, project, { 'a.txt': 'bad\n', 'b.txt': 'worth keeping\n', 'z.txt': 'long\n'.repeat(99_000) });
  write(project, { 'a.txt': 'by hand\n' });
  const terminal = openTerminal(world, [process.execPath, CLI], { rows: 40 });
  await terminal.sees('1 done');
  terminal.press('Enter');
  await terminal.sees(/1 - good.*1 \+ bad.*1 \+ worth keeping/s);
  terminal.press('Enter', 'G');
  await terminal.sees('too long to show whole');
  terminal.press('V');
  await terminal.sees(/\[ext:turn-1\].*\[ext:turn-0\]/s);
  terminal.press('Escape', 'k');
  await terminal.sees(/1 - one.*1 \+ good/s);
  terminal.press('r');
  await terminal.sees(/conflict +a\.txt.*restore +b\.txt.*delete +z\.txt/s);
  terminal.press('j', 'Space');
  await terminal.sees(/keep +b\.txt/);
  terminal.press('F');
  await terminal.sees(/restore +a\.txt/);
  expect(read(project, 'a.txt')).toBe('by hand\n');
  terminal.press('y');
  await terminal.sees(/undone.*\n ✓ /s);
  expect(['a.txt', 'b.txt', 'z.txt'].map((name) => read(project, name))).toEqual(['good\n', 'worth keeping\n', null]);
  terminal.press('u');
  await terminal.sees(/restore +a\.txt.*y undo/s);
  terminal.press('y');
  await expect.poll(() => read(project, 'a.txt')).toBe('by hand\n');
  await terminal.sees('\n ✓ Undid ');
});

test('an action goes on to its end when the dashboard quits', async () => {
  const world = makeWorld();
  const gate = join(world.base, 'gate');
  world.configure({ harness: 'demo', headless: true, setup: `until [ -e '${gate}' ]; do sleep 0.05; done` });
  world.onCleanup(() => write(world.base, { gate: '' }));
  const terminal = openTerminal(world, ['sh', '-c', '"$@"; echo $? > status', 'sh', process.execPath, CLI]);
  await terminal.sees('No agents yet');
  terminal.press('n', 'Take notes', 'Tab', 'Tab', 'late', 'Tab', 'Tab', world.repo(), 'Enter');
  await terminal.sees('◌ spawn');
  terminal.press('q');
  await expect.poll(() => read(world.base, 'status')).toBe('0\n');
  write(world.base, { gate: '' });
  await expect
    .poll(() => existsSync(world.dir('late')) && world.events('late').map(({ event }) => event))
    .toContain('agent_end');
});
