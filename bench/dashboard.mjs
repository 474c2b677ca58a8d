// The dashboard in real tmux, on a fleet of which some agents write ten events a second.
// Usage: node bench/dashboard.mjs [--agents 1000] [--writers 50] [--seconds 20] [--rest 30]
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { CLI, median, report, timed } from './measure.mjs';
import { openPane } from './pane.mjs';

const option = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({
  options: { agents: option('1000'), writers: option('50'), seconds: option('20'), rest: option('30') },
});
const [agents, writers, seconds, rest] = [values.agents, values.writers, values.seconds, values.rest].map(Number);
const base = mkdtempSync(join(tmpdir(), 'mc-bench-'));
const root = join(base, 'workspace');
const terminal = openPane(base);
const { env, tmux, usage } = terminal;
const nameOf = (index) => `agent-${String(index).padStart(4, '0')}`;
const logOf = (name) => join(root, 'agents', name, 'audit.jsonl');

/** Four events make a turn, and one in fifty carries a file's worth of text. */
function eventLine(agent, step, path = `src/components/widget-${step}.ts`) {
  const input = { path, content: 'x'.repeat(step % 100 === 1 ? 22_000 : 400) };
  const tool = { tool: 'write', toolCallId: `call_${step >> 2}` };
  const [event, more] = [
    ['turn_start', {}],
    ['tool_call', { ...tool, input }],
    ['tool_result', { ...tool, error: false }],
    ['turn_end', { toolResultCount: 1, cost: 0.01 }],
  ][step % 4];
  return `${JSON.stringify({ ts: Date.now(), event, agent, turn: step >> 2, ...more })}\n`;
}

function writeAgent(name, events) {
  mkdirSync(join(root, 'agents', name), { recursive: true });
  const lines = Array.from({ length: events }, (_, step) => eventLine(name, step));
  writeFileSync(logOf(name), `${lines.join('')}{"ts":${Date.now() - 3_600_000},"event":"agent_end"}\n`);
}

const percentile = (times, share) => Math.round(times.toSorted((a, b) => a - b)[Math.floor(times.length * share)]);
const spread = (times) => `median ${percentile(times, 0.5)} ms, 95th percentile ${percentile(times, 0.95)} ms`;

function load(from, to, limit) {
  const percent = (100 * (to.cpuMs - from.cpuMs)) / (to.at - from.at);
  return `${percent.toFixed(1)}% of a core${limit ? ` (must reach ${limit}%${percent > limit ? ': MISSED' : ''})` : ''}`;
}

async function measureStart({ send, time }) {
  const command = `respawn-pane -k '${process.execPath}' '${CLI}' -w '${root}'`;
  const first = time(nameOf(0), () => send(command));
  const start = performance.now();
  console.log(`first agents, no cache: ${Math.round(await first)} ms`);
  while (!tmux('capture-pane', '-p').includes(`${agents} done`)) await delay(100);
  console.log(`all agents, no cache: ${Math.round(performance.now() - start)} ms`);
  const [grid, node] = [[], []];
  for (let run = 0; run < 5; run++) {
    send('send-keys q');
    while (tmux('display', '-p', '#{pane_dead}') !== '1') await delay(50);
    node.push(await timed(() => execFileSync(process.execPath, ['-e', '0'], { env })));
    grid.push(await time(nameOf(0), () => send(command)));
  }
  report('first grid, cache present, against node -e 0', median(grid), median(node), 12);
}

async function measureLoad({ send, time, seen }) {
  let tick = 0;
  const writing = setInterval(() => {
    for (let index = 1 + (tick % 10); index <= writers; index += 10) {
      appendFileSync(logOf(nameOf(index)), eventLine(nameOf(index), 1000 + Math.floor(tick / 10)));
    }
    tick++;
  }, 10).unref();
  await delay(2000);
  const untouched = usage();
  await delay(seconds * 1000);
  console.log(`at work, no keys: ${load(untouched, usage(), agents === 100 && 10)}`);
  const [appends, keys, memory, start] = [[], [], [], usage()];
  seen.clears = 0;
  for (let round = 0; performance.now() - start.at < seconds * 1000; round++) {
    const path = `${'abcdefghij'[round % 10]}${round}probe`;
    appends.push(await time(path, () => appendFileSync(logOf(nameOf(0)), eventLine(nameOf(0), 1005, path))));
    await delay(40 + ((round * 37) % 60));
    keys.push(await time('▸', () => send(`send-keys ${round % 2 ? 'k' : 'j'}`)));
    await delay(40 + ((round * 53) % 60));
    if (performance.now() - start.at > memory.length * seconds * 200) memory.push(usage().megabytes);
  }
  clearInterval(writing);
  console.log(`append to screen: ${spread(appends)}\nkey to frame: ${spread(keys)}`);
  console.log(
    `at work, with keys: ${load(start, usage(), agents === 1000 && 35)}, ${seen.clears} full-screen clears, memory ${memory.join(', ')} MB`,
  );
}

try {
  for (let index = 0; index < agents; index++) writeAgent(nameOf(index), 1000);
  await measureStart(terminal);
  await delay(rest * 1000);
  const resting = usage();
  await delay(rest * 1000);
  console.log(`at rest: ${load(resting, usage())}, memory ${usage().megabytes} MB`);
  await measureLoad(terminal);
} finally {
  tmux('kill-server');
  await delay(500);
  rmSync(base, { recursive: true, force: true, maxRetries: 10 });
}
