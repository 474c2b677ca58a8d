import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { makeWorld, write } from '../support/world';
import { automated } from './support';

test('in a terminal, a monitor is added, followed and stopped by key, and a missing runner is told of', async () => {
  const world = automated(makeWorld());
  const terminal = openTerminal(world, ['mission-control'], { columns: 100 });
  await terminal.sees('3 Automation');
  terminal.press('3', 'N');
  await terminal.sees('New monitor');
  terminal.type('touch feed; tail -f feed');
  terminal.press('Enter');
  await terminal.sees(/1 running.*No output.*stop runner/s);
  write(world.base, { feed: 'fresh words\n' });
  await terminal.sees('fresh words');
  terminal.press('R');
  await terminal.sees(/Work waits and no runner is alive.*start runner/s);
  terminal.press('R');
  await expect.poll(terminal.screen).not.toContain('Work waits');
  terminal.press('x');
  await terminal.sees('Stop monitor 1?');
  terminal.press('y');
  await terminal.sees(/1 stopped.*Stopped monitor 1/s);
  await world.settled();
});
