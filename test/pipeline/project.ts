import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isRunning, makeWorld, read, type World, write } from '../support/world';

export const STAND_IN = join(import.meta.dirname, 'stand-in.cjs');

/** What the stand-in does in place of the usual, under `ID-STAGE` or `ID-STAGE-ATTEMPT`. With `echo`, it says what `sh` printed. */
export type Script = Record<string, { sh?: string; say?: string; error?: string; echo?: boolean }>;

export const story = (id: string, more = {}) => ({
  id,
  title: `Story ${id}`,
  acceptanceCriteria: [`src/${id} says ok`],
  ...more,
});

/** Waits in a stage, the first time only, until the test lets it go on. */
export const holdAt = (file: string) => `mkdir ${file} 2>/dev/null && while [ ! -e ${file}/go ]; do sleep 0.05; done`;

/** Ends the runs and the runner of a workspace when the test ends. */
export function endRunsAfter(world: World) {
  world.onCleanup(async () => {
    const live = join(world.workspace, 'runs/live');
    const runner = JSON.parse(read(world.workspace, 'automation/runner.json') ?? '{}').pid;
    if (read(world.workspace, 'runs/lock') !== null && readdirSync(join(live, '..')).includes('live'))
      for (const id of readdirSync(live)) await world.run(['goal', 'cancel', id]);
    if (runner && isRunning(runner)) await world.run(['runner', '--stop']);
  });
}

/** A repo with a PRD and checks in shell, and the stand-in as its `pi`. */
export function makeProject(stories: object[], script: Script = {}, files: Record<string, string> = {}) {
  const world = makeWorld();
  const bin = join(world.base, 'bin');
  const scriptFile = join(bin, 'script.json');
  const setScript = (next: Script) => write(bin, { 'script.json': JSON.stringify(next) });
  setScript(script);
  write(bin, { pi: `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" "${scriptFile}" "$@"\n` });
  chmodSync(join(bin, 'pi'), 0o755);
  world.env.PATH = `${bin}:${world.env.PATH}`;
  const project = world.repo({
    'prd.json': JSON.stringify({ title: 'Shop', stories }),
    'run-tests.sh': 'for file in test/*.sh; do sh "$file" || exit 1; done\n',
    'test/old.sh': 'test -e prd.json\n',
    ...files,
  });
  endRunsAfter(world);
  const common = ['--target', project, '--ladder', 'pi', '--test', 'sh run-tests.sh'];
  const start = ['goal', 'run', '--prd', join(project, 'prd.json'), ...common];
  const outcome = async (args: string[]) => {
    const { code, stdout, stderr } = await world.run(['--json', ...args, '--wait']);
    expect(stderr).toBe('');
    return { exit: code, ...JSON.parse(stdout) };
  };
  return {
    ...world,
    project,
    common,
    setScript,
    outcome,
    begin: (...flags: string[]) => world.json([...start, ...flags]),
    runToEnd: (...flags: string[]) => outcome([...start, ...flags]),
    resumeToEnd: (...flags: string[]) => outcome(['goal', 'resume', '1', ...flags]),
    subjects: (branch = 'agent-loop/1') =>
      world.git(project, 'log', '--reverse', '--format=%s', `main..${branch}`).split('\n').filter(Boolean),
    promptOf: (agent: string) => world.events(agent).find(({ event }) => event === 'turn_start').prompt,
    agents: () => readdirSync(join(world.workspace, 'agents')).sort(),
  };
}

export const statuses = ({ stories }) =>
  Object.fromEntries(stories.map(({ id, status, attempts }) => [id, `${status} ${attempts}`]));
