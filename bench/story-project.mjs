import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './measure.mjs';

const STAND_IN = join(import.meta.dirname, '../test/pipeline/stand-in.cjs');

/** A repo with independent stories. Each gets four stand-in agents, which wait for `waitMs` and then do their part. */
export function storyProject(count, waitMs = 0) {
  const world = scratch();
  const { base, env, run } = world;
  const [bin, project] = ['bin', 'project'].map((name) => join(base, name));
  for (const folder of [bin, project]) mkdirSync(folder);
  writeFileSync(join(bin, 'script.json'), JSON.stringify({ waitMs }));
  const pi = `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" "${bin}/script.json" "$@"\n`;
  writeFileSync(join(bin, 'pi'), pi, { mode: 0o755 });
  env.PATH = `${bin}:${env.PATH}`;
  const stories = Array.from({ length: count }, (_, at) => ({ title: `Part ${at}`, acceptance: ['It says ok'] }));
  writeFileSync(join(project, 'prd.json'), JSON.stringify(stories));
  const commit = 'git init -q && git add . && git -c user.name=Bench -c user.email=bench@localhost commit -qm First';
  run(['sh', '-c', `${commit} && git init -q --bare ../remote && git remote add origin ../remote`], { cwd: project });
  // The tests are read into one shell, so the check takes as long after many stories as after few.
  const test =
    'grep() { read word <"$3" && [ "$word" = ok ]; }; for file in test/*.sh; do [ ! -e $file ] || . ./$file; done';
  const flags = ['--prd', 'prd.json', '--ladder', 'pi', '--test', test, '--wait'];
  return { ...world, runAll: (...more) => world.cli(['goal', 'run', ...flags, ...more], { cwd: project }) };
}
