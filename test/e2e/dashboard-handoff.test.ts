import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, read, write } from '../support/world';

test('the hand-off is written, edited and saved by key, a failed push shows in the header, and parity is mended', async () => {
  const world = makeWorld({ EDITOR: 'sh -c \'echo "- Typed in the editor" >> "$0"\'' });
  const cwd = world.repo();
  const remote = join(world.base, 'remote.git');
  world.git(world.base, 'init', '-q', '--bare', remote);
  world.git(cwd, 'remote', 'add', 'origin', remote);
  world.git(cwd, 'push', '-qu', 'origin', 'main');
  write(world.home, { '.claude.json': JSON.stringify({ mcpServers: { docs: { command: 'docs-server' } } }) });
  const terminal = openTerminal(world, [process.execPath, CLI], { cwd });
  await terminal.sees('Hand-off');
  terminal.press(/(\d) Hand-off/.exec(terminal.screen())[1]);
  await terminal.sees(/There is no context.*server docs +✗ +✓ +✗/s);

  terminal.press('n');
  await terminal.sees(/add +context\/current-state.md/);
  terminal.press('y');
  await terminal.sees('has unsaved edits');
  terminal.press('e');
  await terminal.sees('Typed in the editor');
  terminal.press('s');
  await terminal.sees('saved and pushed to origin/main');
  expect(world.git(remote, 'show', 'main:context/current-state.md')).toContain('Typed in the editor');

  terminal.press('f');
  await terminal.sees('Bring the harnesses to parity');
  terminal.press('y');
  await expect.poll(() => read(world.home, '.codex/config.toml')).toContain('docs-server');
  await terminal.sees('at parity');
  terminal.press('Escape');

  world.git(cwd, 'remote', 'set-url', 'origin', join(world.base, 'gone.git'));
  await world.refusal(['handoff', 'save', '--decision', 'Use a token bucket'], { cwd });
  await terminal.sees(/did not reach the remote.*saved, but not pushed/s);
});
