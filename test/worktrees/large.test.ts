import { expect, test } from 'vitest';
import { listing, write } from '../support/world';
import { makeProject, QUICK } from './support';

const MANY = Object.fromEntries(
  Array.from({ length: 2500 }, (_, at) => [`source/module-${at % 50}/file-${at}.txt`, `${at}\n`]),
);

test('in a large repo, the start is saved although spawn does not wait for it', async () => {
  const { json, cwd } = makeProject(MANY);
  const [worktree] = (await json(['spawn', 'a', 'Take notes', ...QUICK])).targets;
  // An edit that may come before the first checkpoint is still work.
  write(worktree, { 'source/module-0/file-0.txt': 'x\n' });
  // This needs the start, and may come before it too.
  await json(['diff', 'a']);
  await json(['wait', 'a']);
  const { plan } = await json(['merge', 'a', '--dry-run']);
  expect(plan.files.map(({ path }) => path)).toEqual(['notes/turn-0.md', 'source/module-0/file-0.txt']);
  await json(['rollback', 'a', 'start', '--yes', '--force']);
  expect(Object.keys(listing(worktree))).toEqual(Object.keys(listing(cwd)));
});

test("a setup's edit that keeps a file's size and its second is in the first checkpoint", async () => {
  const project = makeProject({ 'a.txt': 'one\n' });
  await project.trust({ setup: 'printf "two\\n" 1<> a.txt' });
  const { worktree } = await project.spawn('a');
  write(worktree, { 'a.txt': 'later\n' });
  await project.json(['rollback', 'a', 'start', '--yes', '--force']);
  expect(listing(worktree)['a.txt']).toContain('two');
});
