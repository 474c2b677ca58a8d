import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Refusal } from '../../src/domain/refusal';
import { type State, StateSchema } from '../../src/features/automation/state';
import { DAY, exit, HOUR, MINUTE, machine, own, SECOND } from './machine';

type Machine = ReturnType<typeof machine>;

const choice = fc.record({
  move: fc.noBias(fc.nat(9999)),
  id: fc.integer({ min: 1, max: 3 }),
  agent: fc.constantFrom('a', 'b'),
  scope: fc.constantFrom('project', 'project', 'session', 'memory'),
  ms: fc.constantFrom(SECOND, 31 * SECOND, 5 * MINUTE, 31 * MINUTE, 2 * HOUR, 4 * DAY),
  on: fc.constantFrom('agent_end', 'task_added', 'task_changed', 'monitor_end'),
  flag: fc.boolean(),
});

const plain = (types: string) => types.split(' ').map((type) => (m, c) => m.send(type, { ...c, by: c.agent }));
const MOVES = [
  ...Array(3).fill((m, c) => m.addTask(own(c.agent, c.scope))),
  ...Array(4).fill((m, c) => m.pass(c.ms)),
  (m, c) => m.addLoop({ everyMs: c.ms, on: c.flag ? c.on : undefined }, { ...own(c.agent, c.scope), maxFires: c.id }),
  (m, c) => m.addLoop({ on: c.on }, { ...own(c.agent, c.scope), maxFires: c.id, task: c.flag ? 'Made' : undefined }),
  (m, c) => m.addMonitor(own(c.agent, c.scope)),
  (m, c) => m.addGoal({ tasks: [c.id], monitors: c.flag ? [1] : [] }),
  (m, c) => m.addGoal({ minDone: c.id, loops: c.flag ? [1] : [] }),
  (m, c) => m.send('monitor_exited', { id: c.id, end: exit(Number(c.flag)) }),
  (m, c) => m.send('wake_settled', { id: c.id, status: c.flag ? 'waiting' : 'delivered' }),
  ...plain('claim_task claim_task complete_task complete_task reopen_task remove_task prune_tasks'),
  ...plain('pause_loop resume_loop remove_loop stop_monitor archive_goal agent_free agent_free'),
  ...plain('agent_active agent_ended agent_committed agent_stopped agent_exited'),
];

const FINAL = {
  tasks: [],
  loops: ['completed', 'expired'],
  wakes: ['delivered', 'dropped'],
  monitors: ['completed', 'error', 'stopped'],
  goals: ['satisfied', 'failed', 'archived'],
};

const isUnique = (values: unknown[]) => new Set(values).size === values.length;

function checkFamilies(before: State, after: State) {
  for (const [family, final] of Object.entries(FINAL)) {
    assert(after[family].nextId >= before[family].nextId && isUnique(after[family].items.map(({ id }) => id)));
    for (const { id, status } of after[family].items) {
      const old = before[family].items.find((item) => item.id === id);
      assert(id < after[family].nextId && (old || id >= before[family].nextId), `an id of ${family} is reused`);
      if (final.includes(old?.status))
        assert([old.status, 'archived'].includes(status), `${family} left a final status`);
    }
  }
}

function checkRules(before: State, m: Machine, events) {
  const { tasks, loops, wakes, goals } = m.state;
  for (const old of before.tasks.items) {
    const task = m.task(old.id);
    if (task?.status === 'in_progress' && old.leaseUntil > m.at) assert.equal(task.claimedBy, old.claimedBy);
    if (task && old.completedAt) assert(task.completedAt >= old.completedAt);
  }
  for (const { fires, maxFires, lastFiredAt, expiresAt, backlog } of loops.items) {
    assert(fires <= maxFires && lastFiredAt < expiresAt);
    const isOwed = (task) =>
      task.status !== 'completed' && (task.scope === 'project' ? null : task.agent) === backlog.owner;
    assert(!backlog || tasks.items.some(isOwed), 'a worker outlives its backlog');
  }
  assert(isUnique(loops.items.flatMap(({ backlog }) => (backlog ? [backlog.owner] : []))), 'two workers');
  const waiting = wakes.items.filter(({ status }) => status === 'waiting');
  const sending = wakes.items.filter(({ status }) => status === 'sending');
  assert(isUnique(waiting.map(({ cause }) => cause)) && isUnique(sending.map(({ agent }) => agent)));
  for (const { id, agent } of sending) assert(!waiting.some((wake) => wake.agent === agent && wake.id < id));
  for (const { loop } of waiting) assert.notEqual(loop && m.loop(loop)?.status, 'paused');
  for (const event of events) {
    if (event.type === 'agent_stopped') assert(![...waiting, ...sending].some(({ agent }) => agent === event.agent));
    if (event.type !== 'drop_tasks') continue;
    const live = before.goals.items.filter(({ status }) => !FINAL.goals.includes(status));
    assert(!live.some((goal) => goal.tasks.some((id) => event.ids.includes(id))), "a live goal's task was pruned");
  }
  for (const monitor of m.state.monitors.items) {
    const count = wakes.items.filter((wake) => wake.monitor === monitor.id).length;
    assert.equal(count, Number(monitor.status === 'completed' || monitor.status === 'error'));
  }
  for (const { status, evidence } of goals.items.filter((goal) => !['failed', 'archived'].includes(goal.status)))
    assert.equal(
      evidence.every(({ holds }) => holds),
      status === 'satisfied',
    );
}

test('the rules hold over random orders of events', () => {
  const reached = new Set<string>();
  const holds = (choices) => {
    const m = machine({ threshold: 3, agent: 'a' });
    for (const chosen of choices) {
      const before = m.state;
      let events = [];
      try {
        events = MOVES[chosen.move % MOVES.length](m, chosen);
      } catch (error) {
        if (!(error instanceof Refusal) || error.code === 'too_deep') throw error;
      }
      checkFamilies(before, m.state);
      checkRules(before, m, events);
      for (const family in FINAL) for (const { status } of m.state[family].items) reached.add(`${family} ${status}`);
    }
    assert(v.is(StateSchema, JSON.parse(JSON.stringify(m.state))), 'what is saved cannot be read back');
  };
  fc.assert(fc.property(fc.array(choice, { minLength: 1, maxLength: 120, size: 'max' }), holds), {
    seed: 6,
    numRuns: 120,
  });
  // Every status of every family was met.
  expect(reached.size).toBe(3 + 4 + 4 + 4 + 6);
});
