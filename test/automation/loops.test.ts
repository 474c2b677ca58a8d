import { describe, expect, test } from 'vitest';
import { coordinate } from '../../src/features/automation/coordinator';
import { DAY, exit, HOUR, MINUTE, machine, own, SECOND, START } from './machine';

function withLoop(trigger: object, more = {}) {
  const m = machine();
  m.addLoop(trigger, more);
  return m;
}

describe('a loop', () => {
  test('fires on its interval, collapses missed fires into one, and stops at its cap', () => {
    const m = withLoop({ everyMs: MINUTE }, { maxFires: 3 });
    const texts = [59 * SECOND, SECOND, HOUR, SECOND, MINUTE, HOUR].map((ms) => m.pass(ms) && m.deliver()?.text);
    const fires = texts.map((text) => /^Go\n.*fire (\d) of 3/s.exec(text)?.[1]);
    expect(fires).toEqual([undefined, '1', '2', undefined, '3', undefined]);
  });

  test('keeps its fires while its agent is too busy for the wake that waits', () => {
    const m = withLoop({ everyMs: MINUTE }, { maxFires: 3 });
    for (let round = 0; round < 10; round++) m.pass(MINUTE);
    expect(m.loop()).toMatchObject({ status: 'active', fires: 1 });
  });

  test('counts each task that it adds and each event that it waits for, also while its agent is busy', () => {
    const m = withLoop({ everyMs: MINUTE }, { task: 'Look' });
    m.addLoop({ on: 'agent_end' }, { maxFires: 5 });
    for (const agent of ['b', 'c']) m.pass(MINUTE) && m.send('agent_ended', { agent });
    expect([m.loop(1).fires, m.loop(2).fires]).toEqual([2, 2]);
  });

  test('follows a cron expression in its time zone', () => {
    const m = withLoop({ cron: '0 9 * * *', timezone: 'Asia/Tokyo' });
    expect(m.loop().nextFireAt).toBe(START + DAY);
    m.pass(3 * DAY + HOUR);
    expect(m.loop()).toMatchObject({ fires: 1, maxFires: 100, nextFireAt: START + 4 * DAY });
  });

  test('expires after 7 days, also while it is paused, with no last fire', () => {
    const m = withLoop({ everyMs: HOUR });
    m.addLoop({ everyMs: HOUR });
    m.send('pause_loop', { id: 2 });
    m.pass(7 * DAY);
    expect(m.state.loops.items).toMatchObject(Array(2).fill({ status: 'expired', fires: 0 }));
    for (const type of ['pause_loop', 'resume_loop'] as const) expect(m.refusal(type, { id: 1 })).toBe('loop_ended');
  });

  test('loses its waiting wake when it is paused or removed, and starts its timer afresh on a resume', () => {
    const m = withLoop({ everyMs: MINUTE });
    m.pass(MINUTE);
    m.send('pause_loop', { id: 1 });
    m.pass(HOUR);
    expect([m.loop().status, m.loop().fires, m.waiting()]).toEqual(['paused', 1, []]);
    m.send('resume_loop', { id: 1 });
    m.pass(30 * SECOND);
    m.send('resume_loop', { id: 1 });
    expect(m.waiting()).toEqual([]);
    m.pass(30 * SECOND);
    expect(m.waiting()).toEqual(['loop 1']);
    m.send('remove_loop', { id: 1 });
    expect([m.ids('loops'), m.waiting()]).toEqual([[], []]);
    for (const type of ['pause_loop', 'resume_loop', 'remove_loop'] as const)
      expect(m.refusal(type, { id: 1 })).toBe('unknown_loop');
  });

  test('needs a trigger and a whole cap', () => {
    expect(() => withLoop({})).toThrow('needs a trigger');
    for (const maxFires of [0, -1, 1.5, Number.NaN, Number.POSITIVE_INFINITY])
      expect(() => withLoop({ everyMs: MINUTE }, { maxFires })).toThrow('is no cap');
  });

  test('on an event alone fires once, and not for its own agent unless that is named', () => {
    const m = withLoop({ on: 'agent_end' });
    m.addLoop({ on: 'agent_end', filter: 'a' });
    m.addLoop({ on: 'agent_error', filter: 'c' });
    m.send('agent_ended', { agent: 'a' });
    m.send('agent_failed', { agent: 'b', error: 'no' });
    expect(m.waiting()).toEqual(['loop 2']);
    for (const agent of ['b', 'c']) m.send('agent_ended', { agent });
    m.send('agent_failed', { agent: 'c', error: 'out of credit' });
    expect(m.state.loops.items).toMatchObject(Array(3).fill({ status: 'completed', fires: 1 }));
    expect(m.wake(3).text).toContain('c failed: out of credit');
  });

  test("hears of tasks and monitors by id or by text, but not of another agent's own or of a manual stop", () => {
    const m = withLoop({ on: 'task_completed', filter: '2' });
    m.addLoop({ on: 'task_changed', filter: 'LOGIN' });
    m.addLoop({ on: 'monitor_error' });
    m.addLoop({ on: 'monitor_end' });
    m.addTask({ ...own('b'), title: 'login' });
    m.send('complete_task', { id: 1, by: 'b' });
    for (let at = 0; at < 3; at++) m.addMonitor({ onDone: null });
    m.send('stop_monitor', { id: 1 });
    expect(m.waiting()).toEqual([]);
    m.addTask({ title: 'Fix login' });
    m.send('complete_task', { id: 2, by: 'b' });
    m.send('monitor_exited', { id: 2, end: exit(0) });
    m.send('monitor_exited', { id: 3, end: exit(1) });
    expect(m.waiting()).toEqual(['loop 2', 'loop 1', 'loop 4', 'loop 3']);
  });

  test('with a timer and an event holds an event for 30 s after a fire, and still applies its filter', () => {
    const m = withLoop({ everyMs: HOUR, on: 'agent_end', filter: 'b' });
    const firesAfter = (ms: number, agent?: string) => {
      m.pass(ms);
      if (agent) m.send('agent_ended', { agent });
      m.deliver();
      return m.loop().fires;
    };
    const fires = [
      firesAfter(0, 'c'),
      firesAfter(0, 'b'),
      firesAfter(SECOND, 'b'),
      firesAfter(28 * SECOND, 'b'),
      firesAfter(SECOND),
    ];
    expect([...fires, firesAfter(MINUTE, 'c'), firesAfter(HOUR)]).toEqual([0, 1, 1, 1, 2, 2, 3]);
  });

  test('can add a task on each fire, and two such loops do not set each other off', () => {
    const m = machine();
    for (const task of ['One', 'Two']) m.addLoop({ on: 'task_added' }, { task, maxFires: 500 });
    m.addTask();
    expect(m.state.tasks.items.map(({ title, loop }) => [title, loop])).toEqual([
      ['A task', undefined],
      ['One', 1],
      ['Two', 2],
    ]);
  });
});

