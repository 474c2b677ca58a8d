import { expect, test } from 'vitest';
import type { HistoryEntry } from '../../src/domain/operation';
import { agent, ENTER, show, TAB } from './harness';

const done = (id: string, kind: HistoryEntry['kind'], name: string, more = {}): HistoryEntry => ({
  ...{ id, kind, agent: name, ts: 1, summary: `${kind} ${id}`, undone: false },
  ...more,
});
const OPERATIONS = [
  done('4', 'merge', 'b'),
  done('3', 'undo', 'a'),
  done('2', 'merge', 'a', { undone: true }),
  done('1', 'rollback', 'a'),
];
const CHECKPOINTS = [{ id: 'c7', kind: 'manual', turn: 1, ts: 1 }] as const;

async function withHistory(options = {}) {
  const ui = await show([agent('a'), agent('b')], options);
  ui.publish({ operations: OPERATIONS, checkpoints: CHECKPOINTS });
  return ui;
}

test.each([
  ['5u', 'undo', { agent: 'b', op: '4' }],
  ['5Gu', 'undo', { agent: 'a', op: '1' }],
  ['Hu', 'undo', { agent: 'a', op: '3' }],
  ['lHu', 'undo', { agent: 'b', op: '4' }],
  ['HHu', 'undo', { agent: 'b', op: '4' }],
  [`H${TAB}r`, 'rollback', { agent: 'a', turn: 'c7' }],
])('%j previews %s', async (keys, action, input) => {
  const ui = await withHistory();
  ui.press(keys);
  await ui.sees('Do it?');
  expect([ui.planned(), ui.applied()]).toEqual([[{ action, input }], []]);
});

test('a checkpoint can be branched from, and an undone operation says why u does nothing', async () => {
  const ui = await withHistory();
  ui.press('Hju');
  await ui.sees('Select an operation that is not undone.');
  ui.press(`Gbnew${ENTER}${ENTER}`);
  await expect.poll(ui.applied).toMatchObject([{ action: 'branch', input: { agent: 'a', name: 'new', turn: 'c7' } }]);
});

test('read-only shows the history, and takes nothing back', async () => {
  const ui = await withHistory({ readOnly: true });
  ui.press('5u');
  await ui.sees(/merge 4.*dashboard is read-only/s);
  expect(ui.planned()).toEqual([]);
});

const [OWN, NOW] = [done('1', 'rollback', 'a'), { ts: Number.MAX_SAFE_INTEGER }];
test.each([
  ['a removal just now', [done('2', 'rm', 'gone', NOW), OWN], ['gone'], { agent: 'gone', op: '2' }],
  ['an old removal', [done('2', 'rm', 'gone'), OWN], ['gone'], { agent: 'a' }],
  ['an old removal and nothing else', [done('2', 'rm', 'gone')], ['gone'], { agent: 'gone', op: '2' }],
  ['a removal whose trash was emptied', [done('2', 'rm', 'gone', NOW), OWN], [], { agent: 'a' }],
  ['a removal and then a rollback', [OWN, done('0', 'rm', 'gone', NOW)], ['gone'], { agent: 'a' }],
])('u in the grid after %s', async (_, operations, trash, input) => {
  const ui = await show([agent('a')]);
  ui.publish({ operations, trash });
  ui.press('u');
  expect(ui.planned()).toEqual([{ action: 'undo', input }]);
});
