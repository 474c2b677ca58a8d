import fc from 'fast-check';
import { expect } from 'vitest';
import { quickAgent } from './in-process';
import { sh } from './recorded';
import { listing, makeWorld } from './world';

const NAMES = ['a', 'b', 'dir/c', 'dir/d', 'dir/deep/e', 'new', 'other/f'];
/** Each file has lines of its own, so that git can follow a rename. */
const linesOf = (name: string) => Array.from({ length: 12 }, (_, line) => `${line} of ${name}\n`).join('');

// Two files come up most often, so that both sides meet in them.
const name = fc.constantFrom(...NAMES, 'a', 'a', 'a', 'dir/c', 'dir/c');
const room = (path: string) => `mkdir -p "$(dirname ${path})"`;
const ifThere = (path: string, command: string) => `if [ -f ${path} ]; then ${command}; fi`;
const COMMIT = 'git add -A; git diff --cached --quiet || git commit -qm Step';

const editLine = (side: string) =>
  fc
    .tuple(name, fc.integer({ min: 1, max: 12 }), fc.nat(99))
    .map(([path, line, n]) =>
      ifThere(path, `sed '${line}s/.*/${side} ${n}/' ${path} > t.tmp; cat t.tmp > ${path}; rm t.tmp`),
    );

const common = (side: string) =>
  fc.oneof(
    { weight: 6, arbitrary: editLine(side) },
    { weight: 3, arbitrary: fc.constant(COMMIT) },
    name.map(
      (path) => `if [ ! -e ${path} ]; then ${room(path)}; seq 12 | sed 's,$, by ${side} in ${path},' > ${path}; fi`,
    ),
    name.map((path) => `rm -f ${path}`),
    name.map((path) => ifThere(path, `chmod +x ${path}`)),
    fc.tuple(name, name).map(([from, to]) => ifThere(from, `[ -e ${to} ] || { ${room(to)}; mv ${from} ${to}; }`)),
    fc.constantFrom(
      'git add -A',
      'git stash -q -u; git stash pop -q || true',
      '[ -e moved ] || [ ! -d dir ] || mv dir moved',
    ),
  );

const orAbort = (verb: string, args: string) => `${COMMIT}; git ${verb} ${args} || git ${verb} --abort || true`;
const move = fc.oneof(
  { weight: 5, arbitrary: common('user').map((command) => ['user', command]) },
  { weight: 5, arbitrary: common('agent').map((command) => ['agent', command]) },
  fc
    .constantFrom(orAbort('revert', '--no-edit HEAD'), orAbort('merge', '--no-edit agent/a'))
    .map((command) => ['user', command]),
  {
    weight: 2,
    arbitrary: fc
      .constantFrom(
        orAbort('rebase', 'main'),
        orAbort('merge', '--no-edit main'),
        orAbort('merge', '--no-edit -X ours main'),
      )
      .map((command) => ['agent', command]),
  },
);

async function play(moves: string[][]) {
  const world = makeWorld();
  const project = world.repo(Object.fromEntries(NAMES.slice(0, 5).map((path) => [path, linesOf(path)])));
  sh(world, project, 'git commit -q --allow-empty -m Second');
  const agent = await quickAgent(world, project);
  for (const [side, command] of moves) sh(world, side === 'user' ? project : agent.cwd, command);

  // git's own answer, in a copy where both sides are committed.
  const copy = `${world.base}/copy`;
  const theirs = agent.sh(
    'export GIT_INDEX_FILE=../copy.index; git add -A; git commit-tree -p HEAD -m Theirs $(git write-tree)',
  );
  sh(world, world.base, `cp -R ${project} ${copy}; cd ${copy}; ${COMMIT}; git merge -q --no-edit ${theirs} || true`);
  const unmerged = sh(world, copy, 'git diff --name-only --diff-filter=U').split('\n').filter(Boolean);
  const conflicts = [...new Set(unmerged.map((path) => path.replace(/~.*/, '')))].sort();

  const before = listing(project);
  const { files } = await agent.plan('merge');
  expect(files.filter(({ action }) => action === 'conflict').map(({ path }) => path)).toEqual(conflicts);
  await agent.act('merge').catch((refusal) => expect(refusal.code).toBe('conflict'));
  expect(listing(project)).toEqual(conflicts.length ? before : listing(copy));
  return conflicts.length > 0;
}

/** The user and the agent run random git commands and edits. We then merge as git would, or name the same conflicts. */
export async function checkMergeAgainstGit(numRuns: number, seed: number) {
  const outcomes = new Set<boolean>();
  const moves = fc.array(move, { minLength: 10, maxLength: 24, size: 'max' });
  await fc.assert(
    fc.asyncProperty(fc.noBias(moves), async (sequence) => void outcomes.add(await play(sequence))),
    { numRuns, seed, endOnFailure: true },
  );
  expect(outcomes, 'both a clean merge and a conflict came up').toEqual(new Set([true, false]));
}
