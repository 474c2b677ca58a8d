import { expect, test } from 'vitest';
import { questionOnScreen } from '../../src/domain/dialog';
import { checkNewName, nameFromPrompt } from '../../src/domain/names';
import { openTerminal } from '../support/terminal';
import { makeWorld } from '../support/world';

test.each([
  ['Please add rate limiting to the login', 'add-rate-limiting'],
  ['--force ../.. a.lock', 'force-lock'],
  ['Größe der Bilder ändern', 'größe-der-bilder'],
  ['?! …', 'agent'],
  [`${'𠮷'.repeat(99)} x`, `${'𠮷'.repeat(12)}-x`],
])('the prompt %j gives the name %s', (prompt, name) => {
  expect(checkNewName(nameFromPrompt(prompt))).toBe(name);
});

test('a prompt alone spawns with the configured harness, and its reply is unread until it is shown or answered', async () => {
  const world = makeWorld({ PATH: '/usr/bin:/bin' });
  expect((await world.refusal(['spawn', 'word'])).exit).toBe(2);
  expect((await world.refusal(['spawn', 'two words', 'and more', '--harness', 'demo'])).code).toBe('bad_name');
  world.configure({ harness: 'demo' });
  await world.json(['spawn', 'Take notes', '--', '--pace', '0']);
  const twins = await Promise.all([1, 2].map(() => world.json(['spawn', 'Take notes'])));
  expect(twins.map(({ agent, harness }) => `${agent} ${harness}`).sort()).toEqual([
    'take-notes-2 demo',
    'take-notes-3 demo',
  ]);
  const unread = async () =>
    (await world.json(['wait', 'take-notes', 'take-notes-2'])).agents.map((agent) => agent.unread);
  expect(await unread()).toEqual([true, true]);
  await world.json(['show', 'take-notes']);
  await world.json(['show', 'take-notes-2'], { env: { PI_AGENT_NAME: 'take-notes' } });
  expect(await unread()).toEqual([false, true]);
  await world.json(['send', 'take-notes', 'And more']);
  expect(await unread()).toEqual([true, true]);
  expect(await world.agent('take-notes')).toMatchObject({ task: 'Take notes', project: null });
});

test('after a reboot, one command resumes those that were at work, and attach opens one that was at rest', async () => {
  const world = makeWorld();
  const before = openTerminal(world, ['sh']);
  const spawn = (name: string, pace: string) =>
    world.json(['spawn', name, 'Take notes', '--harness', 'demo', '--', '--pace', pace], { env: before.env });
  await Promise.all([spawn('busy', '600000'), spawn('resting', '0')]);
  await world.json(['wait', 'resting']);
  await expect.poll(() => world.events('busy').map(({ event }) => event)).toContain('turn_start');
  // A supervisor goes first, so that nothing records the end.
  for (const kind of ['supervised', 'launched'])
    for (const name of ['busy', 'resting'])
      process.kill(world.events(name).find(({ event }) => event === kind).pid, 'SIGKILL');
  const statuses = async () => (await world.json(['status'])).agents.map(({ status }) => status);
  await expect.poll(statuses).toEqual(['crashed', 'done']);

  const after = openTerminal(world, ['sh']);
  expect(await world.json(['resume', '--all'], { env: after.env })).toMatchObject({ agents: ['busy'] });
  const { turns } = await world.agent('resting');
  const { pane } = await world.json(['attach', 'resting', '--reopen'], { env: after.env });
  await expect.poll(statuses).toEqual(['running', 'idle']);
  expect([pane, (await world.agent('resting')).turns]).toEqual([after.paneOf('resting'), turns]);
  expect(await world.json(['resume', '--all'])).toMatchObject({ agents: [] });
  await world.json(['stop', '--all']);
});

test("what stands above an empty input box is what a stalled pane says, and not the box's footer", () => {
  const rule = '─'.repeat(40);
  expect(questionOnScreen(['Use /login first.', rule, '', rule, '~/shop', '0.0%/0', 'a · start'])).toBe(
    'Use /login first.',
  );
});
