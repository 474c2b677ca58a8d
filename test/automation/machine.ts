import { coordinate } from '../../src/features/automation/coordinator';
import type { Event } from '../../src/features/automation/events';
import { emptyState, type State } from '../../src/features/automation/state';

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
export const START = Date.UTC(2030, 0, 1);
export const SHARED = { scope: 'project', agent: null, by: null } as const;
export const own = (agent: string, scope = 'session') => ({ scope, agent, by: agent });
export const exit = (exitCode: number | null, timedOut = false) => ({
  exitCode,
  timedOut,
  outcome: timedOut ? 'timed out' : `exited with status ${exitCode}`,
  tail: 'last words',
});

/** A reducer that changed its input would throw. */
function frozen<T>(value: T): T {
  if (value && typeof value === 'object' && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** The coordinator with a clock of its own, and no disk or process. */
export function machine(backlog?: { threshold: number; agent?: string }) {
  const m = {
    state: emptyState('epoch') as State,
    at: START,
    send(type: Event['type'], fields: object = {}) {
      const result = coordinate(m.state, { type, ...fields } as Event, { at: m.at, leaseMs: 30 * MINUTE, backlog });
      m.state = frozen(result.state);
      return result.events;
    },
    /** The code with which the event is refused. */
    refusal(type: Event['type'], fields: object = {}) {
      try {
        m.send(type, fields);
        return 'accepted';
      } catch (error) {
        return error.code;
      }
    },
    /** Time goes by, and the runner makes one pass. */
    pass(ms: number) {
      m.at += ms;
      return [...m.send('time_passed'), ...m.send('timers_due')];
    },
    addTask: (more = {}) => m.send('add_task', { task: { ...SHARED, title: 'A task', ...more } }),
    addLoop: (trigger: object, more = {}) =>
      m.send('add_loop', { loop: { ...own('a'), prompt: 'Go', trigger, ...more } }),
    addMonitor: (more = {}) =>
      m.send('add_monitor', {
        monitor: { ...own('a'), command: ['make'], cwd: '/', onDone: 'Look', timeout: 300, tag: TAG, ...more },
      }),
    addGoal: (more: object) => m.send('add_goal', { goal: { ...SHARED, title: 'A goal', cwd: '/', ...more } }),
    /** The agent is free and takes its next wake, which is given back. */
    deliver(agent = 'a') {
      m.send('agent_free', { agent });
      const wake = m.state.wakes.items.find((one) => one.agent === agent && one.status === 'sending');
      if (wake) m.send('wake_settled', { id: wake.id, status: 'delivered' });
      return wake;
    },
    task: (id = 1) => m.state.tasks.items.find((item) => item.id === id),
    loop: (id = 1) => m.state.loops.items.find((item) => item.id === id),
    wake: (id = 1) => m.state.wakes.items.find((item) => item.id === id),
    monitor: (id = 1) => m.state.monitors.items.find((item) => item.id === id),
    goal: (id = 1) => m.state.goals.items.find((item) => item.id === id),
    ids: (family: 'tasks' | 'loops' | 'monitors' | 'goals') => m.state[family].items.map(({ id }) => id),
    waiting: () => m.state.wakes.items.filter(({ status }) => status === 'waiting').map(({ cause }) => cause),
    effects: () => m.state.effects.map(({ effect, id }) => `${effect} ${id}`),
  };
  return m;
}

const TAG = '00000000-0000-4000-8000-000000000000';
