import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../support/needs';
import { recordedAgent } from '../support/recorded';
import { CLI, listing, makeWorld, read, type World } from '../support/world';

/** Runs shell lines under other mounts, since file modes do not bind root. Each line's output is one element. */
async function mounted(world: World, mounts: string[], lines: string[]) {
  needs('bwrap');
  const script = `mc() { "${process.execPath}" "${CLI}" --json "$@"; }\n${lines.map((line) => `${line}; printf '\\0'`).join('\n')}`;
  const { stdout, stderr } = await world.exec(['bwrap', '--dev-bind', '/', '/', ...mounts, 'sh', '-c', script]);
  expect(stderr).toBe('');
  return stdout.split('\0').map((text) => text && JSON.parse(text));
}

const turn = (command: string) =>
  `echo '{"event":"turn_start"}' | mc record a >/dev/null; ${command}; echo '{"event":"turn_end"}' | mc record a`;

test('on a full disk the agent goes on, the failure shows, and checkpoints work again once there is room', async () => {
  const world = makeWorld();
  const project = world.repo();
  mkdirSync(world.workspace);
  const [, , refused, full, status, , , log] = await mounted(
    world,
    ['--size', '4000000', '--tmpfs', world.workspace],
    [
      'mc record a --target project </dev/null',
      turn('echo two > project/a.txt'),
      'cat /dev/zero > ws/ballast 2>/dev/null; mc rollback a start --yes; cp project/a.txt after-refusal',
      turn('echo three > project/a.txt'),
      'mc status',
      turn('rm ws/ballast; echo four > project/a.txt'),
      'mc rollback a 0 --yes; cp project/a.txt after-rollback; mc undo a --yes >/dev/null',
      'mc log a',
    ],
  );
  expect(full).toMatchObject({ failed: 1 });
  expect(status.warnings).toEqual([expect.stringContaining('disk is full')]);
  expect(refused.error.message).toMatch(/space|full/i);
  expect(['after-refusal', 'after-rollback'].map((file) => read(world.base, file))).toEqual(['two\n', 'two\n']);
  expect(log.turns.at(-1).commit).toMatch(/^[0-9a-f]{40}$/);
  expect(read(project, 'a.txt')).toBe('four\n');
});

test('a read-only workspace can be looked at, says so, and changes nothing', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a', world.repo());
  await agent.turn('echo two > a.txt');
  const before = listing(world.workspace, /^$/);
  const [recorded, status, diff, plan, refused] = await mounted(
    world,
    ['--ro-bind', world.workspace, world.workspace],
    [turn('true'), 'mc status', 'mc diff a 0', 'mc rollback a start --dry-run', 'mc rollback a start --yes'],
  );
  expect(recorded).toMatchObject({ failed: 1 });
  expect(status).toMatchObject({ agents: [{ turns: 1 }], warnings: [expect.stringContaining('read-only')] });
  expect(diff.patch).toContain('+two');
  expect(plan.plan.files).toMatchObject([{ path: 'a.txt', action: 'restore' }]);
  expect(refused.error.message).toMatch(/read-only/i);
  expect(listing(world.workspace, /^$/)).toEqual(before);
  expect(read(agent.cwd, 'a.txt')).toBe('two\n');
});
