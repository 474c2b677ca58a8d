import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { readableError } from '../../src/core/harness/api-error';
import { PayloadSchema } from '../../src/core/harness/hooks/adapter';
import { claude } from '../../src/harnesses/claude/harness';
import { answeredCalls, messagesIn, repliesIn } from '../../src/harnesses/claude/transcript';
import { outcomeOf } from '../../src/harnesses/codex/calls';
import { codex } from '../../src/harnesses/codex/harness';
import { endOfRun, headerOf, recentLines } from '../../src/harnesses/codex/rollout';
import { pi } from '../../src/harnesses/pi/harness';
import { makeWorld, write } from '../support/world';

const RUNS = { seed: 4, numRuns: 200 };
const ID = '01a2af55-a14f-7b20-9cb2-997a349d2109';
const reply = { id: 'm', usage: { input_tokens: 10, output_tokens: 2 }, content: [{ type: 'text', text: 'Hi' }] };
const TRANSCRIPTS = {
  pi: [{ type: 'session' }, { id: 'x', parentId: null }, { id: 'call', parentId: 'x' }],
  claude: [
    { type: 'assistant', uuid: 'x', parentUuid: null, message: reply },
    { type: 'user', uuid: 'y', parentUuid: 'x', message: { content: [{ type: 'tool_result', tool_use_id: 'call' }] } },
  ],
  codex: [
    { type: 'session_meta', payload: { id: ID } },
    { type: 'response_item', payload: { call_id: 'call', output: 'refused' } },
    {
      type: 'event_msg',
      payload: { item: { type: 'CommandExecution', id: 'call', command: ['false'], status: 'failed', exit_code: 3 } },
    },
    { type: 'event_msg', payload: { type: 'task_complete', turn_id: 'run', error: { message: 'failed' } } },
  ],
};

/** The value, with some of its parts missing or replaced by any JSON. */
function damaged(value: unknown): fc.Arbitrary<unknown> {
  const parts = Array.isArray(value)
    ? fc.tuple(...value.map(damaged))
    : value && typeof value === 'object'
      ? fc.record(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, damaged(item)])))
      : fc.constant(value);
  return fc.oneof({ weight: 12, arbitrary: parts }, fc.jsonValue({ maxDepth: 1 }), fc.constant(undefined));
}

const soundLines = (harness: string) => TRANSCRIPTS[harness].map((entry) => JSON.stringify(entry));

const linesLike = (entries: object[]) =>
  fc.tuple(
    ...entries.map((entry) =>
      fc
        .tuple(damaged(entry), fc.oneof({ weight: 9, arbitrary: fc.constant(undefined) }, fc.nat(60)))
        .map(([value, end]) => (JSON.stringify(value) ?? '').slice(0, end)),
    ),
  );

test.each([pi, claude, codex])(
  'a damaged transcript of $name is cut to its own lines, or refused by name',
  (harness) => {
    const outcomes = new Set();
    const property = fc.property(linesLike(TRANSCRIPTS[harness.name]), (lines) => {
      let kept: string[];
      try {
        kept = harness.transcript.cut(lines, { file: 'transcript', mark: 'call' });
      } catch (error) {
        outcomes.add(error.code);
        return;
      }
      outcomes.add('cut');
      expect(kept.length).toBeGreaterThan(0);
      expect(kept).toEqual(lines.filter((line) => kept.includes(line)));
    });
    const sound = soundLines(harness.name);
    expect(harness.transcript.cut(sound, { file: 'transcript', mark: 'call' })).toEqual(sound);
    fc.assert(property, RUNS);
    expect(outcomes).toEqual(new Set(['cut', 'no_conversation']));
  },
);

test("a damaged transcript of Claude Code gives sound counts, and a reply's blocks count once", () => {
  const sound = messagesIn(soundLines('claude'));
  expect(answeredCalls(sound)).toEqual(['call']);
  expect(repliesIn([...sound, ...sound])).toEqual([
    { id: 'm', tokens: { input: 10, output: 2, cacheRead: 0, cacheWrite: 0 } },
  ]);
  const property = fc.property(linesLike(TRANSCRIPTS.claude), (lines) => {
    expect(messagesIn([...lines, ...soundLines('claude')]).slice(-2)).toEqual(sound);
    const messages = messagesIn(lines);
    for (const call of answeredCalls(messages)) expect(call).toBeTypeOf('string');
    for (const count of repliesIn(messages).flatMap(({ tokens }) => Object.values(tokens)))
      expect(count ?? 0).toBeGreaterThanOrEqual(0);
    expect(repliesIn([...messages, ...messages])).toEqual(repliesIn(messages));
  });
  fc.assert(property, RUNS);
});

test('a damaged rollout of Codex gives text or nothing', () => {
  const { base } = makeWorld();
  const file = `${base}/rollout`;
  const sound = soundLines('codex');
  const failure = () => outcomeOf(recentLines(file), 'call', 'Bash').failure;
  const property = fc.property(linesLike(TRANSCRIPTS.codex), (lines) => {
    // Damage in the middle hides neither the header before it nor the entries after it.
    write(base, { rollout: `${[sound[0], ...lines, ...sound.slice(1)].join('\n')}\n` });
    expect([headerOf(file)?.id, failure(), endOfRun(file, 'run')?.error?.message]).toEqual([
      ID,
      'Exit code 3',
      'failed',
    ]);

    write(base, { rollout: `${lines.join('\n')}\n` });
    expect([ID, undefined]).toContain(headerOf(file)?.id);
    for (const text of [failure(), endOfRun(file, 'run')?.error?.message]) expect(text ?? '').toBeTypeOf('string');
  });
  fc.assert(property, RUNS);
});

test("an odd field in a hook's payload costs only itself", () => {
  const field = fc.constantFrom(...Object.keys(PayloadSchema.entries).filter((key) => key !== 'hook_event_name'));
  const sound = { hook_event_name: 'Stop', session_id: 's', prompt: 'Go.', tool_calls: [{ tool_name: 'Bash' }] };
  const property = fc.property(field, fc.jsonValue({ maxDepth: 2 }), (key, value) => {
    const others = Object.fromEntries(Object.entries(sound).filter(([name]) => name !== key));
    expect(v.parse(PayloadSchema, { ...sound, [key]: value })).toMatchObject(others);
  });
  fc.assert(property, RUNS);
});

test.each([
  ['400 {"type":"error","error":{"message":"too long"}}', 'API error: 400 too long'],
  ['429: {"message":"slow down"}', 'API error: 429: slow down'],
  ['500 {"cut off', '500 {"cut off'],
  ['Not logged in', 'Not logged in'],
])('the failure %s reads as %s', (raw, shown) => {
  expect(readableError(raw)).toBe(shown);
});
