// Our own time for a story, in a run of 100 against runs of 10: the whole run, less the lives of its agents' processes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { report, timed } from './measure.mjs';
import { storyProject } from './story-project.mjs';

function lifeOf(audit) {
  const events = readFileSync(audit, 'utf8').trim().split('\n').map(JSON.parse);
  const at = (name) => events.find(({ event }) => event === name).ts;
  return at('exited') - at('launched');
}

/** Running the checks counts as ours. */
async function perStory(count) {
  const { root, cli, runAll } = storyProject(count);
  const whole = await timed(runAll);
  cli(['runner', '--stop']);
  const lives = readdirSync(join(root, 'agents')).map((name) => lifeOf(join(root, 'agents', name, 'audit.jsonl')));
  return (whole - lives.reduce((sum, ms) => sum + ms)) / count;
}

const [before, many, after] = [await perStory(10), await perStory(100), await perStory(10)];
console.log(`our time for a story in a run of 10: ${before.toFixed(0)} ms before, ${after.toFixed(0)} ms after`);
report('in a run of 100, against their mean', many, (before + after) / 2, 1.5);
