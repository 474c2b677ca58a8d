import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { isRunning, makeWorld, read, type World, write } from '../support/world';

export const STAND_IN = join(import.meta.dirname, 'stand-in.cjs');

/** What the stand-in does in place of the usual, under `ID-STAGE`, `ID-STAGE-ATTEMPT` or its name without `g1-`. With `echo`, it says what `sh` printed. */
export type Script = Record<string, { sh?: string; say?: string; error?: string; echo?: boolean; cost?: number }>;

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

/** Kills this workspace's processes that run one of `bundles`, and gives how many there were. */
export function killOurs({ workspace }: { workspace: string }, ...bundles: string[]) {
  const lines = execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' }).split('\n');
  const ours = lines.filter((line) => bundles.some((bundle) => line.includes(`/${bundle}.js ${workspace}`)));
  return ours.filter((line) => {
    try {
      return process.kill(Number.parseInt(line, 10), 'SIGKILL');
    } catch {
      return false;
    }
  }).length;
}

/** A lands first. B then conflicts with it in code and in tests, and C merges cleanly but breaks A's test. */
export const CLASHING = {
  stories: [story('A'), story('B'), story('C')],
  script(project: string): Script {
    const afterA = { sh: `until git -C '${project}' cat-file -e agent-loop/1:list; do sleep 0.1; done` };
    const check = (id: string, more = '') =>
      `echo 'grep -qx ${id} list ${more} || { echo FAIL ${id}; exit 1; }' >> test/shared.sh`;
    return {
      'A-tests': { sh: check('A', '&& test ! -e off') },
      'A-implement': { sh: 'echo A > list' },
      'B-tests': { sh: check('B') },
      'B-implement': { sh: 'echo B > list' },
      'B-judge': afterA,
      'B-implement-1-v2': { sh: `sed -i '/^[<=>]/d' list test/shared.sh` },
      'C-implement': { sh: 'mkdir src; echo ok > src/C; touch off' },
      'C-judge': afterA,
      'C-implement-1-v2': { sh: 'rm off' },
    };
  },
};

export async function expectClashResolved({ git, project, base, exec, subjects }: ReturnType<typeof makeProject>, run) {
  expect(statuses(run), JSON.stringify(run)).toEqual({ A: 'passed 1', B: 'passed 1', C: 'passed 1' });
  expect(subjects().filter((subject) => subject.includes('tests'))).toHaveLength(3);
  expect(git(project, 'log', '-p', 'agent-loop/1')).not.toContain('<<<<<<<');
  git(base, 'clone', '-q', '-b', 'agent-loop/1', project, 'result');
  expect([read(base, 'result/list'), (await exec(['sh', 'run-tests.sh'], { cwd: join(base, 'result') })).code]).toEqual(
    ['A\nB\n', 0],
  );
  expect(git(project, 'branch', '--list', 'set-aside/*')).toBe('');
}
