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

/** Runs the lines once an agent has done a turn, and its workspace's disk has then filled up. */
async function onFullDisk(lines: string[]) {
  const world = makeWorld();
  const project = world.repo();
  mkdirSync(world.workspace);
  const [, ...outputs] = await mounted(
    world,
    ['--size', '4000000', '--tmpfs', world.workspace],
    [
      `{ mc record a --target project </dev/null; ${turn('echo two > project/a.txt')}; } >/dev/null
      cat /dev/zero > ws/ballast 2>/dev/null`,
      ...lines,
    ],
  );
  return { outputs, text: read(project, 'a.txt') };
}

test('on a full disk a rollback is refused, and changes nothing', async () => {
  const { outputs, text } = await onFullDisk(['mc rollback a start --yes']);
  expect([outputs[0].error.message, text]).toEqual([expect.stringMatching(/space|full/i), 'two\n']);
});

test('on a full disk the agent goes on, and the failure shows', async () => {
  const { outputs } = await onFullDisk([turn('echo three > project/a.txt'), 'mc status']);
  expect(outputs[0]).toMatchObject({ failed: 1 });
  expect(outputs[1].warnings).toEqual([expect.stringContaining('disk is full')]);
});

test('checkpoints work again once a full disk has room', async () => {
  const { outputs, text } = await onFullDisk([
    `{ ${turn('echo three > project/a.txt')}; ${turn('rm ws/ballast; echo four > project/a.txt')}; } >/dev/null`,
    'mc rollback a 0 --yes >/dev/null; printf \'"%s"\' $(cat project/a.txt); mc undo a --yes >/dev/null',
    'mc log a',
  ]);
  expect([outputs[1], text]).toEqual(['two', 'four\n']);
  expect(outputs[2].turns.at(-1).commit).toMatch(/^[0-9a-f]{40}$/);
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
