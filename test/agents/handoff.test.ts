import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FILE, FIRST } from '../handoff/clones';
import { script } from '../support/model';
import { write } from '../support/world';
import { HELD, makeFleet, PROGRAMS } from './conformance';

const rewrites = (old: string, text: string) => `sed 's/${old}/${text}/' ${FILE} > next && mv next ${FILE}`;

async function withHandoff(program: string) {
  const fleet = await makeFleet(program, 'headless', { comparesTokens: false });
  const { git, project: cwd, base } = fleet;
  const remote = join(base, 'remote.git');
  write(cwd, { [FILE]: FIRST });
  git(cwd, 'add', FILE);
  git(cwd, 'commit', '-qm', 'Add the hand-off');
  git(base, 'clone', '-q', '--bare', cwd, remote);
  git(cwd, 'remote', 'add', 'origin', remote);
  git(cwd, 'push', '-qu', 'origin', 'main');
  const published = () => git(remote, 'show', `main:${FILE}`);
  await fleet.json('setup', fleet.harness, '--handoff', '--yes');
  return { fleet, cwd, published };
}

test.each(PROGRAMS)(
  '%s reads the hand-off at the start and saves it at the stop, by hand and spawned',
  async (program) => {
    const { fleet, cwd, published } = await withHandoff(program);
    await fleet.exec(fleet.once(script('By hand.', rewrites('first active', 'second active'))), { cwd });
    expect(fleet.model.requests[0].raw.split('first decision')).toHaveLength(2);
    expect(published()).toContain('second active');

    await fleet.spawn('a', script('In a worktree.', rewrites('first next', 'second next')));
    expect(await fleet.settle('a')).toMatchObject({ status: 'done', turns: 2 });
    expect(fleet.model.requests[2].raw).toContain('second active');
    expect(published()).toContain('second next');
  },
);

test('the hand-off loses nothing to kill -9', async () => {
  const { fleet, cwd, published } = await withHandoff('claude');
  await fleet.spawn('b', script('Killed.', rewrites('first active', 'third active'), HELD));
  await fleet.isHeld('b');
  process.kill((await fleet.agent('b')).pid, 'SIGKILL');
  await fleet.becomes('b', 'crashed');
  expect(published()).not.toContain('third active');
  expect(await fleet.run(['handoff', 'save'], { cwd })).toMatchObject({ code: 0 });
  expect(published()).toContain('third active');
});
