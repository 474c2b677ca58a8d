import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { caseIgnoringDisk, smallDisk } from '../support/disks';
import { quickAgent } from '../support/in-process';
import { sh } from '../support/recorded';
import { listing, makeWorld, read } from '../support/world';

async function ignoringCase(shared: boolean) {
  const outer = makeWorld();
  const world = { ...outer, workspace: join(caseIgnoringDisk(outer), 'ws') };
  const project = world.repo({ 'button.tsx': 'b\n', 'lib/a': 'a\n', '.gitignore': 'build/\n' }, 'nocase/project');
  return { world, project, agent: await quickAgent(world, project, { shared }) };
}

const RENAMES = 'git mv button.tsx Button.tsx; git mv lib tmp; git mv tmp Lib';

test.for([true, false])('where case is ignored, a rollback takes back renames of case (shared: %s)', async (shared) => {
  const { agent } = await ignoringCase(shared);
  agent.sh('echo mine > lib/mine; mkdir lib/build; echo ignored > lib/build/x');
  agent.turn('true');
  const before = listing(agent.cwd);
  agent.turn(`${RENAMES}; mkdir Build; echo out > Build/out`);
  const after = listing(agent.cwd);
  await agent.act('rollback', { turn: 0 });
  expect(listing(agent.cwd)).toEqual({ ...before, 'Build/out': '644 out\n' });
  expect(agent.sh('git status --porcelain; git ls-files')).toBe('?? lib/mine\n.gitignore\nbutton.tsx\nlib/a');
  await agent.act('undo');
  expect(listing(agent.cwd)).toEqual(after);
});

test("where case is ignored, a merged rename of case is in the user's next commit", async () => {
  const { world, project, agent } = await ignoringCase(false);
  sh(world, project, 'mkdir Build docs; echo out > Build/out; echo d > docs/d');
  const before = listing(project);
  agent.turn(`${RENAMES}; echo more >> Button.tsx; mkdir Docs; echo n > Docs/new`);
  await agent.act('merge');
  const merged = ['.gitignore', 'Build/out', 'Button.tsx', 'Lib/a', 'docs/d', 'docs/new'];
  expect([Object.keys(listing(project)).sort(), (await agent.plan('merge')).files]).toEqual([merged, []]);
  await agent.act('undo');
  expect([listing(project), world.git(project, 'status', '--porcelain')]).toEqual([before, '?? docs/']);
  await agent.act('redo');
  expect(sh(world, project, 'git add -A; git commit -qm Merged; git ls-files').split('\n')).toEqual([
    ...merged.toSpliced(1, 1),
    '',
  ]);
  await agent.act('rm');
});

test('a merge onto a full disk changes no file, and rm --purge frees space there', async () => {
  const world = makeWorld();
  const disk = await smallDisk(world, 8);
  const identity = '-c user.name=Test -c user.email=test@example.invalid';
  await disk.sh(`git init -q p; cd p; echo mine | tee a z; git add .; git ${identity} commit -qm First`);
  const project = join(disk.path, 'p');
  await disk.json(['record', 'source', '--target', project]);
  const [worktree] = (await disk.json(['branch', 'source', 'x'])).targets;
  sh(world, worktree, 'echo new > a; head -c 900000 /dev/urandom > z');
  await disk.fill(200_000);
  const { code, stderr } = await disk.run(['merge', 'x', '--yes']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/is full. Nothing was changed/)]);
  expect(listing(disk.outside(project))).toEqual({ a: '644 mine\n', z: '644 mine\n' });
  await disk.sh('rm filler');
  await disk.json(['merge', 'x', '--yes']);
  expect(read(disk.outside(project), 'a')).toBe('new\n');

  const there = ['--workspace', join(disk.path, 'ws')];
  for (const name of ['trashed', 'present']) {
    await disk.json([...there, 'record', `${name}-source`, '--target', project]);
    await disk.json([...there, 'branch', `${name}-source`, name]);
  }
  await disk.json([...there, 'rm', 'trashed', '--yes']);
  for (const words of [['--purge'], ['present', '--purge']]) {
    await disk.fill();
    await disk.json([...there, 'rm', ...words, '--yes']);
    expect(await disk.freeBytes()).toBeGreaterThan(800_000);
  }
});

test('unusual modes are stored once, however many turns pass, and still come back', async () => {
  const world = makeWorld();
  const project = world.repo(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`file-${n}`, `${n}\n`])));
  sh(world, project, 'chmod 664 *');
  const agent = await quickAgent(world, project, { shared: true });
  const [before, home] = [listing(project), join(world.dir('a'), '.git/mission-control')];
  for (let turn = 0; turn < 3; turn++) agent.turn('true');
  expect(statSync(join(home, 'checkpoints.jsonl')).size / 7).toBeLessThan(1000);
  expect(readdirSync(join(home, 'details'))).toHaveLength(2);
  agent.turn('rm file-1; chmod 600 file-2');
  await agent.act('rollback', { turn: 0 });
  expect(listing(project)).toEqual(before);
});
