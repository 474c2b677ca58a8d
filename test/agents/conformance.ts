import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed } from 'vitest';
import { openTerminal } from '../support/terminal';
import { read, write } from '../support/world';
import { makeAgentWorld, UNATTENDED } from './programs';

export const HARNESSES = ['pi', 'claude', 'codex', 'opencode'];
/** pi has two lines in use. */
export const PROGRAMS = [...HARNESSES, 'pi old'];
export const MODES = ['headless', 'pane'];

/** A command whose output shows in the model's later requests, while its own text, which the prompt holds, does not. */
export const step = (name: string) => `echo ${name} > ${name}.txt; printf 'did-%s' ${name}`;

/** A step that runs until the test calls `release`. */
export const HELD = `touch held; until [ -e released ]; do sleep 0.1; done; printf 'did-%s' held`;

/** With these arguments, a harness asks before it runs its `askingStep`, which is HELD. */
export const ASKING = { claude: ['--permission-mode', 'manual'], codex: ['-a', 'on-request'], opencode: [] };
const ESCALATED = { login: false, sandbox_permissions: 'require_escalated', justification: 'May I?' };
export const askingStep = (harness: string, cmd = HELD) =>
  harness === 'codex' ? { tool: 'exec_command', input: { cmd, ...ESCALATED } } : cmd;

/** In the dialog with which a harness asks. */
export const DIALOG = /Yes|Allow once/;

/** On its screen once a compaction is done. */
export const COMPACTED = /compacted|The work so far/i;

/** pi has no permissions of its own: an extension asks. */
const PI_GUARD = `export default (pi) => pi.on('tool_call', async ({ input }, { ui }) =>
  input.command?.includes('held') && !(await ui.confirm('Allow touch held?', '')) ? { block: true } : undefined);`;

/** An image of one pixel, in base64. */
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** The call with which each harness looks at an image. */
export const VIEWING = {
  pi: (path: string) => ({ tool: 'read', input: { path } }),
  claude: (path: string) => ({ tool: 'Read', input: { file_path: path } }),
  codex: (path: string) => ({ tool: 'view_image', input: { path } }),
  opencode: (path: string) => ({ tool: 'read', input: { filePath: path } }),
};

/** A project, and what a user does with agents of one harness in it. */
export async function makeFleet(
  program: string,
  mode: string,
  { tmux = undefined, comparesTokens = true, provider = undefined } = {},
) {
  const [harness, line] = program.split(' ');
  const world = await makeAgentWorld({ pi: line, comparesTokens, provider });
  const project = world.repo();
  if (tmux) symlinkSync(tmux, join(world.base, 'bin/tmux'));
  const terminal = mode === 'pane' ? openTerminal(world, ['sh'], { cwd: project }) : undefined;
  const client = await terminal?.attach();
  const env = terminal?.env;
  const json = (...args: string[]) => world.json(args, { env });
  let evidence = '';
  // While its panes are still there.
  world.onCleanup(async () => {
    const panes = terminal?.tmux('list-panes', '-a', '-F', '#{pane_id}').trim().split('\n') ?? [];
    const logs = await world.exec(['sh', '-c', 'tail -n 30 ws/agents/*/audit.jsonl ws/agents/*/.git/*/output.log']);
    evidence = [logs.stdout.replace(/^(.{300}).+/gm, '$1'), ...panes.map((pane) => terminal.screen(pane))].join('\n');
    await world.stopAgents();
  });
  onTestFailed(() => console.log(evidence.replace(/\n+/g, '\n')));
  const tree = (name: string) => join(world.workspace, 'worktrees', name);
  const lastRequest = () => world.model.requests.at(-1);
  /** Gives a way to poll an agent. `status` is a process, so it runs only if the log has grown, or after two seconds. */
  function watch(name: string) {
    let last = { length: -1, at: 0, agent: undefined };
    return async () => {
      const length = read(world.dir(name), 'audit.jsonl')?.length;
      if (length !== last.length || Date.now() > last.at + 2000)
        last = { length, agent: await world.agent(name), at: Date.now() };
      return last.agent;
    };
  }

  return {
    ...world,
    project,
    terminal,
    client,
    json,
    tree,
    harness,
    /** What a user types to run one prompt by hand. */
    once: (prompt: string) => [
      harness,
      { codex: 'exec', opencode: 'run' }[harness] ?? '-p',
      prompt,
      ...UNATTENDED[harness],
    ],
    /** The status of an agent that has finished with its prompt. */
    rested: terminal ? 'idle' : 'done',
    spawn: (name: string, prompt: string, flags: string[] = [], args: string[] = UNATTENDED[harness]) =>
      json('spawn', name, prompt, '--harness', harness, '--target', project, ...flags, '--', ...args),
    /** The arguments with which it asks before its `askingStep`. */
    askingArgs() {
      write(world.base, { 'guard.js': PI_GUARD });
      world.env.OPENCODE_PERMISSION = JSON.stringify({ bash: { 'touch held*': 'ask' } });
      return ASKING[harness] ?? ['-e', join(world.base, 'guard.js')];
    },
    settle: async (name: string) => (await json('wait', name, '--timeout', '240')).agents[0],
    watch,
    becomes: (name: string, status: string) => expect.poll(watch(name)).toMatchObject({ status }),
    /** Watches for longer than a supervisor takes to type a message or to correct a status. */
    async staysAs(name: string, fields: object) {
      const [end, seen, agent] = [Date.now() + 3000, [], watch(name)];
      const look = async () => {
        seen.push(await agent());
        return Date.now();
      };
      await expect.poll(look).toBeGreaterThan(end);
      seen.push(await world.agent(name));
      expect(seen).toMatchObject(seen.map(() => fields));
    },
    /** Makes Claude Code one whose administrator has turned mods off. */
    withoutMods() {
      const strip = `case $1 in --plugin-dir) sed -i 's/"modules":[^]]*],//' "$2/hooks/hooks.json";; esac\nexec`;
      write(world.base, { 'bin/claude': read(world.base, 'bin/claude').replace('exec', () => strip) });
    },
    /** Makes the project one that no harness has seen before. */
    distrust() {
      for (const file of ['.claude/.claude.json', '.codex/config.toml'])
        write(world.home, { [file]: read(world.home, file).replaceAll(world.base, '/elsewhere') });
    },
    turns: async (name: string) => (await json('log', name)).turns,
    has: (name: string, file: string) => existsSync(join(tree(name), file)),
    isHeld: (name: string) => expect.poll(() => existsSync(join(tree(name), 'held'))).toBe(true),
    release: (name: string) => write(tree(name), { released: '' }),
    lastRequest,
    /** The steps whose results the model was last shown. */
    shown: () => [...new Set(lastRequest().raw.match(/(?<=did-)[a-z]+/g))],
    /** Types at an agent's own terminal, as its user would. */
    async enter(pane: string, text: string) {
      terminal.tmux('send-keys', '-t', pane, '-l', '--', text);
      await terminal.sees(text.slice(0, 20), pane);
      // Codex takes an Enter straight after fast typing for a part of a paste.
      terminal.tmux('send-keys', '-t', pane, 'End', 'Enter');
    },
    /** Starts the harness in a window of its own, as its user would. */
    byHand: (...args: string[]) =>
      terminal
        .tmux(
          'new-window',
          '-e',
          `PI_TARGET_REPOS=${project}`,
          '-d',
          '-P',
          '-F',
          '#{pane_id}',
          '-c',
          project,
          harness,
          ...args,
        )
        .trim(),
  };
}
