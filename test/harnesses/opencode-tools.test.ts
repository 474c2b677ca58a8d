import { expect, test } from 'vitest';
import { translate } from '../../src/core/conversation/translate';
import { reachOf, shortSubject } from '../../src/domain/tools';
import { opencode } from '../../src/harnesses/opencode/harness';
import { hasFailed } from '../../src/harnesses/opencode/schemas';
import { pi } from '../../src/harnesses/pi/harness';
import { inProcess } from '../support/in-process';
import { makeWorld } from '../support/world';

const PATCH = { patchText: '*** Begin Patch\n*** Add File: n.txt\n+new\n*** End Patch' };

function carried(from, to, run: object, tool: string, input: object) {
  const entries = [
    { role: 'user', text: 'Go.' },
    { role: 'tool', text: '', callId: 'a', tool, input },
    { role: 'result', callId: 'a', text: 'Done.' },
  ];
  const { lines } = translate(entries, { from, to, cwd: '/work', ...run });
  return to.transcript.read(lines).filter(({ role }) => role === 'tool');
}

test("a GPT model's patches and commands go across as calls", () => {
  inProcess(makeWorld());
  expect(carried(opencode, pi, {}, 'apply_patch', PATCH)).toMatchObject([
    { tool: 'write', input: { path: 'n.txt', content: 'new\n' } },
  ]);
  expect(carried(opencode, pi, {}, 'bash', { command: 'make', workdir: 'lib' })).toMatchObject([
    { tool: 'bash', input: { command: 'cd lib && make' } },
  ]);
});

test.each([
  [{ model: 'openai/gpt-5.5' }, { tool: 'apply_patch', input: PATCH }],
  [{ args: ['-m', 'openai/gpt-5.5'] }, { tool: 'apply_patch' }],
  [{ model: 'groq/openai/gpt-oss-120b' }, { tool: 'write' }],
])('continued with %j, a write is a call of the tool that the model has', (run, call) => {
  inProcess(makeWorld());
  expect(carried(pi, opencode, run, 'write', { path: 'n.txt', content: 'new\n' })).toMatchObject([call]);
});

test('a patch writes its files, and a skill none', () => {
  expect(reachOf('apply_patch', PATCH)).toEqual({ paths: ['n.txt'], anywhere: false });
  expect(reachOf('skill', { name: 'tidy' })).toEqual({ paths: [], anywhere: false });
  expect([PATCH, { name: 'tidy' }].map(shortSubject)).toEqual(['n.txt', 'tidy']);
});

test.each([
  ['bash', { exit: null }, true],
  ['invalid', {}, true],
  ['bash', { exit: 0 }, false],
  ['todowrite', {}, false],
])('a completed call of %s with %j has failed: %s', (tool, metadata, failed) => {
  expect(hasFailed({ tool, state: { status: 'completed', metadata } })).toBe(failed);
});
