import { chmodSync, existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { sharedOut } from '../support/rounds';
import { CLI, isRunning, read, write } from '../support/world';
import { HELD, makeFleet, step } from './conformance';
import { TMUXES, UNATTENDED } from './programs';

type Fleet = Awaited<ReturnType<typeof makeFleet>>;

const TEXTS = [
  'Two\nlines',
  'Quotes " \' ` $HOME #{pane_id} \\n; ünï 日本語 🫩',
  Array.from({ length: 45 }, (_, line) => `  line ${line}`)
    .join('\n')
    .trim(),
];
/** With this, Codex runs as one process, and so has no channel. */
const ALONE = ['--no-daemon', ...UNATTENDED.codex];

const linkOf = (fleet: Fleet) => join(fleet.dir('a'), '.git/mission-control/codex.sock');

async function arrives(fleet: Fleet, name: string, text: string) {
  await fleet.json('send', name, text);
  await expect.poll(() => fleet.lastRequest().prompts).toContain(text);
  await fleet.becomes(name, 'idle');
  expect(fleet.lastRequest().prompts.filter((prompt) => prompt.includes(text))).toHaveLength(1);
}

async function spawnResting(fleet: Fleet, args?: string[]) {
  await fleet.spawn('a', script('Go.', step('one')), [], args);
  expect(await fleet.settle('a')).toMatchObject({ status: 'idle', turns: 2 });
  return fleet.terminal.paneOf('a');
}

/** A draft holds a message back, also with the cursor at its start, where it looks like the harness's own hint. */
async function sparesDraft(fleet: Fleet, pane: string) {
  const { tmux, sees } = fleet.terminal;
  const cursor = () => tmux('display', '-p', '-t', pane, '#{cursor_x}').trim();
  tmux('send-keys', '-t', pane, '-l', 'my draft');
  await sees('my draft', pane);
  tmux('send-keys', '-t', pane, 'Home');
  await expect.poll(cursor).toBe('2');
  await fleet.json('send', 'a', 'After the draft.');
  await fleet.staysAs('a', { queued: 1 });
  tmux('send-keys', '-t', pane, 'End', 'C-u');
  await expect.poll(() => fleet.lastRequest().prompts).toContain('After the draft.');
}

describe.each(Object.keys(TMUXES))('in the %s tmux', (version) => {
  const test = sharedOut(Object.keys(TMUXES).indexOf(version), 3);
  const ways = [
    ['pi', 'through our extension', undefined],
    ['opencode', 'through our plugin', undefined],
    ['claude', 'through our mod', undefined],
    ['codex', 'through its app-server', undefined],
    ['codex', 'typed', ALONE],
  ] as const;
  for (const [harness, way, args] of ways)
    test(`${harness} is idle after Esc, keeps a draft, and gets messages unchanged, ${way}`, async () => {
      const fleet = await makeFleet(harness, 'pane', { tmux: TMUXES[version] });
      // Codex shades its box when it learns the colours. This tmux tells it those of a style, and not of the terminal.
      if (version === 'system') fleet.terminal.tmux('set', '-g', 'window-style', 'bg=colour236,fg=colour250');
      const { tmux, sees, paneOf } = fleet.terminal;
      await fleet.spawn('a', script('Go.', HELD), [], args);
      await fleet.isHeld('a');
      const pane = paneOf('a');
      expect(await fleet.json('attach', 'a')).toMatchObject({ pane });
      expect(existsSync(linkOf(fleet))).toBe(harness === 'codex' && !args);

      // Esc ends the turn.
      tmux('send-keys', '-t', pane, 'Escape');
      if (harness === 'opencode') {
        await sees('again to interrupt', pane);
        tmux('send-keys', '-t', pane, 'Escape');
      }
      await fleet.becomes('a', 'idle');
      fleet.release('a');

      // A typed message waits for the draft to go. One that takes a channel passes it by.
      tmux('send-keys', '-t', pane, '-l', 'my draft');
      await sees('my draft', pane);
      await fleet.json('send', 'a', script('Sent.', step('one')));
      if (way === 'typed') {
        await fleet.staysAs('a', { queued: 1 });
        tmux('send-keys', '-t', pane, 'C-u');
      }
      await expect.poll(() => fleet.has('a', 'one.txt')).toBe(true);
      expect(await fleet.settle('a')).toMatchObject({ status: 'idle' });

      for (const text of TEXTS) await arrives(fleet, 'a', text);
      expect(fleet.lastRequest().raw).not.toContain('my draft');
      if (way !== 'typed') await sees('my draft', pane);
    });

  test('attach closes the popup that it was run from', async () => {
    const fleet = await makeFleet('pi', 'pane', { tmux: TMUXES[version] });
    const { terminal, client } = fleet;
    const pane = await spawnResting(fleet);
    terminal.tmux('bind', 'm', 'display-popup', '-E', '-w', '90%', '-h', '85%', `${process.execPath} ${CLI}`);
    client.type('\u0002m');
    await expect.poll(client.drawn).toContain('All done.');
    client.type('a');
    await expect.poll(() => terminal.tmux('list-clients', '-F', '#{pane_id}').trim()).toBe(pane);
    // The popup closes a moment later, and takes the keys until then.
    const typed = () => {
      client.type('%');
      return terminal.screen(pane);
    };
    await expect.poll(typed, { interval: 200 }).toMatch(/^%/m);
  });
});

test.each([
  ['a light theme', 'light', {}],
  ['no colour', 'dark', { NO_COLOR: '1' }],
])("with %s, Claude Code's hint is not taken for a draft, nor a draft for a hint", async (_, theme, variables) => {
  const fleet = await makeFleet('claude', 'pane');
  fleet.withoutMods();
  Object.assign(fleet.env, variables, { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: '1' });
  write(fleet.home, { '.claude/settings.json': JSON.stringify({ theme }) });
  const pane = await spawnResting(fleet);
  await fleet.json('rollback', 'a', 'start', '--yes');
  await fleet.terminal.sees(/❯\sTry "/, pane);
  await fleet.json('send', 'a', 'Past the hint.');
  await expect.poll(() => fleet.lastRequest().raw).toContain('Past the hint.');
  await fleet.settle('a');
  await sparesDraft(fleet, pane);
});

describe("Codex's app-server", () => {
  test("is on a socket of the user's alone, serves a resumed conversation, and ends when the user quits", async () => {
    const fleet = await makeFleet('codex', 'pane');
    const pane = await spawnResting(fleet, []);
    await fleet.json('rollback', 'a', '0', '--yes');
    await arrives(fleet, 'a', '/status\tas text');
    const socket = realpathSync(linkOf(fleet));
    expect([socket, dirname(socket)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
    const { pid } = await fleet.agent('a');
    await fleet.enter(pane, '/quit');
    await fleet.becomes('a', 'done');
    await expect.poll(() => [isRunning(pid), existsSync(socket)]).toEqual([false, false]);
  });

  test('does not work on unseen when the pane is closed in the middle of a turn', async () => {
    const fleet = await makeFleet('codex', 'pane');
    await fleet.spawn('a', script('Go.', HELD));
    await fleet.isHeld('a');
    const { pid } = await fleet.agent('a');
    fleet.terminal.tmux('kill-pane', '-t', fleet.terminal.paneOf('a'));
    await expect.poll(() => isRunning(pid)).toBe(false);
    await expect.poll(async () => (await fleet.agent('a')).status).not.toBe('running');
  });

  test.each(['--listen', '--remote'])('is done without by a version that lacks %s', async (flag) => {
    const fleet = await makeFleet('codex', 'pane');
    const program = join(fleet.base, 'bin/codex');
    const refusal = `case " $* " in *' ${flag} '*) echo 'error: unexpected argument' >&2; exit 2;; esac\nexec`;
    write('/', { [program]: read(program).replace('exec', () => refusal) });
    chmodSync(program, 0o755);
    const pane = await spawnResting(fleet);
    expect(existsSync(linkOf(fleet))).toBe(false);
    await arrives(fleet, 'a', TEXTS[0]);
    if (flag === '--listen') await sparesDraft(fleet, pane);
  });

  test('is not a way around the sandbox that the user chose, after a rollback and /clear', async () => {
    const fleet = await makeFleet('codex', 'pane');
    const pane = await spawnResting(fleet, ['-s', 'read-only', '-a', 'never']);
    await fleet.json('rollback', 'a', '0', '--yes');
    await arrives(fleet, 'a', 'Resumed.');
    await fleet.enter(pane, '/clear');
    await expect.poll(() => fleet.terminal.screen(pane)).not.toContain('All done.');
    await arrives(fleet, 'a', script('Cleared.', step('two')));
    expect([fleet.has('a', 'one.txt'), fleet.has('a', 'two.txt')]).toEqual([false, false]);
  });
});
