import { join } from 'node:path';
import { makeWorld, read, write } from '../support/world';

export const FILE = 'context/current-state.md';
export const FIRST = [
  'v:1',
  'Updated: 2026-01-05T10:00:00Z',
  '',
  '## Active',
  '',
  'first active',
  '',
  '## Next',
  '',
  'first next',
  '',
  '## Blockers',
  '',
  '## Decisions',
  '',
  '- 2026-01-05 [Pi] first decision',
  '',
].join('\n');

/** A bare remote that holds a hand-off, and two clones of it with no git identity. */
export function makeClones() {
  const world = makeWorld();
  const { git, base } = world;
  const a = world.repo({ 'a.txt': 'one\n', 'b.txt': 'one\n', [FILE]: FIRST }, 'a');
  const [remote, b] = [join(base, 'remote.git'), join(base, 'b')];
  git(base, 'clone', '-q', '--bare', a, remote);
  git(a, 'remote', 'add', 'origin', remote);
  git(a, 'push', '-qu', 'origin', 'main');
  git(base, 'clone', '-q', remote, b);
  return {
    ...world,
    a,
    b,
    remote,
    save: (cwd: string, ...args: string[]) => world.json(['handoff', 'save', ...args], { cwd }),
    failedSave: (cwd: string, ...args: string[]) => world.refusal(['handoff', 'save', ...args], { cwd }),
    show: (cwd: string) => world.json(['handoff', 'show'], { cwd }),
    hook: (cwd: string, moment: string, harness = 'claude') =>
      world.run(['handoff', 'hook', moment, '--harness', harness], { cwd }),
    published: (branch = 'main') => git(remote, 'show', `${branch}:${FILE}`),
    edit: (cwd: string, change: (text: string) => string) => write(cwd, { [FILE]: change(read(cwd, FILE)) }),
    commit(cwd: string, name: string) {
      write(cwd, { [name]: `${name}\n` });
      git(cwd, 'add', name);
      git(cwd, 'commit', '-qm', `Add ${name}`);
      return git(cwd, 'rev-parse', 'HEAD');
    },
    worktree(name: string) {
      git(a, 'worktree', 'add', '-q', '-b', `agent/${name}`, join(base, name));
      return join(base, name);
    },
  };
}
