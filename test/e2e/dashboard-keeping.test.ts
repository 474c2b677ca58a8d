import { readdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTerminal } from '../support/terminal';
import { CLI, isRunning, makeWorld, read, type World, write } from '../support/world';

async function withAgent() {
  const world = makeWorld();
  const project = world.repo();
  write(world.home, { '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n' });
  world.configure({ harness: 'demo', headless: true, args: { demo: ['--pace', '0'] } });
  await world.json(['spawn', 'a', 'Plan the release', '--target', project], { cwd: project });
  await world.json(['wait', 'a']);
  return { ...world, project };
}

async function dashboard(world: World & { project?: string }, size = {}, env: string[] = []) {
  const terminal = openTerminal(world, ['env', ...env, process.execPath, CLI], { cwd: world.project, ...size });
  await terminal.sees('? help');
  const pid = Number(terminal.tmux('display', '-p', '#{pane_pid}'));
  async function write(key: string, title: string, text: string) {
    terminal.press(key);
    await terminal.sees(title);
    terminal.type(text);
    await terminal.sees(text);
  }
  async function leaveForm() {
    terminal.press('Escape');
    await terminal.sees('? help');
  }
  async function hangUp() {
    await world.exec(['tmux', '-S', terminal.env.TMUX.split(',')[0], 'kill-server']);
    await expect.poll(() => isRunning(pid)).toBe(false);
  }
  return { ...terminal, write, leaveForm, hangUp };
}

const notesRoot = ({ home }: World) => join(home, '.local/state/mission-control/notes');
const notePaths = (world: World) =>
  readdirSync(notesRoot(world), { recursive: true }).map((name) => join(notesRoot(world), String(name)));
const notes = (world: World) => notePaths(world).flatMap((path) => (path.endsWith('.json') ? (read(path) ?? []) : []));

test('a message outlasts Esc and a closed terminal, privately, and goes once it is sent', async () => {
  const world = await withAgent();
  const first = await dashboard(world);
  await first.write('i', 'Message for a', 'Mind the cache');
  await first.leaveForm();
  await first.write('i', 'Mind the cache', ' and the log');
  await first.hangUp();
  expect(notePaths(world).map((path) => (statSync(path).mode & 0o777).toString(8))).toEqual(['700', '600']);

  const second = await dashboard(world);
  second.press('i');
  await second.sees('Mind the cache and the log');
  second.press('Enter');
  await expect.poll(() => JSON.stringify(world.events('a'))).toContain('Mind the cache and the log');
  await expect.poll(() => notes(world)).toEqual([]);
});

test('two dashboards keep a prompt each', async () => {
  const world = await withAgent();
  const [one, other] = [await dashboard(world), await dashboard(world)];
  await one.write('n', 'New agent', 'Mend the cart');
  await other.write('n', 'what it should do', 'Mend the search');
  await one.hangUp();
  await other.hangUp();
  expect(
    notes(world)
      .map((text) => JSON.parse(text).note.values.prompt)
      .sort(),
  ).toEqual(['Mend the cart', 'Mend the search']);
});

test('what an editor had saved outlasts a closed terminal', async () => {
  const world = await withAgent();
  write(world.base, { 'editor.sh': 'echo "From the editor" > "$1"; echo Editing; read line' });
  const screen = await dashboard(world, {}, [`EDITOR=sh ${world.base}/editor.sh`]);
  await screen.write('i', 'Message for a', 'Short');
  screen.press('C-g');
  await screen.sees('Editing');
  await screen.hangUp();
  expect(notes(world).join()).toContain('From the editor');
});

test('a review comment is there after q, and goes once it is sent', async () => {
  const world = await withAgent();
  const first = await dashboard(world);
  first.press('d');
  await first.sees('c comment');
  await first.write('c', 'Comment on', 'Name the date');
  first.press('Enter', 'q');
  await first.ends();

  const second = await dashboard(world);
  second.press('d');
  await second.sees('✎ Name the date');
  second.press('i');
  await second.sees('1 comment for a');
  second.press('Enter');
  await expect.poll(() => JSON.stringify(world.events('a'))).toContain('Name the date');
  await expect.poll(() => notes(world)).toEqual([]);
});

test('a commit message is in the plan of the next landing', async () => {
  const world = await withAgent();
  const first = await dashboard(world);
  first.press('L');
  await first.sees('e edit message');
  first.press('e');
  await first.sees('Commit message for a');
  await first.write('C-u', 'Commit message for a', 'Plan the spring');
  first.press('Enter');
  await first.sees('e edit message');
  await first.hangUp();

  const second = await dashboard(world);
  second.press('L');
  await second.sees('Plan the spring');
});

test('a new agent does not get the draft of an old one with its name', async () => {
  const world = await withAgent();
  const screen = await dashboard(world);
  await screen.write('i', 'Message for a', 'For the old one');
  await screen.leaveForm();
  await world.json(['rm', 'a', '--force', '--yes']);
  await world.json(['spawn', 'a', 'Another task'], { cwd: world.project });
  await screen.sees('Another task');
  screen.press('i');
  await screen.sees('what to tell it');
});

