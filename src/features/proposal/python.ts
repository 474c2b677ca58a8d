import { parse } from 'smol-toml';
import * as v from 'valibot';
import { orLog } from '../../data/os/debug-log';
import type { ProjectSettings } from '../../domain/project';
import { PORT, type Proposer, type RepoFiles } from './repo-files';

const table = v.optional(v.record(v.string(), v.unknown()));
const PyprojectSchema = v.object({
  project: v.optional(v.object({ 'optional-dependencies': table })),
  'build-system': table,
  'dependency-groups': table,
  tool: table,
});
type Pyproject = v.InferOutput<typeof PyprojectSchema>;

const FOR_DEVELOPERS = /^(dev|develop|development|test|tests|testing|lint)$/;
const REQUIREMENTS = /^((dev|test)[-_])?requirements([-_](dev|tests?))?\.txt$/;
const COMPILES = /maturin|scikit|meson|cython|pybind/i;
const ENTRY_FILES = ['app.py', 'main.py', 'server.py', 'wsgi.py', 'asgi.py', 'web.py', '__init__.py', '__main__.py'];

/** How the packages are installed, and how a program among them is run. */
interface Installer extends Pick<ProjectSettings, 'setup' | 'env'> {
  run: string;
}

function namedFor(groups: object = {}): string[] {
  return Object.keys(groups).filter((name) => FOR_DEVELOPERS.test(name));
}

function requirementsIn(files: RepoFiles): string[] {
  const nested = files.inside('requirements').names.filter((name) => /^(base|dev|local|tests?)\.txt$/.test(name));
  return [...files.names.filter((name) => REQUIREMENTS.test(name)), ...nested.map((name) => `requirements/${name}`)];
}

function activating(venv: string): Record<string, string> {
  return { VIRTUAL_ENV: `$MISSION_CONTROL_WORKTREE/${venv}`, PATH: '$VIRTUAL_ENV/bin:$PATH' };
}

function pip(files: RepoFiles, pyproject: Pyproject, lacksPytest: boolean): Installer {
  const venv = ['.venv', 'venv', 'env'].find((name) => files.inside(name).has('pyvenv.cfg')) ?? '.venv';
  const extras = namedFor(pyproject.project?.['optional-dependencies']);
  // An application may have a pyproject.toml that pip cannot build.
  const isPackage =
    files.has('setup.py') || !!pyproject['build-system'] || (!!pyproject.project && !requirementsIn(files).length);
  const grouped = namedFor(pyproject['dependency-groups']).flatMap((name) => pyproject['dependency-groups']?.[name]);
  const wanted = [
    ...requirementsIn(files).map((name) => `-r ${name}`),
    ...(isPackage ? [extras.length ? `-e '.[${extras}]'` : '-e .'] : []),
    // Older versions of pip have no --group.
    ...grouped.flatMap((each) => (typeof each === 'string' && /^\w[\w\s.,<>=!~[\]*-]*$/.test(each) ? `'${each}'` : [])),
    ...(lacksPytest ? ['pytest'] : []),
  ];
  const isIgnored = new RegExp(`^(\\*\\*)?/?${venv.replace('.', '\\.')}\\*?/?\\s*$`, 'm').test(
    files.text('.gitignore'),
  );
  const steps = [
    `python3 -m venv ${venv}`,
    !isIgnored && `echo '*' > ${venv}/.gitignore`,
    wanted.length > 0 && `${venv}/bin/pip install -q ${wanted.join(' ')}`,
  ];
  return {
    setup: steps.filter(Boolean).join(' && '),
    run: `${venv}/bin/`,
    env: activating(venv),
  };
}

