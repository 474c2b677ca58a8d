import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { needs } from '../support/needs';
import { CLI, listing, makeWorld, read, write } from '../support/world';

const HOOK = join(dirname(CLI), '../dist/hook.js');
const SILENT = { code: 0, stdout: '', stderr: '' };
const CALL = { tool_name: 'Bash', tool_use_id: 'call', tool_input: { command: 'ls' } };

/** Plays a harness that was started by hand: a process that fires these hooks, with a transcript of no known format. */
function makeHarness(harness: string) {
  const world = makeWorld({ PI_AGENT_NAME: 'a' });
  const cwd = world.repo();
  world.env.PI_TARGET_REPOS = cwd;
  write(world.base, {
    'transcript.jsonl': '{"kind":"new"}\n',
    'harness.cjs': `for (const step of JSON.parse(process.argv[2])) {
      const argv = typeof step === 'string' ? ['sh', ['-c', step]] : [process.execPath, ${JSON.stringify([HOOK, harness])}];
      require('node:child_process').execFileSync(...argv, { input: step.cwd && JSON.stringify(step), stdio: ['pipe', 1, 2] });
    }`,
  });
  const common = { session_id: 's', transcript_path: join(world.base, 'transcript.jsonl'), cwd };
  const play = (steps: (string | object)[], wrapper: string[] = []) => {
    const all = steps.map((step) => (typeof step === 'string' ? step : { ...common, ...step }));
    return world.exec([...wrapper, process.execPath, join(world.base, 'harness.cjs'), JSON.stringify(all)], { cwd });
  };
  return { ...world, cwd, play };
}

const prompt = (command: string) => [
  { hook_event_name: 'UserPromptSubmit', prompt: 'Go.' },
  { hook_event_name: 'PreToolUse', ...CALL, tool_input: { command } },
  `${command}; echo '{"kind":"reply"}' >> ../transcript.jsonl`,
  { hook_event_name: 'Stop' },
];

describe.each(['claude', 'codex'])("%s's hook", (harness) => {
  test('says nothing and ends with 0 on bad input', async () => {
    const world = makeWorld({ PI_AGENT_NAME: 'a' });
    const inputs = ['', '{"hook_event_name":', Buffer.from([0xff, 0]), '[]', '{"hook_event_name":"constructor"}'];
    for (const input of inputs)
      expect(await world.exec([process.execPath, HOOK, harness, 'launched'], { input })).toEqual(SILENT);
    expect(read(world.dir('a'), 'audit.jsonl')).toBeNull();
  });

  test('falls back to files with an unknown transcript, and lets the agent go on in a read-only workspace', async () => {
    const world = makeHarness(harness);
    const { cwd, workspace } = world;
    expect(await world.play([...prompt('echo two > a.txt'), ...prompt('echo three > a.txt')])).toEqual(SILENT);
    await world.json(['stop', 'a']);
    expect(await world.json(['rollback', 'a', '0', '--yes'])).toMatchObject({
      conversation: false,
      message: expect.stringMatching(/files only.*a transcript that we do not know/s),
    });
    expect(read(cwd, 'a.txt')).toBe('two\n');

    needs('bwrap');
    const before = listing(workspace, /^$/);
    const readOnly = ['bwrap', '--dev-bind', '/', '/', '--ro-bind', workspace, workspace];
    expect(await world.play(prompt('echo four > a.txt'), readOnly)).toEqual(SILENT);
    expect([read(cwd, 'a.txt'), listing(workspace, /^$/)]).toEqual(['four\n', before]);
  });
});

test("Codex's reviewer, which has no price, counts as the agent's own model", async () => {
  const world = makeHarness('codex');
  const append = (line: object) => `echo '${JSON.stringify(line)}' >> ../transcript.jsonl`;
  const settings = { model: 'gpt-5.5', approval_policy: 'on-request', sandbox_policy: { type: 'read-only' } };
  const review = { guardian: { model: 'codex-auto-review' }, token_usage: { input_tokens: 1000 } };
  await world.play([
    { hook_event_name: 'UserPromptSubmit', prompt: 'Go.' },
    append({ type: 'turn_context', payload: settings }),
    { hook_event_name: 'PreModelRequest', kind: 'sampling' },
    append({ payload: { type: 'raw_response_completed', ...review } }),
    { hook_event_name: 'Stop' },
  ]);
  expect(await world.agent('a')).toMatchObject({ tokens: 1000, unpricedTokens: 0, cost: 0.005, costEstimated: true });
});
