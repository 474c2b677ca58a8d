// `task add` at 10,000 tasks against 1,000, and the processor time of an idle runner with 1,000 loops.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CLI, medians, report, scratch, timed } from './measure.mjs';

const WARM_UP_MS = 5000;
const IDLE_MS = 30_000;
/** Makes a process print its processor time in ms, and its memory in MB, on SIGUSR2. */
const METER =
  'data:text/javascript,process.on("SIGUSR2",()=>{const u=process.cpuUsage();console.log((u.user+u.system)/1000,process.memoryUsage.rss()>>20)})';

/** Copies the first item of a family, as the command saved it, until there are `count`. */
function multiply(root, family, count) {
  const path = join(root, 'automation/state.json');
  const state = JSON.parse(readFileSync(path, 'utf8'));
  const items = Array.from({ length: count }, (_, at) => ({ ...state[family].items[0], id: at + 1 }));
  writeFileSync(path, JSON.stringify({ ...state, [family]: { nextId: count + 1, items } }));
}

function adding(count) {
  const { root, cli } = scratch();
  const add = () => cli(['task', 'add', 'Cover the parser with tests, and mend what they find']);
  add();
  multiply(root, 'tasks', count);
  return () => timed(add);
}

const { few, many } = await medians(11, { few: adding(1000), many: adding(10_000) });
report('task add at 10,000 tasks, against 1,000', many, few, 2);

const { root, env, cli } = scratch();
cli(['record', 'ops'], { input: '{"event":"session_start"}\n' });
cli(['loop', 'add', 'ops', 'Check the deploy', '--every', '1h']);
cli(['runner', '--stop']);
multiply(root, 'loops', 1000);
const argv = ['--import', METER, join(CLI, '../../dist/runner.js'), root];
const runner = spawn(process.execPath, argv, { env, stdio: ['ignore', 'pipe', 'inherit'] });
const exited = once(runner, 'exit');

async function readMeter(afterMs) {
  await delay(afterMs);
  if (!runner.kill('SIGUSR2')) throw new Error('The runner has exited.');
  return String(await once(runner.stdout, 'data'))
    .split(' ')
    .map(Number);
}

const [before] = await readMeter(WARM_UP_MS);
const [after, memory] = await readMeter(IDLE_MS);
runner.kill();
await exited;
report(
  `idle runner with 1,000 loops, in ${memory} MB: processor time against the clock`,
  after - before,
  IDLE_MS,
  0.01,
);
