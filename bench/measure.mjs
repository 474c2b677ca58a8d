import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export const CLI = resolve(import.meta.dirname, '../bin/mission-control.js');

/** A scratch home that is removed at exit, and a way to run programs in it. */
export function scratch() {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'mc-bench-')));
  process.on('exit', () => rmSync(base, { recursive: true, force: true }));
  const env = { PATH: process.env.PATH, HOME: base, PI_WORKSPACE_ROOT: join(base, 'workspace') };
  const run = (argv, options) =>
    execFileSync(argv[0], argv.slice(1), { env, cwd: base, encoding: 'utf8', maxBuffer: 2 ** 28, ...options });
  return {
    base,
    env,
    run,
    root: env.PI_WORKSPACE_ROOT,
    cli: (args, options) => run([process.execPath, CLI, ...args], options),
  };
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median of each measure. They take turns, so that a slow moment of the machine hits all of them. */
export async function medians(rounds, measures) {
  const times = Object.keys(measures).map((name) => [name, []]);
  for (let round = 0; round < rounds; round++) for (const [name, list] of times) list.push(await measures[name](round));
  return Object.fromEntries(times.map(([name, list]) => [name, median(list)]));
}

export function report(what, ms, baseline, limit) {
  const ratio = ms / baseline;
  const verdict = limit ? ` (must reach ${limit}×${ratio > limit ? ': MISSED' : ''})` : '';
  console.log(`${what}: ${ms.toFixed(0)} ms, ${ratio.toFixed(3)}× of ${baseline.toFixed(0)} ms${verdict}`);
}

/** Node flags that make a process print its peak memory, in MB, to standard error. */
export const PEAK_MEMORY = [
  '--import',
  'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS>>10))',
];