test('a draft follows a workspace that was moved, and goes when its agent is purged', async () => {
  const world = await withAgent();
  const first = await dashboard(world);
  await first.write('i', 'Message for a', 'Mind the cache');
  await first.hangUp();
  world.env.PI_WORKSPACE_ROOT = join(world.base, 'elsewhere');
  renameSync(world.workspace, world.env.PI_WORKSPACE_ROOT);
  await world.run(['doctor', '--fix']);

  const second = await dashboard(world);
  second.press('i');
  await second.sees('Mind the cache');
  await second.hangUp();
  await world.json(['rm', 'a', '--force', '--yes']);
  expect(notes(world)).toHaveLength(1);
  await world.json(['rm', '--purge', '--yes']);
  expect(notes(world)).toEqual([]);
});

test('what an editor had saved before it failed is in the form', async () => {
  const world = await withAgent();
  write(world.base, { 'editor.sh': 'echo "From the editor" > "$1"; exit 1' });
  const screen = await dashboard(world, {}, [`EDITOR=sh ${world.base}/editor.sh`]);
  await screen.write('i', 'Message for a', 'Short');
  screen.press('C-g');
  await screen.sees('From the editor');
});

test('a failed action stays on its agent, also in the next dashboard, until the agent was opened', async () => {
  const world = await withAgent();
  const first = await dashboard(world);
  await first.write('B', 'broke a command', 'false');
  first.press('Enter');
  await first.sees('✗ bisect failed');
  await first.hangUp();

  const second = await dashboard(world);
  second.press('j', 'v');
  await second.sees(/AGENT.*✗ bisect failed/s);
  second.press('Enter');
  await second.sees(/Conversation.*bisect failed: /s);
  second.press('Escape');
  await second.sees('AGENT');
  await expect.poll(second.screen).not.toContain('bisect failed');
});

test('a failed spawn stays in the header until the help has shown it', async () => {
  const world = await withAgent();
  const screen = await dashboard(world);
  await screen.write('n', 'New agent', 'Mend the cart');
  screen.press('Tab', 'Tab', 'a', 'Enter');
  await screen.sees('✗');
  await screen.leaveForm();
  await screen.sees(/✗ spawn failed.*\? shows it/);
  screen.press('?');
  await screen.sees('! spawn failed');
  screen.press('q');
  await screen.sees('? help');
  expect(screen.screen()).not.toContain('spawn failed');
});

async function crowd(reply: string) {
  const world = makeWorld();
  const log = (events: object[]) => events.map((event) => `${JSON.stringify({ ts: Date.now(), ...event })}\n`).join('');
  for (let at = 10; at < 48; at++) {
    const end = { event: 'turn_end', turn: 0, ...(at === 30 && { reply }) };
    write(world.dir(`agent-${at}`), {
      'audit.jsonl': log([{ event: 'turn_start', turn: 0 }, end, { event: 'agent_end' }]),
    });
  }
  write(world.dir('agent-30'), { '.git/mission-control/.keep': '' });
  const screen = await dashboard(world, { columns: 60, rows: 45 });
  await screen.sees('✉ agent-30');
  return { ...screen, isUnread: async () => (await world.agent('agent-30')).unread };
}

const lines = (count: number) => Array.from({ length: count }, (_, at) => `- Point ${at + 1}.`).join('\n');

test('among 38 agents, a reply is on screen whole when it is marked as read, and stays there', async () => {
  const screen = await crowd(lines(8));
  screen.press('Tab');
  await expect.poll(screen.isUnread).toBe(false);
  await expect.poll(screen.screen).not.toContain('✉');
  expect(screen.screen()).toMatch(/Point 1\..*Point 8\./s);
});

test('a reply that does not fit below the agents is read only by opening it', async () => {
  const screen = await crowd(lines(60));
  screen.press('Tab');
  await screen.sees(/│.*Point 60/);
  screen.press('s');
  await screen.sees('by status');
  expect(await screen.isUnread()).toBe(true);
  screen.press('Enter');
  await expect.poll(screen.isUnread).toBe(false);
});

test.for([
  ['stop', {}],
  ['retry', { force: true }],
] as const)('the messages that %s drops become a draft', async ([action, more]) => {
  const world = await withAgent();
  await world.json(['pause', 'a']);
  for (const text of ['Mind the cache', 'And the log']) await world.json(['send', 'a', text]);
  const errand = { workspace: { root: world.workspace }, action, input: { agent: 'a', ...more }, startedAt: 0 };
  const call = { t: 'q', m: 'apply', a: [errand] };
  await world.exec([process.execPath, join(CLI, '../../dist/dispatch.js')], { input: `${JSON.stringify(call)}\n` });
  expect(notes(world)).toHaveLength(1);
  const screen = await dashboard(world);
  screen.press('i');
  await screen.sees(/Message for a.*Mind the cache.*And the log/s);
});
