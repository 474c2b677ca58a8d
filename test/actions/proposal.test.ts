import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { settingRows } from '../../src/domain/project';
import { expandAll } from '../../src/domain/variables';
import { proposeSettings } from '../../src/features/proposal/propose';
import { write } from '../support/world';

function proposalFor(files: Record<string, string>, untracked: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'mc-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  write(folder, files);
  return Object.fromEntries(settingRows(proposeSettings(folder, untracked)));
}

const PORT = '$MISSION_CONTROL_PORT';
const app = (scripts: object, more = {}) => JSON.stringify({ scripts, dependencies: { a: '1' }, ...more });
const PYPROJECT = '[project]\nname = "shop"\n[project.optional-dependencies]\ndev = ["pytest"]\n';

test.each([
  [
    'npm',
    { 'package.json': app({ dev: 'vite', test: 'vitest' }), 'package-lock.json': '' },
    { setup: 'npm ci', 'checks.test': 'npm run test', dev: `npm run dev -- --port ${PORT} --strictPort` },
  ],
  [
    'npm with no lock file',
    { 'package.json': `\ufeff${app({ start: 'node .' })}` },
    { setup: 'npm install --no-package-lock', dev: 'npm run start', 'env.PORT': PORT },
  ],
  [
    'pnpm',
    { 'package.json': app({ dev: 'next dev -p 3000' }), 'pnpm-lock.yaml': '' },
    { setup: 'pnpm install --frozen-lockfile', dev: `pnpm run dev --port ${PORT}` },
  ],
  ['yarn 1', { 'package.json': app({}), 'yarn.lock': '' }, { setup: 'yarn install --frozen-lockfile' }],
  ['a later yarn', { 'package.json': app({}), 'yarn.lock': '__metadata:\n' }, { setup: 'yarn install --immutable' }],
  [
    'bun',
    { 'package.json': app({ lint: 'biome check' }), 'bun.lock': '' },
    { setup: 'bun install --frozen-lockfile', 'checks.lint': 'bun run lint' },
  ],
  [
    'the manager that is named',
    { 'package.json': app({}, { packageManager: 'pnpm@9.0.0' }), 'package-lock.json': '' },
    { setup: 'pnpm install' },
  ],
  [
    'uv',
    { 'pyproject.toml': PYPROJECT, 'uv.lock': '', 'app/main.py': 'api = FastAPI()\n' },
    { setup: 'uv sync --locked --extra dev', dev: `.venv/bin/uvicorn app.main:api --reload --port ${PORT}` },
  ],
  [
    'poetry',
    { 'pyproject.toml': '[tool.poetry]\n', 'manage.py': '' },
    { setup: expect.stringContaining('poetry install'), 'checks.test': '.venv/bin/python manage.py test' },
  ],
  [
    'pip',
    { 'pyproject.toml': PYPROJECT, '.gitignore': '.venv/\n' },
    {
      setup: "python3 -m venv .venv && .venv/bin/pip install -q -e '.[dev]'",
      'checks.test': '.venv/bin/python -m pytest',
    },
  ],
  ['Cargo', { 'Cargo.toml': '[workspace]\n' }, { setup: 'cargo fetch', 'checks.test': 'cargo test --workspace' }],
  [
    'Go',
    { 'go.mod': '', 'cmd/web/main.go': 'http.ListenAndServe' },
    { setup: 'go mod download', 'checks.test': 'go test ./...', dev: 'go run ./cmd/web' },
  ],
  [
    'Make',
    { Makefile: 'deps:\ncheck: all\nserve:\n' },
    { setup: 'make deps', 'checks.test': 'make check', dev: 'make serve' },
  ],
  [
    'a repo of two parts',
    { 'web/package.json': app({}), 'api/go.mod': '' },
    { setup: '(cd web && npm install --no-package-lock) && (cd api && go mod download)' },
  ],
])('%s gets its own commands', (_, files, expected) => {
  expect(proposalFor(files)).toMatchObject(expected);
});

test('a lock file that no worktree will have is not relied on', () => {
  const files = { 'package.json': app({}), 'package-lock.json': '', 'bun.lock': '' };
  expect(proposalFor(files, ['bun.lock']).setup).toBe('npm ci');
  expect(proposalFor(files, ['bun.lock', 'package-lock.json']).setup).toBe('bun install');
  expect(proposalFor({ 'pyproject.toml': '[project]', 'uv.lock': '' }, ['uv.lock']).setup).toBe('uv sync');
});

test.each(['vite build --watch', 'webpack --watch', 'vite & node api.js', 'vite | tee log'])(
  '%s gets no port',
  (dev) => {
    expect(proposalFor({ 'package.json': app({ dev }) }).dev).toBe('npm run dev');
  },
);

test('`make install` is never proposed', () => {
  expect(proposalFor({ Makefile: 'install:\ntest := 1\n' })).toEqual({});
});

test('an install that builds code is not said to depend on the lock file alone', () => {
  expect(proposalFor({ 'package.json': app({ prepare: 'tsc' }), 'package-lock.json': '' }).setupInputs).toBeUndefined();
});

test('a value of `env` names other variables, and runs nothing', () => {
  const env = { A: '$PORT', B: '$((PORT + 1))', C: `\${NONE:-x}:$A`, D: '$$A `id` $(id)' };
  expect(expandAll(env, { PORT: '20000' })).toEqual({ A: '20000', B: '20001', C: 'x:20000', D: '$A `id` $(id)' });
});
