import { expect, test } from 'vitest';
import { read } from '../support/world';
import { unpack } from './unpack';

test.for([1, 2, 3])(
  'a workspace of format %i opens whole, and can be undone, branched and resumed',
  async (version) => {
    const world = unpack(`workspace-${version}`);
    const json = (...args: string[]) => world.json(args, { cwd: world.project });
    const [status, log, tasks, loops, goal, run, config, handoff] = await Promise.all([
      json('status'),
      json('log', 'notes'),
      json('task', 'list', '--all'),
      json('loop', 'list', '--all'),
      json('goal', 'show', '1'),
      json('goal', 'show', '2'),
      json('config'),
      json('handoff', 'show'),
    ]);
    expect(status.warnings).toEqual([]);
    expect(Object.fromEntries(status.agents.map((agent) => [agent.name, agent]))).toMatchObject({
      notes: { status: 'done', harness: 'demo', turns: 4, targets: [world.worktree('notes')] },
      other: { status: 'stopped', turns: 2 },
      ops: { status: 'done', turns: 1, cost: 0.25, recording: false },
    });
    expect(log.turns.map(({ undone }) => undone)).toEqual([false, true, true, true]);
    expect(tasks.tasks.slice(0, 2)).toMatchObject([{ title: 'Write the notes', status: 'completed' }, { id: 2 }]);
    expect(loops.loops).toMatchObject([{ id: 1, agent: 'notes', prompt: 'Check the deploy' }]);
    expect(goal).toMatchObject({ title: 'Release', tasks: [1, 2] });
    expect(run.stories).toMatchObject([{ id: 'greet', status: 'skipped', attempts: 1 }]);
    expect(config.values).toMatchObject({ harness: 'demo', keepTurns: 50 });
    expect(handoff.text).toContain('Keep one file');

    await json('undo', 'other', '--yes');
    expect(read(world.project, 'notes/turn-0.md')).toBeNull();
    expect(await json('undo', 'notes', '--yes')).toMatchObject({ conversation: true });
    expect(read(world.worktree('notes'), 'notes/turn-0.md')).toContain('[x] build');
    await json('branch', 'notes', 'third', '--turn', '1', '--prompt', 'Go on');
    expect((await json('wait', 'third')).agents).toMatchObject([{ status: 'done', turns: 6 }]);
    expect(read(world.worktree('third'), 'notes/turn-0.md')).toContain('[x] plan\n- [ ] build');
  },
);

test.for(['slim', 'whole'])('a %s item of the trash, of version 2, comes back after git gc', async (name) => {
  const world = unpack('workspace-3');
  world.git(world.project, 'gc', '-q', '--prune=now');
  expect((await world.json(['undo', name, '--yes'], { cwd: world.project })).warnings).toEqual([]);
  const worktree = world.worktree(name);
  expect([read(worktree, '.env'), read(worktree, 'a.txt')]).toEqual(['KEY=1\n', 'unstaged\n']);
  expect(world.git(worktree, 'show', ':a.txt')).toBe('staged');
});
