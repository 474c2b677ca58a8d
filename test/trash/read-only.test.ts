import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { smallDisk } from '../support/disks';
import { listing } from '../support/world';
import { withAgent } from './support';

// root may write anywhere, so these bite only under test/rigs/as-user.
const closed = (folder: string) => `mkdir -p ${folder}/mod/v1; echo x > ${folder}/mod/v1/f; chmod -R a-w ${folder}`;

test.for(['at once', 'from the trash'])('a purge %s deletes read-only and unreadable folders', async (way) => {
  const { world, agent, inWorktree, remove } = await withAgent();
  inWorktree(
    `${closed('cache')}; ${closed(join(world.dir('a'), 'cache'))}; ${closed('data')}; chmod 0 data/mod; chmod a-w .`,
  );
  if (way === 'from the trash') await remove();
  await world.json(['rm', 'a', '--purge', '--force', '--dry-run']);
  await remove('--purge');
  expect(existsSync(agent.cwd)).toBe(false);
  expect(
    readdirSync(world.workspace, { recursive: true }).filter((path) => /mod|removed|purging/.test(String(path))),
  ).toEqual([]);
  expect(await world.refusal(['undo', 'a', '--yes'])).toMatchObject({ code: 'purged' });
});

test('slimming deletes read-only packages, and undo finds read-only sources as they were', async () => {
  const { agent, inWorktree, remove, unrelated, heldFiles } = await withAgent();
  inWorktree(closed('vendored'));
  const before = listing(agent.cwd);
  inWorktree(closed('node_modules'));
  await remove();
  await unrelated(8);
  expect(heldFiles()).toEqual(['vendored/mod/v1/f']);
  await agent.undo();
  expect(listing(agent.cwd)).toEqual(before);
  expect(statSync(join(agent.cwd, 'vendored')).mode & 0o222).toBe(0);
});

test.for([closed('cache'), `${closed('src/made')}; chmod a-w src`, 'touch made; chmod -R a-w .'])(
  'a check that runs `%s` is in the way of no later check, nor of gc',
  async (line) => {
    const { world, agent } = await withAgent({ 'src/s': 's\n' });
    world.configure({ checks: { test: `test ! -e cache -a ! -e src/made -a ! -e made && { ${line}; }` } });
    for (const turn of ['echo 1 > a.txt', 'echo 2 > a.txt']) {
      await agent.turn(turn);
      await world.json(['check', 'a']);
    }
    await world.json(['gc', '--yes']);
    expect(readdirSync(join(world.workspace, 'worktrees/.checks')).filter((name) => !name.endsWith('.lock'))).toEqual(
      [],
    );
  },
);

test('a git folder with a read-only folder goes to a trash on another disk, and back', async () => {
  const { world, project } = await withAgent();
  const disk = await smallDisk(world, 16);
  const there = (...args: string[]) => disk.json(['--workspace', join(disk.path, 'ws'), ...args]);
  await there('record', 'source', '--target', project);
  const [worktree] = (await there('branch', 'source', 'b')).targets;
  await disk.sh(
    `echo staged > s; git add s; echo other > s; cd "$(git rev-parse --git-dir)"; ${closed('cache')}`,
    worktree,
  );
  await there('rm', 'b', '--force', '--yes');
  expect(readdirSync(join(project, '.git/worktrees'))).toEqual(['a']);
  await there('gc', '--yes');
  await disk.sh('git gc -q --prune=now', project);
  await there('undo', 'b', '--yes');
  expect(await disk.sh('git show :s; cat s "$(git rev-parse --git-dir)/cache/mod/v1/f"', worktree)).toBe(
    'staged\nother\nx\n',
  );
});
