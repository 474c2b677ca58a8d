import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { landingWorld } from '../land/support';
import { sh } from './recorded';
import { makeWorld } from './world';

/** Random projects, edits and orders of checks. All that a check sees must be what it sees in a fresh clone. */

const FILES = {
  '.gitignore': 'dist\nvendor\n.env\n',
  '.worktreeinclude': '.env\n',
  'src/a': 'a\n',
  'web/lock': '1\n',
};
const SETUPS = [
  {},
  { setup: 'mkdir dist && cp -r src dist' },
  { setup: 'mkdir vendor && cp web/lock .env vendor', setupInputs: ['web/lock'] },
  { setup: 'cat web/lock >> g; mkdir vendor', setupInputs: ['lock'] },
  { setup: 'cat src/* > generated', setupInputs: ['no-such-file'] },
];
const EDITS = [
  'echo N > src/a',
  'echo broken > src/a',
  'echo N > src/new',
  'rm -f src/new',
  'rm -rf f; mkdir f; echo N > f/inner',
  'rm -rf f; ln -s src/a f',
  'chmod +x src/a',
  'echo N > web/lock',
  'mkdir -p dist; echo N > dist/stale',
  'echo "g text eol=crlf" > .gitattributes',
  'rm -f .gitattributes',
  'echo N > h; git add h; git commit -qm N',
];
const LITTER = [
  'true',
  'mkdir -p vendor dist deps; touch vendor/left dist/left deps/left',
  'echo x >> src/a; chmod +x g',
  'echo x >> .env',
  'rm -rf vendor web',
  'git tag left; git rm -q --cached g',
];
const LOOK = `{ find . -name .git -prune -o -type d -print -o -type l -print -o -perm -100 -print | sort
  find . -name .git -prune -o -type f -print | sort | xargs cksum; git ls-files; git status -s; git tag; }`;

const agent = fc.nat(1);
const STEP = fc.oneof(
  { weight: 3, arbitrary: fc.record({ agent, edit: fc.constantFrom(...EDITS), byHand: fc.boolean() }) },
  { weight: 4, arbitrary: fc.record({ agent, turn: fc.option(fc.nat(), { freq: 2 }) }) },
  { weight: 1, arbitrary: fc.record({ user: fc.constantFrom('echo N > .env', 'git tag vN', 'echo N > src/mine') }) },
);
const SCENARIO = fc.record({
  setup: fc.constantFrom(...SETUPS),
  litter: fc.constantFrom(...LITTER),
  steps: fc.array(STEP, { minLength: 14, maxLength: 14 }),
});

export const scenarios = (count: number, seed: number) => fc.sample(fc.noBias(SCENARIO), { numRuns: count, seed });

export async function compareWithFreshClones({ setup, litter, steps }) {
  const world = makeWorld();
  const test = `${LOOK}; grep -q broken src/a && verdict=1; { ${litter}; } >/dev/null 2>&1; exit \${verdict:-0}`;
  world.configure({ ...setup, checks: { test } });
  const { project, user, agents } = await landingWorld(['a', 'b'], world, { files: FILES, before: 'echo 0 > .env' });
  const turns = [[], []];
  /** A commit of the agent's files as they are, but for what `setup` made of them. */
  const commitOf = (at: number) =>
    agents[at].sh(`export GIT_INDEX_FILE=${world.base}/index; git read-tree HEAD; git add -A
      git rm -q --cached --ignore-unmatch generated; git commit-tree -m Files -p HEAD $(git write-tree)`);
  function inFreshClone(commit: string) {
    sh(
      world,
      world.base,
      `rm -rf clone; git clone -qn --shared ${project} clone; cd clone; git checkout -q ${commit}; cp ${project}/.env .; ${setup.setup ?? ''}`,
    );
    const { status, stdout } = spawnSync('sh', ['-c', test], {
      cwd: join(world.base, 'clone'),
      env: world.env,
      encoding: 'utf8',
    });
    return { passed: status === 0, output: stdout.trimEnd() };
  }
  for (const [n, step] of steps.entries()) {
    if (step.user) user(step.user.replaceAll('N', String(n)));
    else if (step.edit) {
      agents[step.agent][step.byHand ? 'sh' : 'turn'](step.edit.replaceAll('N', String(n)));
      if (!step.byHand) turns[step.agent].push(commitOf(step.agent));
    } else {
      const known = turns[step.agent];
      const turn = step.turn === null || !known.length ? undefined : step.turn % known.length;
      const expected = inFreshClone(known[turn] ?? commitOf(step.agent));
      const { passed, output } = await agents[step.agent].act('check', { turn });
      expect({ passed, output: output.replace(/\nThe scratch copy lacks.*/, '') }, `step ${n}`).toEqual(expected);
    }
  }
}
