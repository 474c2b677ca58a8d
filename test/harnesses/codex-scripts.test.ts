import { expect, test } from 'vitest';
import { joinResults } from '../../src/domain/message';
import { read } from '../../src/harnesses/codex/messages';
import { callsIn } from '../../src/harnesses/codex/script-calls';

test.each([
  ["await tools.exec_command({ cmd: 'echo \\'a)\\'', yield_time_ms: 1, });", { cmd: "echo 'a)'", yield_time_ms: 1 }],
  ['const patch = `a\\`\nb\\u00e9`;\ntext(await tools.apply_patch(patch));', 'a`\nbé'],
  ['// tools.other(1)\ntools.exec_command({ "cmd": "tools.more()" })', { cmd: 'tools.more()' }],
  ["const cmd = 'a' + b; tools.exec_command({ cmd: cmd })", undefined],
  ['tools.apply_patch(`a $' + '{b}`)', undefined],
])('the one call in %s is found', (script, input) => {
  expect(callsIn(script).map((call) => call.input)).toEqual([input]);
});

const item = (payload: object) => ({ type: 'response_item', payload });
const exec = (input: string) => item({ type: 'custom_tool_call', name: 'exec', call_id: 'c', input });
const answer = (output: string) => item({ type: 'custom_tool_call_output', call_id: 'c', output });
const ended = (fields: object) => ({ type: 'event_msg', payload: { type: 'item_completed', item: fields } });
const ran = (cmd: string) => ended({ type: 'CommandExecution', id: `exec-${cmd}`, command: ['sh', '-c', cmd] });
const shown = (...lines: object[]) => joinResults(read(lines.map((line) => JSON.stringify(line))));
const DONE = answer('Script completed\nWall time 0 seconds\nOutput:\n');

test('parallel calls come in the order of their script, whichever ends first', () => {
  const script = exec("await Promise.all([tools.exec_command({ cmd: 'a' }), tools.exec_command({ cmd: 'b' })])");
  expect(shown(script, ran('b'), ran('a'), DONE)).toMatchObject([{ input: { cmd: 'a' } }, { input: { cmd: 'b' } }]);
});

test('a call that the script never reached is not said to have run', () => {
  const script = exec("if ((await tools.exec_command({ cmd: 'a' })).exit_code) await tools.exec_command({ cmd: 'b' })");
  expect(shown(script, ran('a'), DONE).map(({ tool }) => tool)).toEqual(['exec_command', 'exec']);
});

test("an MCP tool's failure, an interruption and a subagent's report are read", () => {
  const result = { content: [{ text: 'no such mail' }] };
  const failed = ended({ type: 'McpToolCall', id: 'exec-1', server: 'my-mail', tool: 'get', status: 'failed', result });
  const report = item({ type: 'agent_message', content: [{ text: 'Found it.' }] });
  const cut = [exec("await tools.exec_command({ cmd: 'a' })"), answer('aborted by user')];
  expect(shown(exec('await tools.mcp__my_mail__get(query)'), failed, DONE, report, ...cut)).toMatchObject([
    { tool: 'mcp__my-mail__get', text: 'no such mail', error: true },
    { role: 'note', text: 'Found it.' },
    { tool: 'exec_command', text: 'aborted by user', error: true },
  ]);
});

test.each([
  ["text((await tools.exec_command({ cmd: 'touch a' })).output)", 'touch: a: Read-only file system\n'],
  ["await tools.apply_patch('*** Delete File: a').catch(text)", 'apply_patch verification failed: no a'],
])('a refused call has failed, although its script went on: %s', (script, printed) => {
  expect(shown(exec(script), answer(`Script completed\nOutput:\n${printed}`))).toMatchObject([{ error: true }]);
});
