// A hook of Claude Code or Codex that takes no checkpoint, against a Node that does nothing. Both run through a shell, as hooks do.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CLI, medians, report, scratch, timed } from './measure.mjs';

const ROUNDS = 41;
const SETTINGS = { claude: '.claude/settings.json', codex: '.codex/hooks.json' };

for (const [harness, settings] of Object.entries(SETTINGS)) {
  const { base, root, env, run, cli } = scratch();
  const cwd = join(base, 'project');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'a.txt'), 'one\n');
  run(['sh', '-c', 'git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm First'], {
    cwd,
  });
  // With no PATH, setup does not start a Codex of this machine to ask it for the hooks' hashes.
  cli(['setup', harness, '--here', '--yes'], { env: { ...env, PATH: base } });
  const transcript = join(base, 'transcript.jsonl');
  const line = { type: 'response_item', payload: { type: 'message', content: 'Some words of an answer. '.repeat(40) } };
  writeFileSync(transcript, `${JSON.stringify(line)}\n`.repeat(5000));

  const node = `'${process.execPath}'`;
  const commands = {
    spawned: `${node} '${join(dirname(CLI), '../dist/hook.js')}' ${harness} launched 2>/dev/null || true`,
    'started by hand': JSON.parse(readFileSync(join(base, settings), 'utf8')).hooks.PreToolUse[0].hooks[0].command,
  };
  const shell = (command, event, fields) => {
    const payload = { hook_event_name: event, session_id: 's', transcript_path: transcript, cwd, ...fields };
    const options = { cwd, env: { ...env, PI_AGENT_NAME: 'a' }, input: JSON.stringify(payload) };
    return timed(() => spawnSync('/bin/sh', ['-c', command], options));
  };
  await shell(commands['started by hand'], 'UserPromptSubmit', { prompt: 'Go.' });
  const call = (id) => ({ tool_name: 'Bash', tool_use_id: id, tool_input: { command: 'npm test' } });
  const measures = Object.entries(commands).flatMap(([how, command]) =>
    ['PreToolUse', 'PostToolUse'].map((event) => [
      `${how}, ${event}`,
      (round) => shell(command, event, call(`${how}-${round}`)),
    ]),
  );
  const { plain, ...hooks } = await medians(ROUNDS, {
    plain: () => shell(`${node} -e 0 2>/dev/null || true`),
    ...Object.fromEntries(measures),
  });
  // A hook that fails is silent, and quick.
  const recorded = readFileSync(join(root, 'agents/a/audit.jsonl'), 'utf8').match(/"event":"tool_/g)?.length;
  if (recorded !== ROUNDS * measures.length) throw new Error(`The hooks of ${harness} recorded ${recorded} events.`);
  for (const [name, ms] of Object.entries(hooks)) report(`${harness}, ${name}`, ms, plain, 2);
}
