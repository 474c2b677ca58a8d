import { describe, expect, test } from 'vitest';
import { planCheck, verify } from '../../src/features/automation/verify';
import { exit, HOUR, MINUTE, machine, SECOND, SHARED } from './machine';

describe('a monitor', () => {
  function running(more = {}) {
    const m = machine();
    m.addMonitor(more);
    return m;
  }

  test.each([
    ['monitor_exited', exit(0), 'completed'],
    ['monitor_exited', exit(2), 'error'],
    ['monitor_exited', exit(0, true), 'error'],
    ['monitor_lost', exit(null), 'error'],
  ] as const)('on %s with %j is %s, and wakes its agent once', (type, end, status) => {
    const m = running();
    m.send(type, { id: 1, end });
    m.send('monitor_exited', { id: 1, end: exit(9) });
    expect(m.refusal('stop_monitor', { id: 1 })).toBe('monitor_ended');
    expect(m.monitor()).toMatchObject({ status, exitCode: end.exitCode });
    expect(m.deliver().text).toMatch(new RegExp(`^Look\\n.*${end.outcome}.*last words$`, 's'));
    expect(m.deliver()).toBeUndefined();
  });

  test('that is stopped stays so when its exit follows, and wakes nobody', () => {
    const m = running();
    m.send('stop_monitor', { id: 1 });
    m.send('monitor_exited', { id: 1, end: exit(0) });
    expect([m.monitor().status, m.effects(), m.waiting()]).toEqual([
      'stopped',
      ['start_monitor 1', 'end_monitor 1'],
      [],
    ]);
    expect(m.refusal('stop_monitor', { id: 2 })).toBe('unknown_monitor');
  });

  test('takes only its first keeper', () => {
    const m = running();
    for (const pid of [7, 8]) m.send('monitor_kept', { id: 1, keeper: { pid, start: null } });
    expect(m.monitor().keeper.pid).toBe(7);
  });

  test('is pruned with its output an hour after its end, unless a live goal names it', () => {
    const m = running({ onDone: null });
    m.addMonitor({ onDone: null });
    m.addMonitor();
    m.addGoal({ monitors: [2, 3] });
    for (const id of [1, 2]) m.send('monitor_exited', { id, end: exit(0) });
    m.pass(HOUR - 1);
    expect([m.ids('monitors'), m.waiting()]).toEqual([[1, 2, 3], []]);
    m.pass(1);
    expect([m.ids('monitors'), m.effects().at(-1)]).toEqual([[2, 3], 'discard_output 1']);
  });
});

