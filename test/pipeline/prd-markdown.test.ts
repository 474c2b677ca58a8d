import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstReady } from '../../src/features/stories/definition/picking';
import { readPrd } from '../../src/features/stories/prd/read';
import { makeWorld, write } from '../support/world';

function prd(text: string) {
  const { base } = makeWorld();
  write(base, { 'tasks.md': text });
  return readPrd(join(base, 'tasks.md'));
}

test.for(['-', '~'])('a story marked [%s] is built, and named', (mark) => {
  expect(prd(`- [${mark}] Lend\n  - It is lent\n`)).toMatchObject({
    stories: [{ title: 'Lend', status: 'pending' }],
    warnings: [expect.stringMatching(/^Built.*Lend/)],
  });
});

test('a numbered task keeps its title apart from its criteria', () => {
  const { stories } = prd('-   [ ] 1. Lend\n\n    -   At the desk\n    -   [ ] 1.1 Stamp it\n        - In red\n');
  expect(stories).toMatchObject([
    { title: '1. Lend', criteria: ['At the desk', expect.stringMatching(/^1.1 Stamp it\s+- In red/)] },
  ]);
});

test.for([
  '-[ ] Renew',
  '[ ] Renew',
  '• [ ] Renew',
  '- [  ] Renew',
  '- \\[ \\] Renew',
  '- ☐ Renew',
  '- 🔄 [ ] Renew',
  '- **[ ] Renew**',
])('the box in "%s" is a story', (line) => {
  expect(prd(`- [x] Lend\n${line}\n`).stories).toMatchObject([
    { title: 'Lend', status: 'passed' },
    { title: expect.stringMatching(/^\**Renew/), status: 'pending' },
  ]);
});

