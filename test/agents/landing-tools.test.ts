import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { oneAgent } from '../land/support';
import { makeProject, statuses, story } from '../pipeline/project';
import { sh } from '../support/recorded';
import { makeWorld, read } from '../support/world';
import { addGitHub } from './github';
import { PACKAGES, PYTHON, PYTHON_BIN, WORKSPACE } from './projects';

/** Checks and hooks, with the real pip, npm, husky, lint-staged and pre-commit. */

const verdictOf = async (world, env = {}) => JSON.parse((await world.run(['check', 'a', '--json'], { env })).stdout);

describe("with an editable install of the user's checkout", () => {
  const active = (venv: string) => ({ VIRTUAL_ENV: venv, PATH: `${venv}/bin:${process.env.PATH}` });
  const inProject = '.venv/bin/python -m pytest -q';
  const WAYS = {
    'in the active environment': { test: 'python -m pytest -q', isActive: true },
    'in an active environment outside the project': {
      test: 'PYTHONPATH=. python -m pytest -q',
      isActive: true,
      venv: '../env',
    },
    'that a script chooses': { test: 'env=$(dirname PROJECT)/env; $env/bin/python -m pytest -q', venv: '../env' },
    'that the command names': { test: `PROJECT/${inProject}` },
    'that .worktreeinclude copies': {
      test: '.venv/bin/test',
      before: `echo .venv > .worktreeinclude
      printf '#!%s/.venv/bin/python\\nimport shop\\nassert shop.PRICE == 1\\n' "$PWD" > .venv/bin/test; chmod +x .venv/bin/test`,
    },
    'that setup links': { test: inProject, setup: 'ln -s "$MISSION_CONTROL_PROJECT/.venv" .venv' },
  };

  test.for(Object.keys(WAYS))("%s, the agent's code is tested", async (way) => {
    const { test, setup, before = '', venv = '.venv', isActive = false } = WAYS[way];
    const world = makeWorld();
    const project = join(world.base, 'project');
    const config = { setup, checks: { test: test.replace('PROJECT', project) } };
    const { a, user } = await oneAgent(
      { config, files: PYTHON.files, before: `${PYTHON.install(venv)}\n${before}` },
      world,
    );
    const env = isActive ? active(join(project, venv)) : {};
    a.turn(PYTHON.broken);
    expect(await verdictOf(world, env)).toMatchObject({
      passed: false,
      output: expect.stringContaining('AssertionError'),
    });
    a.turn(PYTHON.sound);
    expect(await verdictOf(world, env)).toMatchObject({ passed: true });
    a.turn('rm -r src/shop');
    expect(await verdictOf(world, env)).toMatchObject({ passed: false });
    expect(user(`${venv}/bin/python -c "import shop; print(shop.__file__)"`)).toBe(`${project}/src/shop/__init__.py`);
  });

  test('for the user alone, the check is refused, and an environment of its own is the cure', async () => {
    const before = `${PYTHON_BIN}/python -m pip -q install --user --no-index --no-build-isolation -e .`;
    const { world, a, configure } = await oneAgent({
      config: { checks: { test: 'pytest -q' } },
      files: PYTHON.files,
      before,
    });
    const env = { PATH: `${PYTHON_BIN}:${process.env.PATH}` };
    a.turn(PYTHON.broken);
    expect(await world.refusal(['check', 'a'], { env })).toMatchObject({
      code: 'leads_back',
      hint: expect.stringContaining('venv'),
    });
    configure({ setup: PYTHON.install(), checks: { test: inProject } });
    expect(await verdictOf(world, env)).toMatchObject({
      passed: false,
      output: expect.stringContaining('AssertionError'),
    });
  });

  test('a story passes or fails on its own code', async () => {
    const tests = { sh: 'printf "import shop\\ndef test_tax():\\n    assert shop.TAX == 0\\n" > tests/test_tax.py' };
    const script = {
      'A-tests': tests,
      'A-implement-1': { sh: 'printf "PRICE = 2\\nTAX = 0\\n" > src/shop/__init__.py' },
      'A-implement-2': { sh: PYTHON.sound },
    };
    const world = makeProject([story('A')], script, PYTHON.files);
    sh(world, world.project, PYTHON.install());
    world.env.PATH = `${world.project}/.venv/bin:${world.env.PATH}`;
    expect(statuses(await world.runToEnd('--test', 'python -m pytest -q'))).toEqual({ A: 'passed 2' });
  });
});

test('linked packages that lead back to a workspace are refused, and npm ci is the cure', async () => {
  const config = { setup: 'ln -s "$MISSION_CONTROL_PROJECT/node_modules" .', checks: { test: 'npm test' } };
  const { world, a, configure } = await oneAgent({ config, files: WORKSPACE.files, before: WORKSPACE.install });
  a.turn(WORKSPACE.broken);
  expect(await world.refusal(['check', 'a'])).toMatchObject({
    code: 'leads_back',
    hint: expect.stringContaining('npm ci'),
  });
  configure({ ...config, setup: 'npm ci', setupInputs: ['package-lock.json'] });
  expect(await verdictOf(world)).toMatchObject({ passed: false, output: expect.stringContaining('AssertionError') });
  a.turn(WORKSPACE.sound);
  expect(await verdictOf(world)).toMatchObject({ passed: true });
});

describe('with husky and lint-staged', () => {
  const files = {
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({ 'lint-staged': { '*.js': 'prettier --write' } }),
    '.husky/pre-commit': 'lint-staged\n',
  };
  const install = `mkdir -p node_modules/.bin; ln -s ${PACKAGES}/.bin/husky ${PACKAGES}/.bin/lint-staged ${PACKAGES}/.bin/prettier node_modules/.bin
    node_modules/.bin/husky`;

  test.for([
    ["the user's packages, beside a setup that installs none", { setup: 'true' }],
    ['those that setup installs', { setup: install }],
  ] as const)('the hook formats the commit with %s', async ([, config]) => {
    const { world, project, a, user } = await oneAgent({ config, files, before: install });
    a.turn('echo "let   a=1" > a.js');
    user('echo "let   b=2" > b.js; git add b.js');
    await world.json(['merge', 'a', '--commit', '--rm', '--yes']);
    expect(user('git show HEAD:a.js; git status -s; git stash list')).toBe('let a = 1;\nA  b.js');
    expect(read(project, 'b.js')).toBe('let   b=2\n');
  });

  test('the hook runs for a pull request too', async () => {
    const world = makeWorld();
    const github = await addGitHub(world);
    const { project, a } = await oneAgent({ files, before: install }, world);
    github.host(project, 'una', 'origin');
    for (const line of ['let   a=1', 'let   a=2']) {
      a.turn(`echo "${line}" > a.js`);
      await world.json(['merge', 'a', '--pr', '--yes']);
    }
    expect(github.git('una', 'show', 'agent/a~:a.js', 'agent/a:a.js')).toBe('let a = 1;\nlet a = 2;');
  });
});

test("pre-commit's fixer refuses once, and its change lands", async () => {
  const fixer = { id: 'trim', name: 'trim', entry: 'sed -i "s/ *$//"', language: 'system', files: '\\.txt$' };
  const files = { '.pre-commit-config.yaml': JSON.stringify({ repos: [{ repo: 'local', hooks: [fixer] }] }) };
  const { world, a, user } = await oneAgent({ files, before: `${PYTHON_BIN}/pre-commit install` });
  a.turn('echo "spaces   " > a.txt');
  await world.json(['merge', 'a', '--commit', '--rm', '--yes']);
  expect(user('git show HEAD:a.txt; cat a.txt; git status -s')).toBe('spaces\nspaces');
});
