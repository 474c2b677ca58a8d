import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { daysLater } from '../support/clock';
import { ownedAgent, sh } from '../support/recorded';
import { listing, makeWorld } from '../support/world';

const IGNORED = ['.env', 'out/', 'data/', 'node_modules/', 'dist/', 'build/', 'target/', 'cache/', '__pycache__/'];

/** A project with an agent `a` in a worktree of its own, and an agent `a-source` that shares the checkout. */
export async function withAgent(files: Record<string, string | Buffer> = {}) {
  const world = makeWorld();
  const project = world.repo({ 'a.txt': 'one\n', '.gitignore': `${IGNORED.join('\n')}\n`, ...files });
  const agent = await ownedAgent(world, 'a', project);
  const inProject = (line: string) => sh(world, project, line);
  const held = () => join(world.workspace, 'worktrees/.trash');
  return {
    world,
    project,
    agent,
    inProject,
    inWorktree: (line: string) => sh(world, agent.cwd, line),
    remove: (...flags: string[]) => world.json(['rm', 'a', '--force', '--yes', ...flags]),
    /** A command that has nothing to do with `a`. */
    unrelated: (days = 0) => world.json(['checkpoint', 'a-source'], daysLater(days)),
    prune: () => inProject('git reflog expire --expire=now --all; git gc -q --prune=now'),
    heldFiles: () => Object.keys(listing(join(held(), readdirSync(held())[0]))).sort(),
    item: () =>
      join(
        world.workspace,
        '.trash',
        readdirSync(join(world.workspace, '.trash')).find((name) => !name.includes('.')),
      ),
  };
}

/** The bytes of the files under `folder` that are not also the repo's. One with several links counts once. */
export function ownBytes(folder: string, repo: string) {
  const sizes = (root: string) =>
    new Map(
      readdirSync(root, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => statSync(join(entry.parentPath, entry.name)))
        .map(({ ino, size }) => [ino, size]),
    );
  const theirs = sizes(repo);
  return [...sizes(folder)].reduce((sum, [ino, size]) => sum + (theirs.has(ino) ? 0 : size), 0);
}