test.for([
  ['an item', '1. Lend\n   - [ ] Stamp it\n2. Renew\n   - For a week\n'],
  [
    'a section',
    '## Task 1: Lend\n- [ ] Stamp it\n## Task 2: Renew\nFor a week.\n## Task 3: Fine\n### Desk\n- [ ] Ask\n',
  ],
])('%s with no box, among those with one, is named', ([, text]) => {
  expect(prd(text).warnings[0]).toMatch(/^Not built[^"]*"[^"]*Renew"\.$/);
});

test.for([
  ['headings', '### Description\nAt the desk.\n### Acceptance Criteria\n- [ ] It is lent\n'],
  ['a list', '- **Description:** At the desk.\n- **Acceptance criteria:**\n  - [ ] It is lent\n'],
])('a story with its fields as %s is one story', ([, fields]) => {
  expect(prd(`# Library\n## US-1: Lend\n${fields}`).stories).toMatchObject([
    { id: 'US-1', title: 'Lend', description: expect.stringContaining('At the desk'), criteria: ['It is lent'] },
  ]);
});

test.for([
  ['## Lend\n**Status:** Done\n\nAcceptance criteria:\n- One\n', 'passed'],
  ['## Lend\nStatus: Done\n\nAcceptance criteria:\n- [ ] One\n', 'pending'],
  ['## Lend\nStatus: cancelled\n\nAcceptance criteria:\n- One\n', undefined],
  ['## ~~Lend~~\nAcceptance criteria:\n- One\n', undefined],
  ['## [x] Lend\nAcceptance criteria:\n- One\n', 'passed'],
  ['## [ ] Lend\nAt the desk.\n', 'pending'],
  ['## Out of scope\n- [ ] Lend\n', undefined],
])('the status of %j is read', ([text, status]) => {
  expect(prd(text).stories[0]?.status).toBe(status);
});

const THREE = '- [ ] T001 Lend\n- [ ] T002 Renew\n- [ ] T003 Fine\n';
const section = (id: string, more = '') => `## ${id}: Story\n${more}\nAcceptance criteria:\n- It works\n\n`;

test.for([
  [`${THREE}- [ ] T004 Close (depends on T001, T003)`, 'T001 T003'],
  [`${THREE}- [ ] T004 Close (depends on T001-T003).`, 'T001 T002 T003'],
  [`${THREE}- [ ] T004 Close, which depends on T001 and T002`, 'T001 T002'],
  [`${THREE}- [ ] T004 Close (after T002)`, 'T002'],
  [`${THREE}- [ ] T004 Close\n  - _Depends on: Renew, t003_`, 'T002 T003'],
  [`${THREE}- [ ] T004 Close\n  - Blocked by:\n    - T001\n    - T003\n  - As in T002`, 'T001 T003'],
  [`${THREE}- [ ] T004 Close\n## Order\n- T002 blocks T004\n- T004 depends on T003`, 'T002 T003'],
  [`${THREE}- [ ] T004 Close, which does not depend on T001\n  - Dependencies: none`, ''],
  ['- [ ] 1. Lend\n- [ ] 2. Renew\n  - [ ] 2.1 Ask\n- [ ] 3. Fine\n  - Depends on: 2.1', 'S2'],
  ['- [ ] 1. Lend\n- [ ] 2. Fine, whose size depends on 1 thing', ''],
  ['1. [ ] Lend\n2. [ ] Fine, which depends on task 1', 'S1'],
  [section('US-1') + section('US-2', '**Depends on:** US-1 (the desk)\n'), 'US-1'],
  [section('US-1') + section('US-2', '### Dependencies\n- US-1\n'), 'US-1'],
])('the last story of %j depends on "%s"', ([text, ids]) => {
  const { stories, warnings } = prd(text);
  expect([stories.at(-1).dependsOn.join(' '), warnings.filter((line) => line.includes('depends on'))]).toEqual([
    ids,
    [],
  ]);
});

test('a dependency on no story is named', () => {
  expect(prd('- [ ] T001 Lend (depends on T009)').warnings).toContain('T001 depends on T009, which is no story here.');
});

/** The stories that run side by side, if all of them fail. */
function rounds(text: string) {
  const { stories } = prd(text);
  const found: string[] = [];
  while (firstReady(stories)) {
    for (let story = firstReady(stories); story; story = firstReady(stories)) story.status = 'running';
    const running = stories.filter(({ status }) => status === 'running');
    found.push(running.map(({ id }) => id).join('+'));
    for (const story of running) story.status = 'skipped';
  }
  return found.join(' ');
}

test.for([
  ['no marks', THREE, 'T001+T002+T003'],
  ['tags', '## A\n- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c\n## B\n- [ ] T4 [P] d\n- [ ] T5 e\n', 'T1 T2+T3 T4 T5'],
  [
    'a graph',
    '- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n- [ ] 4. d\n\n```json\n{"waves": [{"tasks": ["1.1"]}, {"tasks": ["2.1", "3"]}]}\n```\n',
    'S1 S2+S3 S4',
  ],
])('in a list with %s, only what may run side by side does', ([, text, wanted]) => {
  expect(rounds(text)).toBe(wanted);
});

test.for([
  ['T2 b\n  Dependencies: T1 (parallel-safe with T3)', 'T1'],
  ['T2 b\n  Dependencies: T1 (a desk, a stamp)', 'T1'],
  ['T2 b\n  Dependencies: T1 (not T4), T3', 'T1 T3'],
  ['T2 b\n  Depends on: T1. Blocks: T3', 'T1'],
  ['T2 b (depends on T1, blocks T3, T4)', 'T1'],
  ['T2 b, which depends on T1 and runs in parallel with T3', 'T1'],
  ['T2 The fine depends on the day. T3 prints it.', ''],
  ['T2 b\n  - Note: T4 depends on T3', ''],
  ['T2 depends on T1', 'T1'],
  ['T2 b\n  Depends on: T1 the parallel runner, T3. Also T4', 'T1 T3 T4'],
  ['T2 b\n  - Depends on: T1; T3/T4', 'T1 T3 T4'],
  ['T2 b\n  - Depends on:\n    - **Task:** T1 (blocks T4)\n    - T3', 'T1 T3'],
])('of the stories that %j names, it needs "%s"', ([text, ids]) => {
  const { stories, warnings } = prd(`- [ ] T1 a\n- [ ] ${text}\n- [ ] T3 c\n- [ ] T4 d\n`);
  expect([stories[1].dependsOn.join(' '), warnings.filter((line) => line.includes('depends on'))]).toEqual([ids, []]);
});

test('a number means the story under the same heading', () => {
  const { stories } = prd('## A\n1. [ ] Lend\n## B\n1. [ ] Renew\n2. [ ] Fine (depends on 1)\n');
  expect(stories[2].dependsOn).toEqual(['S2']);
});

test.for([
  '## 5. Out of Scope (v1)\n- [ ] Fine\n',
  '## Deferred to v2\n- [ ] Fine\n',
  '## Non-goals\n- [ ] Fine\n',
  '## Phase 3 (cancelled)\n- [ ] Fine\n',
  '## ~~Phase 3~~\n- [ ] Fine\n',
  '## Out of scope\n### Desk\n- [ ] Fine\n',
  '## Deferred\n### Fine\nAcceptance criteria:\n- It is paid\n',
  '## Fine\nStatus: Deferred to v2\n\nAcceptance criteria:\n- It is paid\n',
  '## Later\n**Out of scope:**\n- [ ] Fine\n',
  '## Later\n- Out of scope\n  - [ ] Fine\n',
  '## Later\n- [ ] T2 ~~Fine~~\n',
  '## Later\n- [ ] ~~Fine~~ (not needed)\n',
])('the story in %j is left out, and no other', (text) => {
  const after = '\n## Deferred payments\n- [ ] ~~Cash~~ Cards, not ~~cheques~~\n';
  expect(prd(`# Library\n${text}${after}`)).toMatchObject({
    stories: [{ title: expect.stringContaining('Cards') }],
    leftOut: [{ title: expect.stringContaining('Fine') }],
  });
});

test('a feature that is named like a status is built', () => {
  const text = '## Duplicate\nAcceptance criteria:\n- It is copied\n## Player\n- Skip\n  - [ ] Skip a song\n';
  expect(prd(text).leftOut).toEqual([]);
});

test.for([
  ['    ```md\n    - [ ] A template\n    ```', 'passed'],
  ['  <!--\n  - [ ] Hidden\n  -->', 'passed'],
  ['\t☐ Stamp it', 'pending'],
])('a ticked story above %j is %s', ([below, status]) => {
  expect(prd(`- [x] Lend\n${below}\n`).stories).toMatchObject([{ status }]);
});
