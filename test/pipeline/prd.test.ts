import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { plannedOrder } from '../../src/features/stories/definition/picking';
import { readPrd } from '../../src/features/stories/prd/read';
import { storyText } from '../../src/features/stories/prompts';
import { makeWorld, write } from '../support/world';

function prd(content: unknown, name = 'prd.json') {
  const { base } = makeWorld();
  write(base, { [name]: typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content) });
  return readPrd(join(base, name));
}

/** What the agents of the first story are told. */
function told(...args: Parameters<typeof prd>) {
  const { stories, background } = prd(...args);
  return storyText({ story: stories[0], run: { background } } as never);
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
  ['UTF-16', Buffer.from(`\ufeff${PRETTY}`, 'utf16le')],
  ['UTF-16, big-endian', Buffer.from(`\ufeff${PRETTY}`, 'utf16le').swap16()],
  ['one object a line', MIXED.userStories.map((each) => `${JSON.stringify(each)}\r\n\r\n`).join('')],
  ['an array in a file of JSON lines', JSON.stringify(MIXED.userStories, null, 1), 'prd.jsonl'],
  ['YAML', stringify(MIXED), 'prd.yml'],
  ['YAML under any name', stringify(MIXED), 'stories'],
  ['epics', { epics: [{ stories: MIXED.userStories.slice(0, 2) }, { stories: MIXED.userStories.slice(2) }] }],
])('%s gives the same stories', ([, content, name]) => {
  expect(prd(content, name as string).stories).toEqual(prd(MIXED).stories);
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
  ['Latin-1', Buffer.from('[{"title": "Größe"}]', 'latin1')],
  ['a second "id" in line 2', '[{"id": "A",\n"id": "B"}]'],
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

test('all of a story, of its epic and of the list reaches its agents', () => {
  const task = {
    ...{ id: 1, title: 'w1', description: ['w2', 'w3'], details: 'w4\n"w5"', testStrategy: 'w6', notes: 'w7' },
    ...{ files: ['w8'], body: 'w9', acceptance: [{ text: 'w10', verify: 'w11' }] },
    subtasks: [{ id: 1, title: 'w12', details: 'w13' }],
  };
  const words = (count: number) => Array.from({ length: count }, (_, at) => `w${at + 1}`).sort();
  const wordsIn = (text: string) => text.match(/w\d+/g).sort();
  expect(wordsIn(told({ master: { tasks: [task], metadata: { description: 'w14' } } }))).toEqual(words(14));
  const epics = [{ title: 'w14', goal: 'w15', stories: [task] }];
  expect(wordsIn(told({ description: 'w16', rules: ['w17'], epics }))).toEqual(words(17));
  expect(told([task])).toContain('"w5"');
});

test('what is not read is named', () => {
  const list = [{ title: 'Lend', acceptance: 'It works' }];
  expect(prd({ stories: list, bugs: list }).warnings).toEqual(['"bugs" looks like more stories, which are not built.']);
  const tasks = [{ id: 1, title: 'Lend', acceptance: 'It works', log: 'x'.repeat(60_000) }];
  expect(prd({ master: { tasks }, spike: { tasks }, history: 'x'.repeat(40_000) }).warnings).toEqual([
    'Only the tag master is read, and not spike.',
    expect.stringContaining('"log" of story 1 is too long'),
    expect.stringContaining('"history" of the list is too long'),
  ]);
});

test('a status says whether a story is built, passed or left out', () => {
  const marks = ['✅ Done', 'CLOSED', 'cancelled', "Won't fix", 'deferred', 'Not done', 'in-progress', 'simmering'];
  const stories = [...marks.map((status) => ({ status })), { skipped: true }, { skipped: false, dependsOn: ['4'] }];
  const read = prd(stories.map((fields, id) => ({ id, title: 'Story', acceptance: 'It works', ...fields })));
  expect(read.stories.map(({ id, status }) => `${id} ${status}`).join()).toBe(
    '0 passed,1 passed,5 pending,6 pending,7 pending,9 pending',
  );
  expect(read.leftOut.map(({ why }) => why)).toEqual(['cancelled', "Won't fix", 'deferred', 'skipped']);
  expect(read.warnings).toEqual([
    expect.stringContaining('"simmering"'),
    expect.stringMatching(/9 depends on 4.*left out/),
  ]);
});

test('of the dependencies in beads, those that block are kept', () => {
  const link = (id: string, type: string) => ({ issue_id: 'c', depends_on_id: id, type });
  const beads = [{ id: 'a' }, { id: 'b' }, { id: 'c', dependencies: [link('a', 'blocks'), link('b', 'parent-child')] }];
  for (const read of [prd(beads), prd(beads.map((each) => JSON.stringify(each)).join('\n'), 'issues.jsonl')])
    expect(read.stories[2].dependsOn).toEqual(['a']);
  expect(prd(JSON.stringify(beads[0]), 'issues.jsonl').stories).toHaveLength(1);
});

test('YAML keeps the id 1.10', () => {
  const { stories } = prd('- {id: 1.1, title: One}\n- {id: 1.10, title: Ten, priority: 1}\n', 'prd.yaml');
  expect(plannedOrder(stories)).toEqual(['1.10', '1.1']);
});

test('a Markdown checklist has a story in each box', () => {
  const text = `# Sums\r\n\r\nUse whole numbers.\r\n\r\n## Basics\r\n\r\n- [ ] Add double(n)\r\n  In sums.py.\r\n  - double(2) is 4\r\n  - [ ] double(0) is 0\r\n- [X] Add half(n)\r\n* [ ] ~~Add third(n)~~\r\n\r\n1. [ ] S-9: Add *square*(n)\r\n\r\n\`\`\`\r\n- [ ] An example\r\n\`\`\`\r\n`;
  expect(prd(text, 'TODO.md')).toMatchObject({
    title: 'Sums',
    leftOut: [{ title: '~~Add third(n)~~' }],
    stories: [
      { title: 'Add double(n)', description: 'In sums.py.', criteria: ['double(2) is 4', 'double(0) is 0'] },
      { title: 'Add half(n)', status: 'passed' },
      { id: 'S-9', title: 'Add *square*(n)', status: 'pending' },
    ],
  });
  expect(told(text, 'TODO.md')).toMatch(/Basics.*Use whole numbers/s);
});

test('a checklist that was pasted from a web page, with no-break spaces, loses no story or criterion', () => {
  const clean = '# Sums\n\n- [ ] Add half(n)\n- [x] Add double(n)\n  - double(2) is 4\n- [ ] Add third(n)\n';
  const pasted = clean.replace(/.*double.*/g, (line) => line.replaceAll(' ', '\u00a0'));
  expect(prd(clean, 'TODO.md').stories).toHaveLength(3);
  expect(prd(pasted, 'TODO.md').stories).toEqual(prd(clean, 'TODO.md').stories);
});

test('in a Markdown PRD with sections, the boxes are criteria', () => {
  const section = (id: string, mark: string) =>
    `### ${id}: Lend\n\nAs a reader.\n\n**Acceptance Criteria:**\n- [x] One\n- [${mark}] Two\n\n`;
  expect(prd(`# Library\n\n${section('US-1', 'x')}${section('US-2', ' ')}`, 'prd.md').stories).toMatchObject([
    { id: 'US-1', status: 'passed' },
    { id: 'US-2', status: 'pending', title: 'Lend', description: 'As a reader.', criteria: ['One', 'Two'] },
  ]);
});

const titles = (text: string, name = 'prd.md') => prd(text, name).stories.map(({ title }) => title);
const WITH_CRITERIA = '## Lend\n\n**Acceptance criteria**\n- It is lent\n\n';

test.for([
  ['after a story', `# Library\n\n${WITH_CRITERIA}## Chores\n\n- [ ] Dust\n`, ['Lend', 'Dust']],
  ['before a story', `- [ ] Dust\n\n${WITH_CRITERIA}`, ['Dust', 'Lend']],
  ['below a story', `${WITH_CRITERIA}### Steps\n\n- [ ] Dust\n`, ['Lend', 'Dust']],
  [
    'before a heading of criteria',
    '## Chores\n- [ ] Dust\n## Acceptance criteria\n- Clean\n',
    ['Dust', 'Acceptance criteria'],
  ],
] as const)('boxes %s are read too', ([, text, wanted]) => {
  expect(titles(text)).toEqual(wanted);
});

test("other boxes in a story's section are more criteria", () => {
  const text = '## Lend\n\nAcceptance criteria:\n- [x] One\n\nAnd then:\n\n- [ ] Two\n';
  expect(prd(text, 'prd.md').stories).toMatchObject([{ criteria: ['One', 'Two'], status: 'pending' }]);
});

test.for([
  ['a box', '- [x] Lend\n  - [ ] Stamp it\n', 'pending'],
  ['a box two levels down', '- [x] Lend\n  - Desk\n    1. [/] Stamp it\n', 'pending'],
  ['a box below a criterion', '## Lend\nAcceptance criteria:\n- [x] Desk\n  - [ ] Stamp it\n', 'pending'],
  ['only a cancelled box', '- [x] Lend\n  - [ ] ~~Stamp it~~\n', 'passed'],
  ['a box that Kiro has begun', '- [x] Lend\n  - [-] Stamp it\n', 'pending'],
])('a ticked story with %s left undone', ([, text, status]) => {
  expect(prd(text, 'prd.md').stories).toMatchObject([{ status }]);
});

test('a done story with an open subtask is named', () => {
  const tasks = [{ id: 1, title: 'Lend', status: 'done', subtasks: [{ title: 'Stamp it', status: 'pending' }] }];
  expect(prd({ tasks }).warnings).toEqual(['1 counts as done, though its part "Stamp it" is not.']);
});

test('front matter and a legend are neither the title nor stories', () => {
  const text = [
    ...['---', '', 'about: "Work for the desk"', '---', '# Tasks: Library', '## Lending'],
    ...['- [ ] T001 [P] Lend', '- [ ]* 2.1 Renew', '## Notes', '- [P] tasks touch different files'],
    ...['- [1] The rules of the desk', '- [a](https://example.invalid)', '## Legend', '- [ ] open', '- [x] done'],
  ].join('\n');
  expect(prd(text, 'tasks.md')).toMatchObject({
    title: 'Tasks: Library',
    background: expect.stringMatching(/Work for the desk.*different files/s),
    stories: [{ id: 'T001' }, { title: '2.1 Renew' }],
  });
});

test.for([
  ['a box in a quote', '> - [ ] Dust\n'],
  ['a box in a table', '| Done | What |\n|---|---|\n| [ ] | Dust |\n'],
  ['a box in a fence', '```\n- [ ] Dust\n```\n'],
  ['a section with its criteria in prose', '## Dust\n\nAcceptance criteria: it is clean.\n'],
  ['a numbered section with no criteria', '## US-2: Dust\n\nSoon.\n'],
])('%s is named, since it is not built', ([, text]) => {
  const { warnings } = prd(`${WITH_CRITERIA.replace('Lend', 'US-1: Lend')}## More\n\n${text}`, 'prd.md');
  expect(warnings).toEqual([expect.stringMatching(/^Not built.*Dust/)]);
});

const LISTS = {
  json: JSON.stringify({ stories: [{ title: 'Lend' }, { title: 'Renew' }] }, null, 1),
  yaml: stringify({ stories: [{ title: 'Lend' }, { title: 'Renew' }] }),
  markdown: '# Library\n\n- [ ] Lend\n- [ ] Renew',
};

test.for(Object.entries(LISTS))('a list in %s is read out of a code fence', ([language, list]) => {
  const wrapped = [
    `\`\`\`${language}\n${list}\n\`\`\`\n`,
    `\n~~~\n${list}\n~~~`,
    `Here it is:\n\n\`\`\`${language}\n${list}\n\`\`\`\n\nThen run:\n\`\`\`sh\nnpm test\n\`\`\`\n`,
    `\`\`\`${language}\n${list}\n`,
  ];
  for (const text of wrapped)
    for (const name of ['prd.json', 'prd.md', 'prd.yml', 'prd'])
      expect(titles(text, name), name + text).toEqual(['Lend', 'Renew']);
});

test('colour codes hide no box', () => {
  expect(titles('- [ ] Lend\n\u001b[32m- [ ] Renew\u001b[0m\n')).toEqual(['Lend', 'Renew']);
});

test('a wrapped checklist may have fences of its own', () => {
  expect(titles('```markdown\n- [ ] Lend\n\n```sh\nnpm test\n```\n\n- [ ] Renew\n```\n')).toEqual(['Lend', 'Renew']);
});

test('a second list in a fence is named', () => {
  const fenced = `\`\`\`json\n${LISTS.json}\n\`\`\`\n`;
  expect(prd(fenced + fenced).warnings).toContain(
    'The code fence in line 13 looks like more stories, which are not built.',
  );
});

test('an error in a fence names the line of the file', () => {
  expect(() => prd('Here:\n```json\n{"stories": [\n{"id" "A"}]}\n```\n')).toThrow('in line 4');
});
