import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { read } from '../support/world';
import { withAgent } from './support';

test('undo waits until a moved repo is mended, also when all its agents are in the trash', async () => {
  const { world, project, inWorktree, remove } = await withAgent();
  inWorktree('echo staged > a.txt; git add a.txt; echo unstaged > a.txt');
  await remove();
  await world.json(['rm', 'a-source', '--purge', '--yes']);
  const cwd = join(world.base, 'moved');
  renameSync(project, cwd);
  const { hint } = await world.refusal(['undo', 'a', '--yes'], { cwd });
  expect(hint).toContain('doctor --fix');
  await world.run(['doctor', '--fix'], { cwd });
  await world.json(['undo', 'a', '--yes'], { cwd });
  expect(inWorktree('git show :a.txt')).toBe('staged\n');
});

test("undo without the repo brings the files back, and keeps the worktree's git folder", async () => {
  const { world, project, agent, inWorktree, remove } = await withAgent();
  inWorktree('echo work > a.txt; echo only > "$(git rev-parse --git-dir)/MERGE_MSG"');
  await remove();
  sh(world, world.base, `rm -rf ${project}`);
  const { warnings } = await agent.undo();
  expect(read(agent.cwd, 'a.txt')).toBe('work\n');
  expect(read(/kept in (\S+)\.$/.exec(warnings[0])[1], 'MERGE_MSG')).toBe('only\n');
});