describe('wakes', () => {
  function queued(...agents: string[]) {
    const m = machine();
    for (const [at, agent] of agents.entries())
      m.send('queue_wake', { wake: { agent, text: 'Same', cause: `c${at + 1}` } });
    return m;
  }

  test('go out one at a time and oldest first, and one-shot wakes stay distinct', () => {
    const m = queued('a', 'b', 'a');
    for (const agent of ['a', 'a', 'c']) m.send('agent_free', { agent });
    expect(m.effects()).toEqual(['send_wake 1']);
    m.send('wake_settled', { id: 1, status: 'delivered' });
    m.send('effect_done', { done: m.state.effects[0] });
    expect(m.effects()).toEqual([]);
    expect([m.deliver()?.id, m.deliver()?.id, m.waiting()]).toEqual([3, undefined, ['c2']]);
  });

  test('of a recurring loop keep only the newest, also when an older one comes back unsent', () => {
    const m = withLoop({ everyMs: MINUTE });
    m.pass(MINUTE);
    m.pass(MINUTE);
    expect(m.state.wakes.items).toMatchObject([{ text: expect.stringContaining('fire 1 of') }]);
    m.send('agent_free', { agent: 'a' });
    m.pass(MINUTE);
    m.send('wake_settled', { id: 1, status: 'waiting' });
    expect([m.deliver().text, m.deliver()]).toEqual([expect.stringContaining('fire 2 of'), undefined]);
  });

  test('keep their place when they could not be sent, and never come back once they are settled', () => {
    const m = queued('a', 'a');
    m.send('agent_free', { agent: 'a' });
    m.send('wake_settled', { id: 1, status: 'waiting', note: 'busy' });
    expect(m.deliver().id).toBe(1);
    m.send('wake_settled', { id: 1, status: 'waiting' });
    expect(m.waiting()).toEqual(['c2']);
  });

  test('are dropped by a stop, a removal, a request or a week of waiting', () => {
    const m = queued('a', 'b', 'c', 'd');
    m.send('agent_stopped', { agent: 'a' });
    m.send('agent_removed', { agent: 'b' });
    m.send('remove_wake', { id: 3 });
    expect(m.waiting()).toEqual(['c4']);
    expect([3, 5].map((id) => m.refusal('remove_wake', { id }))).toEqual(['wake_gone', 'unknown_wake']);
    m.pass(7 * DAY);
    expect(m.waiting()).toEqual([]);
  });

  test('are remembered only up to 50 once they are settled', () => {
    const m = queued('b', ...Array(60).fill('a'));
    while (m.deliver());
    expect([m.state.wakes.items.length, m.waiting()]).toEqual([51, ['c1']]);
  });
});

test('the coordinator follows a chain of 100 derived events, and refuses a longer one by name', () => {
  const follow = (length: number) => {
    let left = length;
    const rule = (_, event) => (left-- > 0 ? [event] : []);
    return coordinate(machine().state, { type: 'tasks_dropped' }, { at: START, leaseMs: 0 }, [rule]).events.length;
  };
  expect(follow(100)).toBe(101);
  expect(() => follow(101)).toThrow('tasks_dropped set off a chain of over 100 events');
});