describe('a goal', () => {
  function withGoal(criteria: object) {
    const m = machine();
    m.addTask();
    m.addTask();
    m.addMonitor();
    m.addLoop({ everyMs: 10 * HOUR }, { maxFires: 1 });
    m.addGoal(criteria);
    const plan = () => planCheck(m.goal(), m.state, m.at);
    return Object.assign(m, {
      plan,
      verdict: () => `${m.goal().status}: ${m.goal().reason}`,
      done: (id: number) => m.send('complete_task', { id, by: null }),
      checked(passed: boolean) {
        const result = { startedAt: m.at, endedAt: m.at, passed, outcome: 'ran', output: '' };
        m.send('goal_checked', { id: 1, result, counts: plan().counts });
      },
    });
  }

  test('needs a criterion that can hold, and items that exist', () => {
    const m = withGoal({ tasks: [1] });
    const wrong = [{}, { tasks: [1], minDone: 2 }, { tasks: [9] }, { monitors: [9] }, { loops: [9] }];
    const codes = wrong.map((more) => m.refusal('add_goal', { goal: { ...SHARED, title: 'x', cwd: '/', ...more } }));
    expect(codes).toEqual(['no_criterion', 'usage', 'unknown_task', 'unknown_monitor', 'unknown_loop']);
    expect([m.ids('goals'), m.refusal('archive_goal', { id: 2 })]).toEqual([[1], 'unknown_goal']);
  });

  test('goes from pending through active to satisfied, with its evidence, and that is final', () => {
    const m = withGoal({ tasks: [1, 2], loops: [1] });
    expect(m.goal().status).toBe('pending');
    m.done(1);
    expect(m.verdict()).toBe('active: waits for task 2');
    expect(m.goal().evidence.map(({ criterion, holds }) => `${criterion} ${holds}`)).toEqual([
      'task 1 true',
      'task 2 false',
      'loop 1 true',
    ]);
    m.done(2);
    m.send('remove_task', { id: 1, by: null });
    expect(verify(m.goal(), m.state, m.at).status).toBe('failed');
    expect(m.goal().status).toBe('satisfied');
    m.send('archive_goal', { id: 1 });
    m.send('archive_goal', { id: 1 });
    expect(m.verdict()).toBe('archived: it was satisfied: every criterion holds');
  });

  test.each([
    [{ minDone: 1 }, (m) => m.done(2), 'satisfied: every criterion holds'],
    [{ tasks: [1], minDone: 1 }, (m) => m.done(2), 'pending: waits for 1 task done'],
    [{ monitors: [1] }, (m) => m.send('monitor_exited', { id: 1, end: exit(0) }), 'satisfied: every criterion holds'],
    [{ loops: [1] }, (m) => m.pass(10 * HOUR), 'satisfied: every criterion holds'],
    [
      { monitors: [1] },
      (m) => m.send('monitor_exited', { id: 1, end: exit(1) }),
      'failed: monitor 1 exited with status 1',
    ],
    [{ tasks: [1, 2] }, (m) => m.send('remove_task', { id: 2, by: null }), 'failed: task 2 was removed'],
    [{ tasks: [1], loops: [1] }, (m) => m.send('remove_loop', { id: 1 }), 'blocked: loop 1 is gone'],
    [{ tasks: [1], loops: [1] }, (m) => m.pass(10 * HOUR), 'blocked: loop 1 is gone'],
    [{ monitors: [1] }, (m) => m.send('stop_monitor', { id: 1 }), 'blocked: monitor 1 was stopped'],
    [{ tasks: [1] }, (m) => m.pass(HOUR), 'blocked: nothing has moved for 1h'],
    [{ monitors: [1] }, (m) => m.pass(HOUR), 'active: waits for monitor 1'],
    [{ tasks: [1] }, (m) => m.pass(HOUR) && m.send('claim_task', { id: 1, by: 'a' }), 'active: waits for task 1'],
  ])('on %j, case %#', (criteria, happen, verdict) => {
    const m = withGoal(criteria);
    happen(m);
    expect(m.verdict()).toBe(verdict);
  });

  test('runs its check once the rest holds, is blocked while that fails, and is satisfied when it passes', () => {
    const m = withGoal({ tasks: [1], check: 'npm test' });
    expect(m.plan()).toBeUndefined();
    m.done(1);
    m.checked(false);
    expect(m.verdict()).toBe('blocked: all of its tasks have ended, and its check fails');
    expect(m.plan()).toEqual({ dueAt: m.at + 3 * SECOND, counts: false, isStalled: false });
    m.pass(HOUR);
    expect(m.plan().isStalled).toBe(true);
    m.checked(true);
    expect([m.goal().status, m.plan()]).toEqual(['satisfied', undefined]);
  });

  test('does not believe a check that began before the last change', () => {
    const m = withGoal({ tasks: [1], check: 'npm test' });
    const result = { startedAt: m.at, endedAt: m.at + MINUTE, passed: true, outcome: 'ran', output: '' };
    m.pass(MINUTE);
    m.done(1);
    m.send('goal_checked', { id: 1, result, counts: true });
    expect(m.verdict()).toBe('active: waits for check');
  });

  test('fails at its failure limit, which counts one failure for each change', () => {
    const m = withGoal({ check: 'npm test', maxFailures: 2, agent: 'a' });
    for (let round = 0; round < 5; round++) m.checked(false);
    expect(m.goal()).toMatchObject({ status: 'active', failures: 1 });
    m.pass(MINUTE);
    m.send('agent_ended', { agent: 'a' });
    m.checked(false);
    expect(m.verdict()).toBe('failed: its check failed 2 times');
  });

  test('that a run owns is moved by the run alone, and takes its tasks along when it is archived', () => {
    const m = withGoal({ run: true });
    const verdict = { status: 'satisfied', reason: 'judged', evidence: [] };
    m.addTask({ run: 1 });
    m.send('move_run_task', { id: 3, status: 'completed', agent: 'a' });
    m.send('prune_tasks', { by: null });
    expect([m.goal().status, m.goal().tasks, m.task(3).status]).toEqual(['pending', [3], 'completed']);
    expect(m.refusal('archive_goal', { id: 1 })).toBe('run_goal');
    expect(m.refusal('move_run_task', { id: 1, status: 'completed', agent: 'a' })).toBe('not_a_run');
    m.send('set_run_goal', { id: 1, verdict });
    m.send('archive_goal', { id: 1 });
    expect([m.ids('tasks'), m.refusal('set_run_goal', { id: 1, verdict })]).toEqual([[1, 2], 'not_a_run']);
  });
});
