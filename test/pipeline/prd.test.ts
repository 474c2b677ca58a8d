import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plannedOrder } from '../../src/features/stories/definition';
import { readPrd } from '../../src/features/stories/prd';
import { makeWorld, write } from '../support/world';

function prd(content: unknown) {
  const { base } = makeWorld();
  write(base, { 'prd.json': typeof content === 'string' ? content : JSON.stringify(content) });
  return readPrd(join(base, 'prd.json'));
}

const MIXED = {
  projectName: 'Library',
  userStories: [
    { id: 'L-1', title: 'Lend', acceptance_criteria: ['A book is lent'], passes: true, owner: 'desk' },
    { id: 2, name: 'Return', acceptance: [{ text: 'A book comes back' }], priority: 'P2-Low', depends_on: ['L-1'] },
    { description: 'Renew a loan', steps: ['Open it', 'Renew it'], priority: 'P0-Critical', dependencies: [2] },
    { title: 'Fine', acceptanceCriteria: 'A late book costs', status: 'done' },
    { title: 'Search', acceptanceCriteria: ['By title'], complete: false, priority: 1 },
  ],
};

test('each field is resolved on its own, and unknown keys are kept', () => {
  const { title, stories } = prd(MIXED);
  expect(title).toBe('Library');
  expect(stories).toMatchObject([
    { id: 'L-1', title: 'Lend', criteria: ['A book is lent'], status: 'passed', extra: { owner: 'desk' } },
    { id: '2', title: 'Return', criteria: ['A book comes back'], status: 'pending', dependsOn: ['L-1'] },
    { id: 'S3', title: 'Renew a loan', criteria: ['Open it', 'Renew it'], dependsOn: ['2'] },
    { id: 'S4', criteria: ['A late book costs'], status: 'passed' },
    { id: 'S5', status: 'pending' },
  ]);
  expect(plannedOrder(stories)).toEqual(['S5', '2', 'S3']);
});

const PRETTY = JSON.stringify(MIXED, null, 2);

test.for([
  ['a BOM and CRLF', `\ufeff${PRETTY.replaceAll('\n', '\r\n')}`],
  ['comments and a trailing comma', `// draft\n${PRETTY.replace(/\n}$/, ',\n}')}`],
  ['a bare array', MIXED.userStories],
  ['epics', { epics: [{ stories: MIXED.userStories.slice(0, 2) }, { stories: MIXED.userStories.slice(2) }] }],
])('%s gives the same stories', ([, content]) => {
  expect(prd(content).stories).toEqual(prd(MIXED).stories);
});

test.for([
  ['has no stories', { title: 'Empty', stories: [] }],
  ['has no stories', ''],
  ['has the id A twice', [{ id: 'A' }, { id: 'A' }]],
  [
    'cycle: A → B → A',
    [
      { id: 'A', dependsOn: ['B'] },
      { id: 'B', dependsOn: ['A'] },
    ],
  ],
  ['says nothing in story 2', [{ id: 'A' }, {}]],
  ['in line 2', '{"stories": [\n{"id" "A"}]}'],
])('a file is refused with "%s"', ([message, content]) => {
  expect(() => prd(content)).toThrow(message as string);
});

test('a dependency on no story, and a story with no criteria, are warned of', () => {
  expect(prd([{ id: 'A', dependsOn: ['Z'] }]).warnings).toEqual([
    'A depends on Z, which is no story here.',
    'No acceptance criteria: A.',
  ]);
});
