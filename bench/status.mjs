// `status --json` on agents with 1,000 events each, against reading, splitting and parsing every line.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, medians, PEAK_MEMORY, report, scratch, timed } from './measure.mjs';

const PLAIN = `const fs = require('node:fs'), agents = process.env.PI_WORKSPACE_ROOT + '/agents';
  for (const name of fs.readdirSync(agents))
    for (const line of fs.readFileSync(agents + '/' + name + '/audit.jsonl', 'utf8').split('\\n')) if (line) JSON.parse(line);`;
const AGENTS = 1000;
/** `status` does not read them, and copies would come to a million files. */
const CHECKPOINTS = /\.git\/(objects|refs\/checkpoints)$/;
const SOURCE = '  const total = items.reduce((sum, item) => sum + item.price, 0); // "cents"\n';

/** Lines as the recorder writes them. Most have 100 to 600 bytes, and 2% carry 2 to 20 KB. */
function log(agent) {
  const lines = Array.from({ length: 1000 }, (_, step) => {
    const turn = step >> 2;
    const path = `src/components/widget-${turn}.ts`;
    const tool = { tool: 'write', toolCallId: `toolu_01A09q90qw90lq917835lq${turn}` };
    const content = SOURCE.repeat(turn % 25 === 3 || turn % 25 === 17 ? 26 + ((turn * 37) % 235) : 2 + (turn % 6));
    const tokens = { input: 1200 + turn, output: 310, cacheRead: 52_000, cacheWrite: 0 };
    const changes = { commit: 'a41f9c2'.repeat(6).slice(2), files: [path], added: 42, removed: 7 };
    const [event, more] = [
      ['turn_start', {}],
      ['tool_call', { ...tool, input: { path, content } }],
      ['tool_result', { ...tool, error: turn % 20 === 0 }],
      ['turn_end', { toolResultCount: 1, ...changes, tokens, cost: 0.02385, model: 'some-model' }],
    ][step % 4];
    return `${JSON.stringify({ ts: 1_790_000_000_000 + step * 900, event, agent, turn, ...more })}\n`;
  });
  return lines.join('');
}

/** One agent's events go through a real recorder. The others start as copies of it, and a recorder ends the prompt of each. */
function recorded(dir, name, { cli, root }) {
  if (name === 'agent-0') cli(['record', name], { input: log(name) });
  else cpSync(join(root, 'agents', 'agent-0'), dir, { recursive: true, filter: (path) => !CHECKPOINTS.test(path) });
  cli(['record', name], { input: '{"event":"agent_end"}' });
}

/** As pi-shadow-git leaves it. A summary that another build of ours wrote is not used either. */
function logAlone(dir, name) {
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'audit.jsonl'), log(name));
}

for (const [kind, make] of Object.entries({ recorded, 'with a log alone': logAlone })) {
  const world = scratch();
  const { base, root, env, run, cli } = world;
  let bytes = 0;
  for (let at = 0; at < AGENTS; at++) {
    const dir = join(root, 'agents', `agent-${at}`);
    make(dir, `agent-${at}`, world);
    bytes += statSync(join(dir, 'audit.jsonl')).size;
  }
  const dropCache = () =>
    ['.cache', 'Library'].map((folder) => rmSync(join(base, folder), { recursive: true, force: true }));
  const status = () => timed(() => cli(['status', '--json']));
  const { plain, cold, warm } = await medians(5, {
    plain: () => timed(() => run([process.execPath, '-e', PLAIN])),
    cold: () => dropCache() && status(),
    warm: status,
  });
  dropCache();
  const peak = spawnSync(process.execPath, [...PEAK_MEMORY, CLI, 'status', '--json'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  }).stderr;
  const memory = Math.max(...String(peak).split('\n'));
  console.log(`${AGENTS} agents ${kind}, ${Math.round(bytes / 1e6)} MB; peak memory with no cache ${memory} MB`);
  report('  no cache', cold, plain, 0.2);
  report('  again', warm, plain, 0.06);
}
