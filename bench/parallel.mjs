// 8 independent stories whose agents mostly wait, four at a time against one at a time, on both engines.
// Temporal comes from `node test/agents/install.mjs`.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { CLI, report, timed } from './measure.mjs';
import { storyProject } from './story-project.mjs';

const PROGRAMS = join(import.meta.dirname, '../test/agents/programs');
const WAIT_MS = 4000;

async function timeRun({ cli, runAll }, ...flags) {
  const ms = await timed(() => runAll(...flags));
  cli(['runner', '--stop']);
  return ms;
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function onTemporal(workers) {
  const project = storyProject(8, WAIT_MS);
  const { base, env } = project;
  const port = await freePort();
  Object.assign(env, {
    TEMPORAL_ADDRESS: `127.0.0.1:${port}`,
    TEMPORAL_VERSION_CHECK_DISABLED: '1',
    NODE_PATH: join(PROGRAMS, 'node_modules'),
  });
  const temporal = join(PROGRAMS, '.tools/bin/temporal');
  const serve = `server start-dev --headless --ip 127.0.0.1 --port ${port}`.split(' ');
  const children = [spawn(temporal, serve, { env, stdio: 'ignore' })];
  const ask = (...args) => spawnSync(temporal, args, { env, encoding: 'utf8' });
  try {
    while (ask('workflow', 'list').status !== 0) await delay(200);
    for (let at = 0; at < workers; at++) {
      const args = [CLI, '-w', join(base, `worker-${at}`), 'worker', '--slots', '1'];
      children.unshift(spawn(process.execPath, args, { env, stdio: 'ignore' }));
    }
    const isPolling = ({ pid }) => ask('task-queue', 'describe', '-t', 'mission-control').stdout.includes(`${pid}@`);
    for (const worker of children.slice(0, -1)) while (!isPolling(worker)) await delay(500);
    return await timeRun(project, '--engine', 'temporal', '--parallel', '4');
  } finally {
    for (const child of children) if (child.kill()) await once(child, 'exit');
  }
}

const here = (parallel) => timeRun(storyProject(8, WAIT_MS), '--parallel', String(parallel));
report('--parallel 4, against 1', await here(4), await here(1), 0.35);
report('four workers of one slot on Temporal, against one', await onTemporal(4), await onTemporal(1), 0.35);
