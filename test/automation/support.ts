import { chmodSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { emptyState, type State } from '../../src/features/automation/state';
import { CLI, isRunning, read, type World, write } from '../support/world';

export const RUNNER = resolve(import.meta.dirname, '../../dist/runner.js');

/** A world with the command on its PATH. It waits by reading the saved state, which starts no process. */
export function automated<W extends World>(world: W) {
  const bin = join(world.base, 'own-bin');
  write(bin, { 'mission-control': `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` });
  chmodSync(join(bin, 'mission-control'), 0o755);
  world.env.PATH = `${bin}:${world.env.PATH}`;
  const saved = (name: string) => JSON.parse(read(world.workspace, 'automation', name) ?? 'null');
  const state = (): State => saved('state.json') ?? emptyState('');
  const runner = (): number | undefined => [saved('runner.json')?.pid].find((pid) => pid && isRunning(pid));
  world.onCleanup(async () => {
    if (!runner()) return;
    for (const { id, status } of state().monitors.items)
      if (status === 'running') await world.run(['monitor', 'stop', String(id)]);
    await world.run(['runner', '--stop']);
  });
  const ranOut = (name: string) => world.events(name).at(-1)?.event === 'supervised' && !world.events(name).at(-1).pid;
  return {
    ...world,
    state,
    runner,
    statuses: (family: string) => state()[family].items.map(({ status }) => status),
    /** The prompts of an agent's turns that a wake caused. */
    wakes: (name: string): string[] =>
      world.events(name).flatMap(({ event, cause, prompt }) => (event === 'turn_start' && cause ? [prompt] : [])),
    /** Waits until the runner has left, and the headless agents have answered all that it sent them. */
    async settled(...names: string[]) {
      await expect.poll(() => saved('runner.json'), { timeout: 120_000 }).toBe(null);
      await expect.poll(() => names.every(ranOut), { timeout: 120_000 }).toBe(true);
    },
    async demo(name: string, ...flags: string[]) {
      await world.json(['spawn', name, 'Hello', '--harness', 'demo', '--headless', ...flags, '--', '--pace', '0']);
      await expect.poll(() => ranOut(name)).toBe(true);
    },
  };
}
