import { describe, expect, test } from 'vitest';
import { runsGitCommit } from '../../src/features/automation/git-commit';
import { HOUR, MINUTE, machine, own, SECOND, START } from './machine';

function withTasks(count: number, backlog = undefined) {
  const m = machine(backlog);
  for (let at = 0; at < count; at++) m.addTask();
  return m;
}

test('a task is claimed, completed and reopened, and keeps its last completion time', () => {
  const m = withTasks(1);
  expect(m.task()).toMatchObject({ id: 1, status: 'pending', completedAt: null });
  m.send('claim_task', { id: 1, by: 'a' });
  expect(m.task()).toMatchObject({ status: 'in_progress', claimedBy: 'a', leaseUntil: START + 30 * MINUTE });
  m.pass(MINUTE);
  m.send('complete_task', { id: 1, by: 'a' });
  m.pass(MINUTE);
  expect(m.send('complete_task', { id: 1, by: 'b' })).toHaveLength(1);
  expect(m.task()).toMatchObject({ status: 'completed', claimedBy: 'a', completedAt: START + MINUTE });
  expect(m.refusal('claim_task', { id: 1, by: 'b' })).toBe('task_completed');
  m.send('reopen_task', { id: 1, by: 'b' });
  expect(m.task()).toMatchObject({ status: 'pending', claimedBy: null, completedAt: START + MINUTE });
  expect(m.send('reopen_task', { id: 1, by: 'b' })).toHaveLength(1);
});

test('an id is never given out again', () => {
  const m = withTasks(2);
  for (const id of [1, 2]) m.send('remove_task', { id, by: null });
  m.addTask();
  expect(m.ids('tasks')).toEqual([3]);
});

test.each(['claim_task', 'complete_task', 'reopen_task', 'remove_task'] as const)('%s has its refusals', (type) => {
  const m = withTasks(1);
  m.send('claim_task', { id: 1, by: 'a' });
  m.addTask(own('a'));
  m.addGoal({ run: true });
  m.addTask({ run: 1 });
  const codes = [1, 2, 3, 4].map((id) => m.refusal(type, { id, by: 'b' }));
  expect(codes).toEqual(['task_claimed', 'not_yours', 'run_task', 'unknown_task']);
  expect(m.refusal(type, { id: 1, by: null })).toBe(type === 'claim_task' ? 'task_claimed' : 'accepted');
});

test('a lease is renewed by activity or by a second claim, and is taken over once it has expired', () => {
  const m = withTasks(1);
  m.send('claim_task', { id: 1, by: 'a' });
  for (const renewal of ['agent_active', 'claim_task'] as const) {
    m.pass(29 * MINUTE);
    expect(m.refusal('claim_task', { id: 1, by: 'b' })).toBe('task_claimed');
    m.send(renewal, { id: 1, agent: 'a', by: 'a' });
  }
  m.pass(30 * MINUTE);
  m.send('agent_active', { agent: 'c' });
  m.send('claim_task', { by: 'b' });
  m.send('agent_active', { agent: 'a' });
  expect(m.task().claimedBy).toBe('b');
  expect(m.refusal('complete_task', { id: 1, by: 'a' })).toBe('task_claimed');
});

test("a claim with no id takes the oldest free task that is not another agent's", () => {
  const m = machine();
  m.addTask(own('a'));
  m.addTask();
  m.send('claim_task', { by: 'b' });
  expect(m.refusal('claim_task', { by: 'b' })).toBe('no_free_task');
  m.send('claim_task', { by: 'a' });
  expect(m.state.tasks.items.map(({ claimedBy }) => claimedBy)).toEqual(['a', 'b']);
});

