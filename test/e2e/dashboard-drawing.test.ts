import { resolve } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { quickerInk } from '../../scripts/quicker-ink.mjs';
import { openTerminal } from '../support/terminal';
import { makeWorld } from '../support/world';

const SCENE = `
  import { Box, renderToString } from 'ink';
  import { span } from './parts/line';
  import { Pane } from './parts/pane';
  const tones = ['plain', 'faint', 'strong', 'accent', 'good', 'warn', 'bad', 'special', 'selected'];
  const texts = ['plain', '日本語の文', 'é e\\u0301', '🎉🎉', '▁▂▃▄▅▆▇ ─│', '·»×…‖−←↑→↓↵↶▲▸◆◌○●■✓✗–“”'];
  const lines = tones.map((_, row) => tones.map((_, at) => span(texts[(row + at) % 6], tones[(row * 2 + at) % 9])));
  const pane = (width, height, more) => <Pane {...{ width, height, lines, title: lines[1], ...more }} />;
  const over = (left, top) => <Box position="absolute" left={left} top={top}>{pane(17, 4, { opaque: true })}</Box>;
  const scene = <Box>{pane(61, 11, { focused: true })}{pane(30, 11, { tone: 'bad' })}{over(8, 1)}{over(35, 5)}</Box>;
  console.log(renderToString(scene, { columns: 100 }) + '\\ndrawn');`;

test('our quicker parts of Ink draw the same characters and styles as its own', async () => {
  const world = makeWorld();
  const screens = [];
  for (const plugins of [[], [quickerInk]]) {
    const outfile = `${world.base}/scene-${plugins.length}.mjs`;
    const { metafile } = await build({
      stdin: { contents: SCENE, loader: 'tsx', resolveDir: resolve('src/views') },
      ...{ outfile, plugins, bundle: true, metafile: true, platform: 'node', format: 'esm', jsx: 'automatic' },
      alias: { 'react-devtools-core': 'node:os', ws: 'node:os' },
      banner: { js: `const require = (await import('node:module')).createRequire(import.meta.url);` },
    });
    const ours = Object.keys(metafile.inputs).filter((path) => path.startsWith('src/dashboard/ink/'));
    expect(ours).toHaveLength(plugins.length * 5);
    const terminal = openTerminal(world, [process.execPath, outfile]);
    await terminal.sees('drawn');
    screens.push(terminal.tmux('capture-pane', '-e', '-p', '-S', '-').split('drawn')[0]);
  }
  expect(screens[0]).toContain('\u001b[36m┏');
  expect(screens[1]).toBe(screens[0]);
});
