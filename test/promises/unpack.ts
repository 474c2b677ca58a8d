import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeWorld } from '../support/world';

const MADE_IN = '/tmp/mission-control-fixture';

/** A world that holds the archive's `project` and `ws`, as if they had been made there. */
export function unpack(name: string) {
  const world = makeWorld();
  execFileSync('tar', ['-xzf', join(import.meta.dirname, '../fixtures', `${name}.tar.gz`), '-C', world.base]);
  const files = readdirSync(world.base, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of files.map((file) => join(file.parentPath, file.name))) {
    const text = readFileSync(path, 'latin1');
    if (text.includes(MADE_IN)) writeFileSync(path, text.replaceAll(MADE_IN, world.base), 'latin1');
  }
  return {
    ...world,
    project: join(world.base, 'project'),
    worktree: (agent) => join(world.workspace, 'worktrees', agent),
  };
}
