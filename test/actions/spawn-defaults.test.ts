import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import which from 'which';
import { harnessChoices } from '../../src/core/lifecycle/spawn-defaults';
import { rememberHarness } from '../../src/data/store/preferences';
import { HARNESSES } from '../../src/harnesses/list';
import { inProcess } from '../support/in-process';
import { makeWorld, read, write } from '../support/world';

const PREFERENCES = '.local/state/mission-control/preferences.json';

test('a run of demo leaves the last real choice as it is', async () => {
  const world = makeWorld();
  write(world.home, { [PREFERENCES]: '{"version":1,"harness":"codex"}' });
  await world.json(['spawn', 'a', 'Plan', '--harness', 'demo', '--headless', '--', '--pace', '0']);
  expect(JSON.parse(read(world.home, PREFERENCES)).harness).toBe('codex');
});

test('a demo that an earlier release remembered does not run a prompt', async () => {
  const world = makeWorld();
  const PATH = join(world.base, 'only-git');
  mkdirSync(PATH);
  symlinkSync(which.sync('git'), join(PATH, 'git'));
  write(world.home, { [PREFERENCES]: '{"version":1,"harness":"demo"}' });
  expect(await world.refusal(['spawn', 'Fix the login'], { env: { PATH } })).toMatchObject({ code: 'harness_missing' });
});

test('a real harness that was last chosen comes first', () => {
  const world = makeWorld();
  for (const name of ['pi', 'codex']) symlinkSync(process.execPath, join(world.base, name));
  inProcess(world);
  vi.stubEnv('PATH', world.base);
  onTestFinished(() => void vi.unstubAllEnvs());
  rememberHarness('codex');
  expect(harnessChoices(world.workspace, HARNESSES)).toEqual(['codex', 'pi', 'demo']);
});
