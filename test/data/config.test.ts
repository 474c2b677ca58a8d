import { expect, test } from 'vitest';
import { configOrDefaults } from '../../src/data/store/config';
import { defaultConfig } from '../../src/domain/config';
import { makeWorld } from '../support/world';

const GOOD = { maxFileBytes: 5, notify: { command: 'say done' }, prices: { m: { input: 1, output: 2 } } };

test.each([
  { tomorrow: 1, later: { a: 1 } },
  { keepTurns: 'many', harness: 7 },
  { notify: { command: 'say done', sound: 'ping' } },
  { prices: { ...GOOD.prices, half: { input: 1 }, wrong: { input: -1, output: 2 } } },
  { args: { pi: ['--tools', 3] } },
  { parity: { only: { a: 3 } }, limits: 'none' },
])('the recorder loses only the bad keys of %j', (bad) => {
  const { configure, workspace } = makeWorld();
  configure({ ...GOOD, ...bad });
  expect(configOrDefaults(workspace)).toEqual({
    ...defaultConfig(),
    ...GOOD,
    notify: { bell: true, command: 'say done' },
  });
});

test.each([[[1]], ['text'], [{ ...GOOD, version: 2 }]])('the recorder takes the defaults for %j', (config) => {
  const { configure, workspace } = makeWorld();
  configure(config);
  expect(configOrDefaults(workspace)).toEqual(defaultConfig());
});