test("a commit prunes what its agent completed, a request prunes the rest, and a live goal's tasks stay", () => {
  const m = withTasks(4);
  m.addGoal({ tasks: [3, 4] });
  for (const [id, by] of [
    [1, 'a'],
    [2, 'b'],
    [3, 'a'],
  ])
    m.send('complete_task', { id, by });
  m.send('agent_committed', { agent: 'a' });
  expect(m.ids('tasks')).toEqual([2, 3, 4]);
  m.send('prune_tasks', { by: null });
  expect(m.ids('tasks')).toEqual([3, 4]);
  m.send('archive_goal', { id: 1 });
  m.send('prune_tasks', { by: null });
  expect(m.ids('tasks')).toEqual([4]);
});

test.each([
  [true, { command: 'git add -A && git commit -m "Fix; it"' }],
  [true, { cmd: 'GIT_EDITOR=true git -C app commit --amend' }],
  [true, { command: ['bash', '-lc', 'git commit -am done'] }],
  [false, { command: 'echo "git commit"' }],
  [false, { command: 'git commit --dry-run' }],
  [false, { command: 'git commit -m x || true' }],
  [false, { command: 'git log --grep commit' }],
  [false, { path: 'git commit' }],
])('a commit is recognised: %s for %j', (expected, input) => {
  expect(runsGitCommit(input)).toBe(expected);
});

test("a memory item goes when its agent exits, a session item when it is removed, and that frees the agent's claims", () => {
  const m = machine();
  for (const scope of ['memory', 'session', 'project']) {
    m.addTask(own('a', scope));
    m.addLoop({ everyMs: HOUR }, own('a', scope));
    m.addMonitor(own('a', scope));
    m.addGoal({ check: 'true', ...own('a', scope) });
  }
  const left = () => (['tasks', 'loops', 'monitors', 'goals'] as const).map((family) => m.ids(family).join());
  m.send('claim_task', { id: 3, by: 'a' });
  m.send('agent_exited', { agent: 'b' });
  m.send('agent_exited', { agent: 'a' });
  expect(left()).toEqual(['2,3', '2,3', '2,3', '2,3']);
  expect(m.effects()).toContain('end_monitor 1');
  m.send('agent_removed', { agent: 'a' });
  expect(left()).toEqual(['3', '', '3', '3']);
  expect(m.task(3)).toMatchObject({ status: 'pending', claimedBy: null });
});

describe('the backlog', () => {
  const config = { threshold: 3, agent: 'a' };

  test('makes no worker unless it is configured, names an agent and has reached its threshold', () => {
    for (const m of [withTasks(9), withTasks(9, { threshold: 3 }), withTasks(2, config)])
      expect(m.ids('loops')).toEqual([]);
  });

  test('makes one worker, which wakes at once, on new tasks and every 5 minutes, 30 times at most', () => {
    const m = withTasks(3, config);
    expect(m.deliver().text).toContain('task claim');
    m.pass(40 * SECOND);
    m.addTask();
    expect(m.loop().fires).toBe(2);
    m.deliver();
    m.pass(5 * MINUTE);
    expect(m.loop().fires).toBe(3);
    for (let round = 0; round < 50; round++) m.pass(5 * MINUTE) && m.deliver();
    m.addTask();
    expect(m.state.loops.items).toMatchObject([{ status: 'completed', fires: 30 }]);
  });

  test('deletes its worker and drops the wake when it is empty, and makes another when it fills again', () => {
    const m = withTasks(3, config);
    for (const id of [1, 2]) m.send('complete_task', { id, by: null });
    expect([m.ids('loops'), m.waiting()]).toEqual([[1], ['loop 1']]);
    m.send('remove_task', { id: 3, by: null });
    expect([m.ids('loops'), m.deliver(), m.wake().note]).toEqual([[], undefined, 'the backlog is empty']);
    for (let at = 0; at < 3; at++) m.addTask();
    expect(m.ids('loops')).toEqual([2]);
  });

  test("of an agent's own tasks wakes that agent", () => {
    const m = machine(config);
    for (let at = 0; at < 3; at++) m.addTask(own('b'));
    expect(m.state.wakes.items).toMatchObject([{ agent: 'b' }]);
  });
});
