import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { smallDisk } from '../support/disks';
import { recordedAgent, sh } from '../support/recorded';
import { makeWorld, read } from '../support/world';

const MB = 1_000_000;
const noise = (file: string, bytes = MB) => `head -c ${bytes} /dev/urandom > ${file}`;

/** Counts each hard-linked file once, as the disk does. */
function bytesIn(...folders: string[]) {
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => statSync(join(entry.parentPath, entry.name))),
  );
  return [...new Map(files.map(({ ino, size }) => [ino, size])).values()].reduce((sum, size) => sum + size, 0);
}

test("after the user's git gc and ours, agents share the repo's pack, and without the repo one copy", async () => {
  const world = makeWorld();
  const repo = world.repo();
  sh(world, repo, `${noise('big')}; git add -A; git commit -qm big; cp big ../big`);
  for (const name of ['a', 'b', 'c']) {
    await recordedAgent(world, name, repo);
    sh(world, repo, `echo ${name} > a.txt; git commit -qam ${name}; git gc -q`);
  }
  const store = (name: string) => {
    const stores = join(world.dir(name), '.git/mission-control/stores');
    return join(stores, readdirSync(stores)[0]);
  };
  world.git(
    store('a'),
    'update-ref',
    'refs/unknown/x',
    sh(world, store('a'), 'echo x | git hash-object -w --stdin').trim(),
  );
  expect(bytesIn(world.workspace, join(repo, '.git'))).toBeGreaterThan(4 * MB);
  await world.json(['gc', '--yes']);
  expect(bytesIn(world.workspace, join(repo, '.git'))).toBeLessThan(1.2 * MB);

  sh(world, repo, 'rm -rf .git');
  for (const only of [[], [], ['b']]) {
    await world.json(['gc', ...only, '--yes']);
    expect(bytesIn(world.workspace)).toBeLessThan(1.2 * MB);
  }
  expect(world.git(store('a'), 'cat-file', 'blob', 'refs/unknown/x')).toBe('x');
  sh(world, world.base, `rm -rf ${world.dir('a')}`);
  for (const name of ['b', 'c'])
    sh(
      world,
      store(name),
      `git show $(git for-each-ref --count=1 --format='%(refname)'):big | cmp - ${world.base}/big`,
    );
});

test.each(['loose', 'packed'])('on a full disk gc frees the space of %s checkpoints', async (kind) => {
  const world = makeWorld();
  const repo = world.repo();
  const disk = await smallDisk(world, 16);
  const options = { env: { PI_WORKSPACE_ROOT: join(disk.path, 'ws') } };
  const record = (event: string) =>
    disk.json(['record', 'a', '--target', repo], { ...options, input: `${JSON.stringify({ event })}\n` });
  async function turn(line: string) {
    await record('turn_start');
    sh(world, repo, line);
    await record('turn_end');
  }
  for (let count = 0; count < 2; count++) await turn(noise('blob'));
  if (kind === 'packed') await disk.json(['gc', '--yes'], options);
  await turn('rm blob');
  await turn('echo last > a.txt');
  // What is freed must be the checkpoints themselves.
  await disk.sh('rm -r ws/target-patches');
  await disk.fill();
  expect((await disk.json(['gc', '--keep', '1', '--yes'], options)).dropped).toBe(3);
  expect(await disk.freeBytes()).toBeGreaterThan(1.8 * MB);
  await disk.json(['rollback', 'a', 'start', '--yes', '--force'], options);
  expect(read(repo, 'a.txt')).toBe('one\n');
});

test('status warns past the configured size, until gc has freed the space', async () => {
  const world = makeWorld();
  const agent = await recordedAgent(world, 'a', world.repo());
  const warnings = async () => (await world.json(['status'])).warnings;
  world.configure({ warnDiskBytes: MB });
  expect(await warnings()).toEqual([]);
  for (const line of [noise('blob'), 'rm blob', 'true']) await agent.turn(line);
  expect(await warnings()).toEqual([expect.stringMatching(/mission-control gc.*--keep/)]);
  await world.json(['gc', '--keep', '1', '--yes']);
  expect(await warnings()).toEqual([]);

  // This many files are measured in the background.
  await agent.turn(`for n in $(seq 500); do echo $n > $n; done; ${noise('blob')}`);
  await expect.poll(warnings).toHaveLength(1);
});
