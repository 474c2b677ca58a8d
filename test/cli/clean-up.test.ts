import { existsSync, readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { isRunning, makeWorld } from '../support/world';

test('a world is removed though a process that outlived its command still writes there, and no other process ends', async () => {
  const neighbour = makeWorld();
  const bystander = neighbour.start(['cat']).child.pid;
  // Registered before the world below, so it runs after that one was removed.
  onTestFinished(() => {
    expect([existsSync(world.base), isRunning(writer), isRunning(bystander)]).toEqual([false, false, true]);
  });
  const world = makeWorld();
  const writes = 'n=0; while : > "$HOME/$((n += 1))"; do :; done';
  const writer = Number((await world.exec(['sh', '-c', `(${writes}) >/dev/null 2>&1 & echo $!`])).stdout);
  await expect.poll(() => readdirSync(world.home).length).toBeGreaterThan(0);
});
