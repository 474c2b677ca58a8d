import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { pasteText, pressKey, readScreen } from '../../src/data/os/tmux';
import { openTerminal } from '../support/terminal';
import { makeWorld, read, write } from '../support/world';

function paneRunning(argv: string[], world = makeWorld()) {
  const terminal = openTerminal(world, argv);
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

/** What tmux 3.7c does: `paste-buffer` has a flag -S, and without that it spells out control characters. */
const likeTmux37 = (real: string) => `#!/bin/sh
case " $* " in
  *' list-commands '*) echo 'paste-buffer (pasteb) [-dprS] [-s separator] [-b buffer-name] [-t target-pane]' ;;
  *' paste-buffer '*' -S '*) exec ${real} $(echo "$*" | sed 's/\\(paste-buffer.*\\) -S/\\1/') ;;
  *' paste-buffer '*) sed 's/\u001b/^[/g' | ${real} "$@" ;;
  *) exec ${real} "$@" ;;
esac`;

test.each(['the installed tmux', 'a simulated tmux 3.7'])(
  'a paste and keys arrive byte for byte in %s',
  async (kind) => {
    const world = makeWorld();
    const { terminal, pane } = paneRunning(['sh', '-c', 'stty raw -echo; echo ready; cat > got'], world);
    await terminal.sees('ready');
    if (kind.includes('3.7')) {
      write(world.base, { 'bin/tmux': likeTmux37(which.sync('tmux')) });
      chmodSync(join(world.base, 'bin/tmux'), 0o755);
      vi.stubEnv('PATH', `${world.base}/bin:${process.env.PATH}`);
      onTestFinished(() => void vi.unstubAllEnvs());
    }
    pasteText(pane, ['two\nlines, é']);
    pressKey(pane, 'End');
    pressKey(pane, 'Enter');
    await expect.poll(() => read(world.base, 'got')).toBe('\u001b[200~two\nlines, é\u001b[201~\u001b[F\r');
  },
);
