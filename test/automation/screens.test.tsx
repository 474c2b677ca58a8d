import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { agent, ENTER, show, TAB } from '../views/harness';
import { exit, MINUTE, machine } from './machine';

const NOISY = 'Fix \u001b]0;title\u0007the 日本語 login';

async function board(key: string, options = {}) {
  const m = machine();
  m.at = Date.now();
  m.addTask({ title: NOISY });
  m.addTask({ title: 'Write the docs' });
  m.send('claim_task', { id: 1, by: 'a' });
  m.addGoal({ title: 'Ship it', tasks: [1, 2] });
  m.addLoop({ everyMs: 5 * MINUTE }, { prompt: 'Check the deploy' });
  m.addMonitor();
  m.addMonitor();
  m.send('monitor_exited', { id: 2, end: exit(1) });
  const app = await show([agent('a', { status: 'running' })], options);
  const refresh = () => {
    const families = ['tasks', 'goals', 'loops', 'monitors', 'wakes'].map((name) => [name, m.state[name].items]);
    app.publish({ automation: { ...Object.fromEntries(families), hasRunner: true } });
  };
  refresh();
  app.press(key);
  /** Confirms the question that is coming. */
  const confirm = async () => {
    await app.sees('Do it?');
    app.press('y');
    await app.sees('It is done.');
  };
  const asked = () => app.applied().map(({ action, input }) => `${action} ${input.id}`);
  return { ...app, m, refresh, confirm, asked };
}

test('Work shows evidence and claims, and its keys act on the row that was selected, wherever that moves', async () => {
  const app = await board('2');
  await app.sees(/Ship it.*0\/2 {2}active.*Fix the 日本語 login.*a, 29m left.*· task 2: pending: Write the docs/s);
  expect(app.raw()).not.toContain('\u0007');
  app.press('x');
  await app.confirm();
  app.press(TAB, 'p', 'j');
  app.m.send('remove_task', { id: 1, by: null });
  app.m.addTask();
  app.refresh();
  app.press(' ', 'x');
  await app.confirm();
  expect(app.asked()).toEqual(['goal archive 1', 'task reopen 1', 'task done 2', 'task rm 2']);
  app.press('N', 'Green', ENTER, '2, 3', ENTER, 'npm test', ENTER);
  await expect
    .poll(() => app.applied().at(-1).input)
    .toMatchObject({ title: 'Green', task: ['2', '3'], check: 'npm test' });
});

test('Automation shows the next fire, live output and why a wake waits, and pauses, stops and drops by key', async () => {
  const app = await board('3');
  await app.sees(/Check the deploy.*every 5m {2}0\/100 {2}in [45]m.*a {2}monitor 2.*a is running/s);
  app.press('p', 'j');
  app.publish({ outputs: { 1: Array.from({ length: 200 }, (_, at) => `step ${at}`) } });
  await app.sees(/make {2}step 199.*step 198.*step 199/s);
  app.press(ENTER);
  await app.sees('step 0');
  app.press('q', 'p');
  await app.sees('Only a loop that has not ended can be paused.');
  app.press('x');
  await app.confirm();
  app.press('G', 'x');
  await app.confirm();
  expect(app.asked()).toEqual(['loop pause 1', 'monitor stop 1', 'wake rm 1']);
});

test('a row leads to its agent, whose timeline says what woke it; read-only keys change nothing', async () => {
  const events = [{ event: 'turn_start', prompt: 'Check the deploy', cause: 'loop 1' }, { event: 'turn_end' }];
  const app = await board('3', { events, readOnly: true });
  for (const key of 'nNpxR') app.press(key);
  await app.sees('The dashboard is read-only');
  app.press('a');
  await app.sees(/Conversation.*start.*» \(loop 1\) Check the deploy/s);
  expect([app.applied(), app.planned()]).toEqual([[], []]);
});

test('both screens fit any pane, and keep the selection in view', async () => {
  const app = await board('2');
  for (let at = 0; at < 60; at++) app.m.addTask();
  app.refresh();
  for (const [columns, rows] of [
    [200, 50],
    [80, 24],
    [40, 12],
    [30, 7],
  ]) {
    await app.resize(columns, rows);
    for (const [key, last] of [
      ['2', '▸ ○ 62 A task'],
      ['3', '▸ ○ 1 a'],
    ]) {
      app.press(key, 'G');
      await app.sees(last);
      const lines = app.screen().split('\n');
      expect([lines.length, Math.max(...lines.map((line) => stringWidth(line)))]).toEqual([rows, columns]);
    }
  }
});
