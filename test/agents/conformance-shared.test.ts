import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Step, script } from '../support/model';
import { halfOf } from '../support/rounds';
import { read, write } from '../support/world';
import { HARNESSES, makeFleet } from './conformance';
import { UNATTENDED } from './programs';

const patch = (...lines: string[]) => `apply_patch <<'EOF'\n*** Begin Patch\n${lines.join('\n')}\n*** End Patch\nEOF`;

/** The calls with which each harness makes `new.txt` and edits `old.txt` in a folder. */
const EDITS = {
  pi: () => [
    { tool: 'write', input: { path: 'new.txt', content: 'new\n' } },
    { tool: 'edit', input: { path: 'old.txt', edits: [{ oldText: 'old', newText: 'edited' }] } },
  ],
  claude: (folder: string) => [
    { tool: 'Write', input: { file_path: join(folder, 'new.txt'), content: 'new\n' } },
    { tool: 'Read', input: { file_path: join(folder, 'old.txt') } },
    { tool: 'Edit', input: { file_path: join(folder, 'old.txt'), old_string: 'old', new_string: 'edited' } },
  ],
  codex: () => [patch('*** Add File: new.txt', '+new'), patch('*** Update File: old.txt', '@@', '-old', '+edited')],
  opencode: (folder: string) => [
    { tool: 'write', input: { filePath: 'new.txt', content: 'new\n' } },
    { tool: 'read', input: { filePath: join(folder, 'old.txt') } },
    { tool: 'edit', input: { filePath: join(folder, 'old.txt'), oldString: 'old', newString: 'edited' } },
  ],
};

const DELEGATES = {
  claude: (prompt: string) => [{ tool: 'Agent', input: { description: 'Help', prompt, run_in_background: false } }],
  codex: (message: string) => [{ tool: 'spawn_agent', input: { task_name: 'help', message } }, 'sleep 4'],
};

/** Runs the steps in a shared folder, while the user adds to `mine.txt` at each request to the model, and rolls them back. */
async function rollBack(harness: string, sub: string, steps: (folder: string) => (Step | string)[]) {
  const fleet = await makeFleet(harness, 'headless', { comparesTokens: false });
  const folder = join(fleet.project, sub);
  write(folder, { 'old.txt': 'old\n', 'mine.txt': '', '.gitignore': '.env\n', '.env': 'KEY=1\n' });
  const { requests } = fleet.model;
  requests.push = (request) => {
    appendFileSync(join(folder, 'mine.txt'), 'mine\n');
    return Array.prototype.push.call(requests, request);
  };
  const prompt = script('Go.', ...steps(folder));
  await fleet.json(
    'spawn',
    'a',
    prompt,
    '--harness',
    harness,
    '--shared',
    '--target',
    folder,
    '--',
    ...UNATTENDED[harness],
  );
  await fleet.settle('a');
  const files = () =>
    Object.fromEntries(
      ['old.txt', 'new.txt', '.env', 'mine.txt'].map((file) => [
        file,
        existsSync(join(folder, file)) && read(folder, file),
      ]),
    );
  const done = files();
  expect(done).toMatchObject({ 'old.txt': 'edited\n', 'new.txt': 'new\n' });
  // An edit just before a shell call may be unclear. A file of the agent's that is kept fails the test all the same.
  await fleet.json('rollback', 'a', 'start', '--yes', '--keep-conflicts');
  expect(files()).toEqual({ 'old.txt': 'old\n', 'new.txt': false, '.env': 'KEY=1\n', 'mine.txt': done['mine.txt'] });
}

test.each(halfOf(HARNESSES))(
  "a rollback takes what %s's file tools did in a subfolder, and leaves the user's edits",
  (harness) => rollBack(harness, 'sub', (folder) => [...EDITS[harness](folder), 'rm .env']),
);

test.each(Object.keys(DELEGATES))('it takes what a subagent of %s did', (harness) =>
  rollBack(harness, '', (folder) => DELEGATES[harness](script('Help.', ...EDITS[harness](folder), 'rm .env'))),
);

test('it follows the workdir of a command of Codex', () =>
  rollBack('codex', '', (folder) => [
    'mkdir x',
    {
      tool: 'exec_command',
      input: {
        cmd: 'echo new > ../new.txt; sed -i s/old/edited/ ../old.txt',
        workdir: join(folder, 'x'),
        login: false,
      },
    },
  ]));

test('it follows a cd of Claude Code into its next command', () =>
  rollBack('claude', '', () => [
    { calls: ['mkdir x; cd x', 'echo new > ../new.txt'] },
    'sed -i s/old/edited/ ../old.txt',
  ]));
