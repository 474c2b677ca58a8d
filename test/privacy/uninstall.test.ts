import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, listing, makeWorld, read, write } from '../support/world';

const STEPS = [...read(import.meta.dirname, '../../docs/privacy.md').matchAll(/^```sh\n(.*?)^```/gms)]
  .map(([, code]) => code)
  .join('');

test("the manual's steps leave nothing of ours in the home folder, the repo or the temporary folder", async () => {
  const world = makeWorld();
  const { base, home } = world;
  const cwd = world.repo();
  delete world.env.PI_WORKSPACE_ROOT;
  mkdirSync(join(base, 'bin'));
  symlinkSync(CLI, join(base, 'bin/mission-control'));
  symlinkSync(process.execPath, join(base, 'bin/node'));
  world.env.PATH = `${base}/bin:/usr/bin:/bin`;
  write(home, { '.claude/settings.json': '{ "env": { "KEY": "secret" } }\n', '.pi/agent/settings.json': '{}\n' });
  // git itself deletes the objects that no branch holds, in time.
  const files = () => [listing(home), listing(cwd, /^\.git\/(objects|packed-refs)$/), listing(world.env.TMPDIR)];
  const before = files();

  for (const harness of ['claude', 'pi']) await world.json(['setup', harness, '--yes'], { cwd });
  await world.json(['skill', 'install', 'claude', '--yes'], { cwd });
  for (const name of ['kept', 'gone']) await world.json(['spawn', name, 'Plan it', '--harness', 'demo'], { cwd });
  await world.json(['wait', 'kept', 'gone'], { cwd });
  await world.json(['check', 'kept', '--', 'true'], { cwd });
  await world.json(['rm', 'gone', '--force', '--yes'], { cwd });

  expect(await world.exec(['sh', '-ec', STEPS], { cwd })).toMatchObject({ code: 0, stderr: '' });
  expect(files()).toEqual(before);
  const folders = [home, cwd].flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }));
  expect(folders.filter((path) => path.includes('mission-control'))).toEqual([]);
});
