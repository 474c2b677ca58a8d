import { expect, test } from 'vitest';
import { readScreen } from '../../src/data/os/tmux';
import { openTerminal } from '../support/terminal';
import { makeWorld } from '../support/world';

function paneRunning(argv: string[]) {
  const terminal = openTerminal(makeWorld(), argv);
  const [socket, server] = terminal.env.TMUX.split(',');
  return { terminal, pane: { socket, server, id: terminal.pane } };
}

test('the cursor and the lines of a screen are of one moment', async () => {
  const { terminal, pane } = paneRunning([process.execPath, '-e', "setInterval(() => process.stdout.write('x'), 1)"]);
  await terminal.sees('x');
  for (let look = 0; look < 20; look++) {
    const { lines, cursor } = readScreen(pane);
    expect(lines[cursor.y]).toHaveLength(cursor.x);
  }
});

test('a pane that is gone, or that belongs to a later server, has no screen', () => {
  const { pane } = paneRunning(['sh']);
  expect(readScreen(pane)).toMatchObject({ isScrolled: false });
  expect([readScreen({ ...pane, id: '%99' }), readScreen({ ...pane, server: '1' })]).toEqual([null, null]);
});
