// Our own time for a story, in a run of 100 against runs of 10: the whole run, less the lives of its agents' processes.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { report, scratch, timed } from './measure.mjs';

const STAND_IN = join(import.meta.dirname, '../test/pipeline/stand-in.cjs');

function lifeOf(audit) {
  const events = readFileSync(audit, 'utf8').trim().split('\n').map(JSON.parse);
  const at = (name) => events.find(({ event }) => event === name).ts;
  return at('exited') - at('launched');
}

/** Each story has four agents. Its check is `true`, and starting that counts as ours. */
async function perStory(count) {
  const { base, env, root, run, cli } = scratch();
  const [bin, project] = ['bin', 'project'].map((name) => join(base, name));
  for (const folder of [bin, project]) mkdirSync(folder);
  writeFileSync(join(bin, 'script.json'), '{}');
  const pi = `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" "${bin}/script.json" "$@"\n`;
  writeFileSync(join(bin, 'pi'), pi, { mode: 0o755 });
  env.PATH = `${bin}:${env.PATH}`;
  const stories = Array.from({ length: count }, (_, at) => ({ title: `Part ${at}`, acceptance: ['It says ok'] }));
  writeFileSync(join(project, 'prd.json'), JSON.stringify(stories));
  const commit = 'git init -q && git add . && git -c user.name=Bench -c user.email=bench@localhost commit -qm First';
  run(['sh', '-c', commit], { cwd: project });
  const flags = ['--prd', 'prd.json', '--ladder', 'pi', '--test', 'true', '--wait'];
  const whole = await timed(() => cli(['goal', 'run', ...flags], { cwd: project }));
  cli(['runner', '--stop']);
  const lives = readdirSync(join(root, 'agents')).map((name) => lifeOf(join(root, 'agents', name, 'audit.jsonl')));
  return (whole - lives.reduce((sum, ms) => sum + ms)) / count;
}

const [before, many, after] = [await perStory(10), await perStory(100), await perStory(10)];
console.log(`our time for a story in a run of 10: ${before.toFixed(0)} ms before, ${after.toFixed(0)} ms after`);
report('in a run of 100, against their mean', many, (before + after) / 2, 1.5);
