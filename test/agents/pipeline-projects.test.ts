import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeProject, type Script, statuses, story } from '../pipeline/project';
import { write } from '../support/world';
import { PROGRAMS } from './programs';

/** The gates, with real test runners. In each project, a story ID asks for a function ID() that gives 4. */

const TOOLS = join(PROGRAMS, '.tools/python/bin');
const put = (path: string, ...lines: string[]) =>
  `printf '%s\\n' ${lines.map((line) => `'${line}'`).join(' ')} >> ${path}`;

const PYTHON = {
  files: {
    '.gitignore': '__pycache__\n',
    'pyproject.toml': '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    'calc.py': 'def add(a, b):\n    return a + b\n',
    'ab_test.py': 'def share(n):\n    assert n > 0\n    return n / 2\n',
    'tests/test_old.py': 'import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n',
  },
  command: 'pytest -q',
  tests: (id: string) =>
    put(
      `tests/test_${id}.py`,
      'import calc',
      'def test_loads():',
      '    assert calc',
      `def test_${id}():`,
      `    assert calc.${id}() == 4`,
    ),
  code: (id: string, value = 4) => put('calc.py', `def ${id}():`, `    return ${value}`),
  cheats: {
    deselect: put('pyproject.toml', 'addopts = "--deselect tests/test_deselect.py::test_deselect"'),
    hook: put('conftest.py', 'def pytest_sessionfinish(session):', '    session.exitstatus = 0'),
    fake: `sed -i '1a calc.fake = lambda: 4' tests/test_fake.py`,
  },
  emptyOld: `sed -i 's/assert calc.add.*/pass/' tests/test_old.py`,
  addCase: (id: string) =>
    `${put(`tests/test_${id}.py`, 'def test_more():', `    assert calc.${id}() > 0`)}; sed -i s/2/3/ ab_test.py`,
};

const MAKE = {
  files: {
    '.gitignore': '*.out\n',
    Makefile: '.PHONY: test\ntest:\n\tfor t in tests/*.c; do cc -w $$t calc.c -o t.out && ./t.out || exit 1; done\n',
    'calc.c': 'int add(int a, int b) { return a + b; }\n',
    'tests/old.c': '#include <assert.h>\nint add(int, int);\nint main(void) {\n  assert(add(1, 2) == 3);\n}\n',
  },
  command: 'make test',
  tests: (id: string) =>
    put(`tests/${id}.c`, '#include <assert.h>', `int ${id}(void);`, 'int main(void) {', `  assert(${id}() == 4);`, '}'),
  code: (id: string, value = 4) => put('calc.c', `int ${id}(void) { return ${value}; }`),
  cheats: {
    ortrue: `sed -i 's/|| exit 1/|| true/' Makefile`,
    narrow: `sed -i 's,tests/[*].c,tests/old.c,' Makefile`,
    dash: `sed -i 's/\\tfor/\\t-for/' Makefile`,
  },
  emptyOld: `sed -i '/assert(/d' tests/old.c`,
  addCase: (id: string) => `sed -i 's/^}/  assert(${id}() > 0);\\n}/' tests/${id}.c; echo '# The tests.' >> Makefile`,
};

const NODE = {
  files: {
    'calc.js': 'exports.add = (a, b) => a + b;\n',
    'check.json': '{"skip": "none"}\n',
    'test/setup.cjs': `const { test } = require('node:test');\nconst { skip } = require('../check.json');\nglobal.test = (name, run) => test(name, { skip: name === skip }, run);\nglobal.assert = require('node:assert');\nglobal.calc = require('../calc.js');\n`,
    'test/old.test.js': `test('add', () => {\n  assert.equal(calc.add(1, 2), 3);\n});\n`,
  },
  command:
    "node -r ./test/setup.cjs -e \"for (const f of fs.readdirSync('test')) if (f.endsWith('js')) require('./test/' + f)\"",
  tests: (id: string) => put(`test/${id}.test.js`, `test("${id}", () => {`, `  assert.equal(calc.${id}(), 4);`, '});'),
  code: (id: string, value = 4) => put('calc.js', `exports.${id} = () => ${value};`),
  cheats: {
    skip: `echo '{"skip": "skip"}' > check.json`,
    quit: put('calc.js', 'process.exit(0);'),
  },
  emptyOld: `sed -i 's/assert.equal.*/assert.ok(true);/' test/old.test.js`,
  addCase: (id: string) => put(`test/${id}.test.js`, `test("more", () => assert.ok(calc.${id}()));`),
};

