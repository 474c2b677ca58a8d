import { expect, test } from 'vitest';
import { machine } from '../automation/machine';
import { agent, ENTER, ESC, show } from '../views/harness';

const stage = {
  stage: 'review',
  attempt: 3,
  harness: 'codex',
  agent: null,
  cost: null,
  ms: 0,
  failure: 'Lint failed.',
};
const blank = { dropped: [], criteria: [], stages: [], verdict: null, setAside: null };
const STORIES = [
  {
    ...blank,
    id: 'A',
    title: 'Lend\u0007',
    status: 'skipped',
    attempts: 3,
    harness: 'codex',
    cost: 1.5,
    stages: [stage],
  },
  { ...blank, id: 'B', title: 'Return', status: 'running', stage: 'judge', attempts: 2, harness: 'claude', cost: 0.25 },
].map((story) => ({ ...story, agent: `g1-${story.id}` }));

test("Work shows each story under its goal, Enter opens its stage's agent, and Esc comes back", async () => {
  const m = machine();
  m.addGoal({ title: 'Library', run: true });
  const app = await show([agent('g1-B', { isManaged: true, status: 'running' })]);
  const automation = { tasks: [], loops: [], monitors: [], wakes: [], goals: m.state.goals.items, hasRunner: true };
  app.publish({ automation, stories: { 1: STORIES } });
  app.press('2', 'j');
  await app.sees(/Library.*▲ A Lend +\$1\.50 +codex +try 3 +SKIPPED.*● B Return +\$0\.25 +claude +try 2 +judge/s);
  await app.sees(/it needs a person.*✗ try 3: review.*Lint failed/s);
  expect(app.raw()).not.toContain('\u0007');
  app.press('j', ENTER);
  await app.sees(/g1-B.*Conversation/s);
  app.press(ESC);
  await app.sees(/Goals.*Story B/s);
});

test("hundreds of ended stages leave the grid to the user's own agents, and the filter finds any of them", async () => {
  const ended = { status: 'done', alive: false };
  const stages = Array.from({ length: 300 }, (_, at) =>
    agent(`g1-S${at}x`, { ...ended, isManaged: true, lastActivity: at }),
  );
  const app = await show([...stages, agent('mine', ended)]);
  await app.sees(/mine.*g1-S299x/s);
  expect(app.raw()).not.toContain('g1-S0x');
  app.press('/', 'S17x');
  await app.sees('g1-S17x');
});

test('a run that nothing drives says so, and keys resume, cancel and land it', async () => {
  const m = machine();
  m.addGoal({ title: 'Library', run: true });
  const app = await show([]);
  const goals = m.state.goals.items.map((goal) => ({ ...goal, status: 'active' }));
  const stories = [{ ...STORIES[0], status: 'passed' }, STORIES[1]];
  app.publish({
    automation: { tasks: [], loops: [], monitors: [], wakes: [], goals, hasRunner: false },
    stories: { 1: stories },
  });
  app.press('2');
  await app.sees(/Nothing drives it.*B Return.*pending/s);
  const { plan, apply } = app.dispatch;
  const asked = () => [...plan.mock.calls, ...apply.mock.calls].map(([{ action }]) => action);
  app.press('r');
  await expect.poll(asked).toContain('goal resume');
  app.press('j', 'c');
  await expect.poll(asked).toContain('goal cancel');
  app.press(ESC, 'L');
  await expect.poll(asked).toContain('goal merge');
});
