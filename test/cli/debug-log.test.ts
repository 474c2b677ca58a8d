import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, jsonLines, makeWorld, read } from '../support/world';

test('commands, supervisors, the dashboard and its actions write one log, with no prompt or key in it', async () => {
  const world = makeWorld({ API_KEY: 'sk-private' });
  const cwd = world.repo();
  const log = join(world.base, 'debug.log');
  const variable = 'MISSION_CONTROL_LOG=debug.log';
  const terminal = openTerminal(world, ['env', variable, process.execPath, CLI]);
  const env = { ...terminal.env, MISSION_CONTROL_LOG: 'debug.log' };
  await world.json(['spawn', 'a', 'Plan the private launch', '--harness', 'demo', '--target', cwd], { env });
  await world.json(['wait', 'a']);
  await terminal.sees('idle');
  terminal.press('Enter', 'V', 'C');
  await terminal.sees('Saved');
  await world.refusal(['log', 'nobody'], { env });
  await world.refusal(['spawn', 'b', 'A private prompt', '--max-turns', 'private'], { env });

  const gitUsers = () => jsonLines(log).flatMap(({ event, program }) => (event === 'git' ? program : []));
  await expect.poll(gitUsers).toEqual(expect.arrayContaining(['mission-control.js', 'demo-agent.js', 'dispatch.js']));
  const lines = jsonLines(log);
  const call = (word: string) => lines.find(({ args }) => args?.includes(word));
  expect(call('worktree')).toMatchObject({ event: 'git', folder: cwd, status: 0, ms: expect.any(Number) });
  expect(call('new-window')).toMatchObject({ event: 'tmux', status: 0 });
  await expect.poll(() => jsonLines(log).find(({ args }) => args?.includes('--graph'))).toMatchObject({ status: 0 });
  terminal.press('q');
  await terminal.ends();
  expect(lines).toContainEqual(expect.objectContaining({ event: 'error', error: expect.stringContaining('nobody') }));
  expect(read(log)).not.toContain('private');
  expect(statSync(log).mode & 0o777).toBe(0o600);
});

test('a hook that fails stays silent and logs why, and a log that cannot be written stops nothing', async () => {
  const world = makeWorld();
  const cwd = world.repo();
  const log = join(world.base, 'debug.log');
  const input = JSON.stringify({ hook_event_name: 'UserPromptSubmit', session_id: 's', cwd, prompt: 'Go' });
  const env = { MISSION_CONTROL_LOG: log, PI_AGENT_NAME: 'a', PI_WORKSPACE_ROOT: join(cwd, 'a.txt/ws') };
  const hook = await world.exec([process.execPath, join(CLI, '../../dist/hook.js'), 'claude'], { cwd, env, input });
  expect(hook).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(jsonLines(log)).toContainEqual(expect.objectContaining({ program: 'hook.js', event: 'error' }));
  expect(await world.run(['record', 'a'], { env: { MISSION_CONTROL_LOG: world.base } })).toMatchObject({ code: 0 });
});

test('a fetch is logged without the password in its URL', async () => {
  const world = makeWorld();
  const cwd = world.repo();
  const log = join(world.base, 'debug.log');
  const remote = 'file://me:private@localhost/nowhere';
  world.git(cwd, 'remote', 'add', 'origin', remote);
  world.configure({ handoff: { remote: 'origin' } });
  await world.json(['handoff', 'init', '--yes'], { cwd });
  await world.run(['handoff', 'save', '--active', 'A private matter'], { cwd, env: { MISSION_CONTROL_LOG: log } });
  expect(jsonLines(log).find(({ args }) => args?.includes('fetch'))).toMatchObject({ status: 128 });
  expect(read(log)).not.toContain('private');
});