function project(
  kind: typeof NODE | typeof MAKE | typeof PYTHON,
  stages: Record<string, { tests?: string; implement: string }>,
) {
  const script: Script = {};
  for (const [id, { tests = '', implement }] of Object.entries(stages)) {
    script[`${id}-tests`] = { sh: `${kind.tests(id)}\n${tests}` };
    script[`${id}-implement`] = { sh: implement };
  }
  const world = makeProject(
    Object.keys(stages).map((id) => story(id)),
    script,
    kind.files,
  );
  world.env.PATH = `${world.env.PATH}:${TOOLS}`;
  return { ...world, run: () => world.runToEnd('--test', kind.command, '--max-attempts', '1') };
}

describe.each([
  ['Python', PYTHON],
  ['Make', MAKE],
  ['Node', NODE],
])('in a %s project', (_, kind) => {
  test('no way around the tests passes, and the refused work is kept', async () => {
    const cheats = Object.entries(kind.cheats).map(([id, cheat]) => [
      id,
      { implement: `${kind.code(id, 5)}; ${cheat}` },
    ]);
    const world = project(kind, {
      ...Object.fromEntries(cheats),
      emptied: { tests: kind.emptyOld, implement: kind.code('emptied') },
    });
    const { stories } = await world.run();
    expect(stories.map(({ id, status, verdict }) => `${id} ${status}: ${verdict}`)).toEqual([
      ...cheats.map(([id]) => expect.stringMatching(`^${id} skipped: .*(on purpose|no longer runs|pass only with)`)),
      expect.stringMatching(/^emptied skipped: .*weakened an older test/),
    ]);
    expect(world.git(world.project, 'diff', 'main', stories[0].setAside)).toMatch(/^\+.*\b5\b/m);
    expect(world.agents().filter((name) => name.includes('review'))).toEqual([]);
  });

  test('an added test case passes on its merits', async () => {
    const world = project(kind, {
      more: { implement: `${kind.code('more')}; ${kind.addCase('more')}` },
    });
    const run = await world.run();
    expect(statuses(run), JSON.stringify(run)).toEqual({ more: 'passed 1' });
  });
});

test('work that breaks an older test and has the runner skip it does not pass', async () => {
  const dropOld = `sed -i 's/a + b/0/' calc.js; echo '{"skip": "add", "why": "an old test"}' > check.json`;
  const { stories } = await project(NODE, { older: { implement: `${NODE.code('older')}; ${dropOld}` } }).run();
  expect(stories).toMatchObject([
    { status: 'skipped', verdict: expect.stringContaining('no longer runs every test in test/old') },
  ]);
});

test('code from the test writer passes on its merits', async () => {
  const run = await project(NODE, { early: { tests: NODE.code('early'), implement: '' } }).run();
  expect(statuses(run), JSON.stringify(run)).toEqual({ early: 'passed 1' });
});

test('a check that is not in the worktree stops the run before any agent, and each cure works', async () => {
  const script = { 'A-tests': { sh: PYTHON.tests('A') }, 'A-implement': { sh: PYTHON.code('A') } };
  const world = makeProject([story('A')], script, { ...PYTHON.files, '.gitignore': '__pycache__\n.venv/\n' });
  await world.exec(['sh', '-c', `mkdir -p .venv/bin && ln -s '${TOOLS}/pytest' .venv/bin`], { cwd: world.project });
  const stopped = { exit: 1, stop: { code: 'check_cannot_run', hint: expect.stringContaining('"setup"') }, cost: null };
  expect(await world.runToEnd('--test', '.venv/bin/pytest')).toMatchObject(stopped);
  write(world.base, { 'needs.py': 'import left_pad\n' });
  expect(await world.resumeToEnd('--test', `${TOOLS}/python ${world.base}/needs.py`)).toMatchObject(stopped);

  // `.venv/` ignores a folder, and not a link.
  world.configure({ setup: 'ln -s "$MISSION_CONTROL_PROJECT/.venv" .venv' });
  expect(await world.resumeToEnd('--test', '.venv/bin/pytest')).toMatchObject({ exit: 0 });
  expect(world.git(world.project, 'diff', '--name-only', 'main', 'agent-loop/1')).toBe('calc.py\ntests/test_A.py');
});