function installerOf(files: RepoFiles, pyproject: Pyproject, lacksPytest: boolean): Installer {
  const extras = namedFor(pyproject.project?.['optional-dependencies']);
  const env = activating('.venv');
  if (files.has('uv.lock') || (pyproject.tool?.uv && !files.has('poetry.lock'))) {
    const groups = namedFor(pyproject['dependency-groups']).filter((name) => name !== 'dev');
    const flags = [
      ...(files.tracks('uv.lock') ? ['--locked'] : []),
      ...extras.map((name) => `--extra ${name}`),
      ...groups.map((name) => `--group ${name}`),
    ];
    return {
      setup: ['uv sync', ...flags].join(' ') + (lacksPytest ? ' && uv pip install -q pytest' : ''),
      run: '.venv/bin/',
      // The user's own may name an environment outside the checkout.
      env: { ...env, UV_PROJECT_ENVIRONMENT: '.venv' },
    };
  }
  if (!files.has('poetry.lock') && !pyproject.tool?.poetry) return pip(files, pyproject, lacksPytest);
  // poetry would install into an environment that is active, which may be the user's own.
  const setup = ['env -u VIRTUAL_ENV -u CONDA_PREFIX poetry install', ...extras.map((name) => `--extras ${name}`)].join(
    ' ',
  );
  return { setup, run: '.venv/bin/', env: { ...env, POETRY_VIRTUALENVS_IN_PROJECT: 'true' } };
}

/** Each file that may hold a web application, by the name that it is imported as. */
function entriesIn(files: RepoFiles): { module: string; text: string }[] {
  const inFolder = (folder: RepoFiles, parts: string[]): { module: string; text: string }[] =>
    ENTRY_FILES.filter((name) => folder.has(name)).map((name) => ({
      module: [...parts, ...(name.startsWith('__') ? [] : [name.slice(0, -3)])].join('.'),
      text: folder.text(name),
    }));
  const packages = [files, files.inside('src')].flatMap((root) =>
    root.names
      .filter((name) => /^[a-z]\w*$/i.test(name) && !/^(tests?|src|docs?|examples?|v?env)$/.test(name))
      .flatMap((name) => inFolder(root.inside(name), [name])),
  );
  return [...inFolder(files, []), ...packages].filter(({ module }) => module);
}

function devOf(files: RepoFiles, run: string): string | undefined {
  if (files.has('manage.py')) return `${run}python manage.py runserver ${PORT}`;
  const commands = entriesIn(files).flatMap(({ module, text }) => {
    const asgi = /^(\w+)(?::.+)? = (?:FastAPI|Starlette|Litestar)\(/m.exec(text)?.[1];
    if (asgi) return `${run}uvicorn ${module}:${asgi} --reload --port ${PORT}`;
    if (/= Flask\(/.test(text)) return `${run}flask --app ${module} run --reload --port ${PORT}`;
    return /['"]PORT['"]/.test(text) ? `${run}python -m ${module}` : [];
  });
  return commands[0];
}

export const proposePython: Proposer = (files) => {
  const inputs = [
    ...['pyproject.toml', 'setup.py', 'setup.cfg', 'uv.lock', 'poetry.lock'].filter((name) => files.has(name)),
    ...requirementsIn(files),
  ];
  const parsed =
    orLog('reading pyproject.toml', () => v.parse(PyprojectSchema, parse(files.text('pyproject.toml')))) ?? {};
  if (
    !(
      parsed.project ||
      parsed['build-system'] ||
      parsed.tool?.poetry ||
      files.has('setup.py') ||
      requirementsIn(files).length
    )
  )
    return undefined;
  const declared = inputs
    .filter((name) => !name.endsWith('.lock'))
    .map((name) => files.text(name))
    .join('\n');
  const needs = (name: string): boolean => new RegExp(`(^|["'\\s])${name}(?=[\\s"'<>=~!;[-]|$)`, 'm').test(declared);
  const folder = ['tests', 'test'].find((name) => files.has(name));
  const place = folder ? files.inside(folder) : files;
  const tests = place.names.filter((name) => /^test_.*\.py$|_test\.py$/.test(name));
  const isUnittest = tests.length > 0 && tests.every((name) => /TestCase\)/.test(place.text(name)));
  const usesPytest = needs('pytest') || (!isUnittest && !files.has('manage.py') && (!!folder || tests.length > 0));
  const { run, ...installer } = installerOf(files, parsed, usesPytest && !needs('pytest'));
  const unittest = files.has('manage.py')
    ? 'manage.py test'
    : isUnittest && `-m unittest discover${folder ? ` -s ${folder}` : ''}`;
  const test = usesPytest ? '-m pytest' : unittest;
  return {
    ...installer,
    setupInputs: files.has('setup.py') || COMPILES.test(declared) ? undefined : inputs,
    checks: { ...(needs('ruff') && { lint: `${run}ruff check` }), ...(test && { test: `${run}python ${test}` }) },
    dev: devOf(files, run),
  };
};
