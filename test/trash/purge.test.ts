import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../support/recorded';
import { read, type World } from '../support/world';
import { ownBytes, withAgent } from './support';

const SECRET = 'made-by-a';
/** The turn's own command must not hold the secret, since the log of a branch begins with its source's. */
const MAKE_SECRETS =
  "printf 'made-%s' by-a | tee .env > notes.txt; echo 1 >> .env; head -c 300000 /dev/urandom > large";

/** The repos of the workspace that have the secret in any object, whether a ref leads to it or not. */
function holders(world: World) {
  const repos = readdirSync(world.workspace, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('/objects') && read(world.workspace, path, '../HEAD'))
    .map((path) => join(world.workspace, path, '..'));
  const count = `git --git-dir=. cat-file --batch --batch-all-objects | grep -ac ${SECRET} || true`;
  return repos.filter((repo) => Number(sh(world, repo, count)));
}

test.for(['in the trash', 'at work'])(
  'what gc packed for agents %s is shared, and goes with the last of them',
  async (place) => {
    const { world, project, agent } = await withAgent();
    await agent.turn(MAKE_SECRETS);
    await world.json(['branch', 'a', 'b']);
    for (const name of ['other', 'later']) await world.json(['branch', 'a-source', name]);
    if (place === 'in the trash') await world.json(['rm', 'a', 'other', 'b', '--force', '--yes']);
    await world.json(['gc', '--yes']);
    await world.json(['rm', 'later', '--yes']);
    await world.json(['gc', '--yes']);
    // The trash also holds the turn's patch.
    const [folder, most] = place === 'at work' ? ['agents', 550_000] : ['.trash', 900_000];
    expect(ownBytes(join(world.workspace, folder), project)).toBeLessThan(most);
    expect(holders(world)).toHaveLength(2);
    await world.json(['rm', 'a', 'b', '--purge', '--force', '--yes']);
    expect(holders(world)).toEqual([]);
  },
);

test.for(['loose', 'packed'])("a branch keeps nothing of its source's later turns, which were %s", async (form) => {
  const { world, agent } = await withAgent();
  await agent.turn('echo two > a.txt');
  await agent.turn(`${MAKE_SECRETS}; cp .env ${world.dir('a')}/notes.md`);
  if (form === 'packed') await world.json(['gc', '--yes']);
  await world.json(['branch', 'a', 'b', '--turn', '0']);
  await world.json(['rm', 'a', '--purge', '--force', '--yes']);
  expect(holders(world)).toEqual([]);
  await world.json(['rollback', 'b', 'start', '--yes']);
  expect(read(world.workspace, 'worktrees/b/a.txt')).toBe('one\n');
});
