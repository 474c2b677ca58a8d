import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'shell-quote';
import * as v from 'valibot';
import { expect, test, vi } from 'vitest';
import { ACTIONS_BY_NAME } from '../../src/actions/list';
import { buildProgram } from '../../src/cli/program';
import { runCommand } from '../../src/cli/run-command';
import { needs } from '../support/needs';
import { openTerminal } from '../support/terminal';
import { CLI, makeWorld, write } from '../support/world';

vi.mock('../../src/cli/run-command', () => ({ runCommand: vi.fn() }));

test('every example in the help reaches its own action with input that it accepts', async () => {
  for (const action of ACTIONS_BY_NAME.values()) {
    expect(action.examples.length, action.usage).toBeGreaterThan(0);
    for (const example of action.examples) {
      const words = parse(example);
      const end = words.findIndex((word) => typeof word !== 'string');
      const argv = ['node', 'mission-control', ...(words.slice(0, end < 0 ? undefined : end) as string[])];
      vi.spyOn(process, 'argv', 'get').mockReturnValue(argv);
      await buildProgram().parseAsync(argv);
      const [reached, input] = vi.mocked(runCommand).mock.lastCall;
      expect(reached.usage, example).toBe(action.usage);
      expect(v.safeParse(action.input, input).issues, example).toBeUndefined();
    }
  }
});

test('wrong usage ends with 2 and a refusal with 1, each with the next step and no stack', async () => {
  const world = makeWorld();
  await world.record('billing', [{ event: 'turn_end' }]);
  const [typo, flag, value, agent, unconfirmed] = await Promise.all([
    world.run(['rollbak', 'billing', '0', '--yes']),
    world.refusal(['status', '--lines']),
    world.refusal(['spawn', 'a', 'go', '--max-turns', 'ten']),
    world.refusal(['log', 'biling']),
    world.refusal(['rm', 'billing']),
  ]);
  expect(typo).toEqual({
    code: 2,
    stdout: '',
    stderr: "mission-control: unknown command 'rollbak' (Did you mean rollback?)\nSee `mission-control --help`.\n",
  });
  expect(flag).toMatchObject({ exit: 2, code: 'usage', message: expect.stringContaining('Did you mean --line?') });
  expect(value).toMatchObject({ exit: 2, message: expect.stringContaining('--max-turns') });
  expect(agent).toMatchObject({ exit: 1, hint: expect.stringContaining('Did you mean billing?') });
  expect(unconfirmed).toMatchObject({ exit: 1, code: 'needs_confirmation' });
});

test('a closed pipe is no error', async () => {
  const world = makeWorld();
  write(world.workspace, { 'agents/a/audit.jsonl': '{"event":"turn_end"}\n'.repeat(20_000) });
  const line = `{ "${process.execPath}" "${CLI}" log a --json; echo $? >&2; } | head -c 1`;
  expect(await world.exec(['sh', '-c', line])).toEqual({ code: 0, stdout: '{', stderr: '0\n' });
});

test.each([
  ['bash', ['--norc'], 'source <(mission-control completions bash)'],
  ['zsh', ['-f'], 'autoload -U compinit; compinit -u; source <(mission-control completions zsh)'],
  ['fish', ['--no-config'], 'mission-control completions fish | source'],
])('%s completes commands, agents and flags', async (shell, flags, load) => {
  needs(shell);
  const world = makeWorld();
  write(world.base, {
    'bin/mission-control': `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    'ws/agents/billing/audit.jsonl': '',
  });
  chmodSync(join(world.base, 'bin/mission-control'), 0o755);
  world.env.PATH = `${world.base}/bin:${world.env.PATH}`;
  const terminal = openTerminal(world, [shell, ...flags]);
  terminal.type(`${load}; echo load''ed\n`);
  await terminal.sees('loaded');
  terminal.type('mission-control rollb\tbil\t--files\t');
  await terminal.sees('mission-control rollback billing --files-only');
});
