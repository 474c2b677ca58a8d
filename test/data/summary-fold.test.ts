import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter } from '../../src/data/os/lines';
import { eventFold } from '../../src/data/store/audit-tail';
import { plainSummaryFold, summaryFold } from '../../src/data/store/summary-fold';
import { statusOf } from '../../src/domain/status';
import { applyToTimeline, lineOf, newTimeline } from '../../src/domain/timeline';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 12 }),
  fc.constantFrom('', '","error":false}', '\\', 'é日本'),
);
const count = fc.nat(300);
const EVENTS = ['turn_start', 'tool_call', 'tool_result', 'turn_end'];
const RARER = [
  'agent_end',
  'session_start',
  'rollback',
  'disabled',
  'usage',
  'branched',
  'waiting',
  'commit_error',
  'tool_called',
];

const fields = {
  turn_start: fc.record({ prompt: maybe(text) }),
  tool_call: fc.record({
    tool: maybe(text),
    toolCallId: text,
    input: fc.oneof(fc.record({ path: text }), fc.jsonValue({ maxDepth: 2 })),
  }),
  tool_result: fc.record({
    tool: text,
    toolCallId: maybe(text),
    error: fc.oneof(fc.boolean(), text),
    message: maybe(text),
  }),
  turn_end: fc
    .tuple(
      fc.record({ toolResultCount: count }),
      maybe(
        fc.record({ commit: fc.constantFrom('abc1', 'def2'), files: fc.array(text), added: count, removed: count }),
      ),
      fc.record({
        tokens: maybe(fc.record({ input: count, output: count, cacheRead: count, cacheWrite: count })),
        cost: maybe(fc.oneof(fc.double({ min: -1, max: 5 }), fc.constant(0))),
        model: maybe(text),
        estimated: maybe(fc.boolean()),
        reply: maybe(text),
        error: fc.option(text, { nil: undefined, freq: 2 }),
      }),
    )
    .map((parts) => Object.assign({}, ...parts)),
};

const event = fc
  .oneof({ weight: 8, arbitrary: fc.constantFrom(...EVENTS) }, fc.constantFrom(...RARER))
  .chain((name) =>
    fc
      .tuple(fc.integer({ min: 0, max: 2e12 }), text, count, fields[name] ?? fc.constant({}))
      .map(([ts, agent, turn, more]) => ({ ts, event: name, agent, turn, ...more })),
  );

const line = fc.tuple(event, fc.nat(14), count).map(([value, form, cut]) => {
  const json = JSON.stringify(value);
  if (form === 0) return JSON.stringify(Object.fromEntries(Object.entries(value).reverse()));
  // A cut that ends in a brace has a test of its own below.
  if (form === 1) return json.slice(0, cut % json.length).replace(/\}+\r?$/, '');
  return [`${json}\r`, `\ufeff${json}`, `${json}\n`, ` ${json} `][form - 2] ?? json;
});

function fold({ start, lines, badLine }, bytes: Buffer, chunk: number) {
  const value = start();
  const splitter = new LineSplitter({ lines: (run) => lines(value, run), overlong: () => badLine(value) });
  for (let at = 0; at < bytes.length; at += chunk) splitter.push(bytes.subarray(at, at + chunk));
  return value;
}

test('the quick reader gives what the plain one gives, however the log is cut into chunks', () => {
  const property = fc.property(
    fc.array(line, { maxLength: 40, size: 'max' }),
    fc.integer({ min: 30, max: 9000 }),
    (lines, chunk) => {
      const bytes = Buffer.from(`${lines.join('\n')}\n`);
      expect(fold(summaryFold, bytes, chunk)).toEqual(fold(plainSummaryFold, bytes, bytes.length));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the readers differ on one input: a line that was cut inside, just after a closing brace', () => {
  const call = { ts: 1, event: 'tool_call', agent: 'a', turn: 0, tool: 'edit', input: { path: 'a.ts' } };
  const bytes = Buffer.from(`${JSON.stringify(call).slice(0, -1)}\n`);
  // The quick reader checks only how such a line begins and ends. docs/limits.md says so.
  expect(fold(summaryFold, bytes, 4096)).toMatchObject({
    state: { stats: { toolCalls: 1 } },
    badLines: 0,
    tool: 'tool',
  });
  expect(fold(plainSummaryFold, bytes, 4096)).toMatchObject({
    state: { stats: { toolCalls: 0 } },
    badLines: 1,
    tool: null,
  });
});

test('no bytes and no field of a wrong type make a reader throw', () => {
  const keys = fc.constantFrom(
    'ts',
    'turn',
    'to',
    'files',
    'tokens',
    'cost',
    'error',
    'input',
    'other',
    'pid',
    'queued',
    '__proto__',
  );
  const odd = fc
    .tuple(fc.constantFrom(...EVENTS, ...RARER, 'unrecorded'), fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })))
    .map(([name, more]) => Buffer.from(JSON.stringify({ event: name, ...more })));
  const deep = fc.constant(
    Buffer.from(`{"ts":1,"event":"tool_call","agent":"a","turn":0,"input":${'['.repeat(50_000)}}`),
  );
  const damaged = fc
    .tuple(line, count, fc.nat(255))
    .map(([whole, at, byte]) =>
      Buffer.from(whole).fill(byte, Math.min(at, whole.length), Math.min(at + 2, whole.length)),
    );
  const property = fc.property(fc.array(fc.oneof(odd, odd, damaged, damaged, deep)), (lines) => {
    const bytes = Buffer.concat(lines.flatMap((part) => [part, Buffer.from('\n')]));
    const summary = fold(summaryFold, bytes, 4096);
    const timeline = fold(eventFold(newTimeline, applyToTimeline), bytes, 4096);
    expect(statusOf(summary.state, null, 0)).toBeTypeOf('string');
    expect(lineOf(timeline).size).toBeLessThanOrEqual(timeline.turns.length);
  });
  fc.assert(property, { seed: 2, numRuns: 200 });
});
