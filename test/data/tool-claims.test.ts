import { expect, test } from 'vitest';
import { Claim } from '../../src/core/authorship/claims';
import { reachOf } from '../../src/domain/tools';

const ROOT = '/nowhere/[shop]';
const FILES = ['a.txt', 'b.txt', '.env', 'docs/a.txt', 'docs/guide.md', 'src/x.js', 'src/deep/y.js', 'test/x.js'];
const VISIBLE = FILES.filter((path) => path !== '.env');
const SRC = ['src/x.js', 'src/deep/y.js'];

function claimOf(tool: string, input: unknown, more = {}) {
  const use = { id: '1', tool, subject: '', reach: reachOf(tool, input), startedAt: 0, state: 'ok' as const, ...more };
  return new Claim({ goesOn: false, ...use }, { root: ROOT, cwd: ROOT, isOwn: false });
}

const edit = (path: string) => ({ path, from: '100644 1', to: '100644 2' });
const namedBy = (claim: Claim) => FILES.filter((path) => claim.names(edit(path)));

test.each([
  ['sed -i s/a/b/ *.txt', ['a.txt', 'b.txt']],
  ['sed -i.bak -e s/a/b/ src/*.js', ['src/x.js']],
  ['perl -pi -e "s/a/b/" {a,b}.txt', ['a.txt', 'b.txt']],
  ['cd docs && echo hi >> a.txt', ['docs/a.txt']],
  ['(cd docs; touch guide.md)\ntouch a.txt', ['a.txt', 'docs/guide.md']],
  ['rm -rf src', SRC],
  ['rm -rf *', VISIBLE],
  ['mv src lib', SRC],
  ['./codemod src/*.js b.txt', ['b.txt', 'src/x.js']],
  ['rg -l old | xargs sed -i s/old/new/', VISIBLE],
  ['git apply <<EOF\n--- a/b.txt\n+++ b/b.txt\nEOF', ['b.txt']],
  ['cp a.txt docs', ['docs/a.txt']],
  ['cp /tmp/b.txt .', ['b.txt']],
  ['cp -r /tmp/template/. docs', ['docs/a.txt', 'docs/guide.md']],
  ['for f in src/*.js b.txt; do sed -i s/a/b/ "$f"; done', ['b.txt', 'src/x.js']],
  ['find src -name "*.js" -exec sed -i s/a/b/ {} +', SRC],
  ['find . -name "*.md" -delete', ['docs/guide.md']],
  ['find src -type f | while read f; do echo >> $f; done', SRC],
  ['grep -rl old src | xargs sed -i s/old/new/', SRC],
  ['sed -i s/a/b/ $(git ls-files "*.md")', ['docs/guide.md']],
  ['npx prettier --write "src/**/*.js"', SRC],
  ['uv run ruff format .', FILES],
  ['git checkout -- docs', ['docs/a.txt', 'docs/guide.md']],
  ['git -C docs rm a.txt', ['docs/a.txt']],
  ['bash -lc "rm .env"', ['.env']],
  ['python3 - <<EOF\nopen("b.txt", "w")\nEOF', ['b.txt']],
  ['pushd docs; make; popd; rm a.txt', ['a.txt']],
  ['HERE=$(cd docs && pwd); rm a.txt', ['a.txt']],
  ['bash -c "cd docs && make"; rm a.txt', ['a.txt']],
  ['cd docs && npm start & rm a.txt', ['a.txt']],
  ['cd docs | cat; rm a.txt', ['a.txt']],
  ['ruff check --fix --exclude test src', SRC],
  ['prettier --write --ignore-path a.txt src', SRC],
  ['git clean -fd -e docs src', SRC],
  ['git restore -s docs a.txt', ['a.txt']],
  ['clang-format -i src/x.js', ['src/x.js']],
  ['unzip -q /tmp/x.zip -d src', SRC],
  ['./generate --out=src/deep', ['src/deep/y.js']],
  ['cat > a.txt <<EOF\nSee "b.txt".\nrm -rf src\nEOF', ['a.txt']],
])('the shell line %j names what it writes', (command, paths) => {
  expect(namedBy(claimOf('Bash', { command }))).toEqual(paths);
});

test.each(
  [
    'cat b.txt | wc -l',
    'sed -n 1,5p b.txt',
    'grep -rn x . && ls src',
    `cd "${ROOT}" && npm test`,
    'make docs',
    'pytest test/',
    'node src/x.js',
    'npx prettier --check .',
    'git add . && git commit -m "Mend b.txt"',
    'git checkout docs',
    'mkdir -p src',
    './analyse .',
    'cp b.txt "$BACKUP"',
    'cd "$ELSEWHERE" && rm a.txt',
    'for f in *.txt; do wc $f; done',
    'find . -name "*.js" -exec grep x {} +',
    'echo "rm a.txt" # rm b.txt',
    'if ( unbalanced "',
    'find . -type d -name __pycache__ -prune -exec rm -rf {} +',
    'find . -type d -empty -delete',
    'find . -path "*/migrations/*.pyc" -delete',
    'grep -rl old . | xargs rm',
    'pandoc b.txt -o out.html',
    `python3 -c 'open("out", "w").write("*" * 40)'`,
    `python3 -c 'print(open("b.txt").read())'`,
    'npx madge --circular src',
    'git clean -nd src',
    'git restore -S src',
    'npm test -w src',
    'python3 -m http.server -d docs',
    'psql -d src -c "select 1"',
    'goimports -l .',
    'clang-format src/x.js',
    'isort -c .',
    'rsync -an src/ docs/',
    'git stash show -p -- src',
    'gh pr create --title fix --body docs',
    'find . -name "*.md" -path "./tmp/*" -delete',
    'find . -name "*.txt" -size 0 -delete',
    `python3 -c 'print(json.dumps(json.load(open("b.txt"))))'`,
    './match "([a-z.]+)+@" "*a*a*a*a*a*a*a*a*"',
    `echo ${'$('.repeat(5000)}`,
  ].map((command) => [command.slice(0, 80), command]),
)('the shell line %j names no file as one to write', (_, command) => {
  expect(namedBy(claimOf('Bash', { command }))).toEqual([]);
});

test.each([
  ['write', { path: 'a.txt' }, ['a.txt']],
  ['edit', { path: '@docs/a.txt' }, ['docs/a.txt']],
  ['Edit', { file_path: `${ROOT}/src/x.js`, old_string: 'b.txt' }, ['src/x.js']],
  ['apply_patch', { command: '*** Update File: a.txt\n*** Move to: docs/a.txt\n+b.txt' }, ['a.txt', 'docs/a.txt']],
  ['exec_command', { cmd: 'rm a.txt', workdir: 'docs' }, ['docs/a.txt']],
  ['shell', { command: ['bash', '-lc', 'rm b.txt'] }, ['b.txt']],
  ['Read', { file_path: 'a.txt' }, []],
  ['mcp__files__read_file', { path: 'a.txt' }, []],
  ['mcp__files__directory_tree', { path: 'src' }, []],
  ['mcp__files__write_file', { path: 'a.txt' }, ['a.txt']],
])('%s with %j names what it writes', (tool, input, paths) => {
  expect(namedBy(claimOf(tool, input))).toEqual(paths);
});

test('paths count from the folder that the harness was in', () => {
  expect(namedBy(claimOf('Bash', { command: 'rm a.txt' }, { cwd: `${ROOT}/docs` }))).toEqual(['docs/a.txt']);
});

test('an edit that failed names nothing', () => {
  expect(namedBy(claimOf('Edit', { file_path: 'a.txt' }, { state: 'failed' }))).toEqual([]);
});

test('a shell line that the user refused names nothing', () => {
  const refused = { state: 'failed', message: "The user doesn't want to proceed with this tool use." };
  expect(namedBy(claimOf('Bash', { command: 'rm -rf src a.txt' }, refused))).toEqual([]);
});

test('a line whose tests fail still names what it edited', () => {
  const failed = { state: 'failed', message: 'Exit code 1\n ! [rejected] main' };
  expect(namedBy(claimOf('Bash', { command: 'sed -i s/a/b/ *.txt && npm test' }, failed))).toEqual(['a.txt', 'b.txt']);
});

test.each([500, 9000])('a folder does not account for a change at %d, outside the time of its call', (madeBy) => {
  const claim = claimOf('Bash', { command: 'git checkout -- .' }, { startedAt: 1000, endedAt: 2000 });
  expect(claim.names({ ...edit('a.txt'), madeBy })).toBe(false);
});

test.each([500, 9000])('a program that may only read a file does not account for its change at %d', (madeBy) => {
  const claim = claimOf('Bash', { command: 'npx markdownlint a.txt' }, { startedAt: 1000, endedAt: 2000 });
  expect(claim.names({ ...edit('a.txt'), madeBy })).toBe(false);
});

test('a file of the same name in another folder is not named', () => {
  expect(namedBy(claimOf('Write', { file_path: '/nowhere/else/a.txt' }, { cwd: '/' }))).toEqual([]);
});

test('a formatter that is given a folder does not account for a new file in it', () => {
  expect(claimOf('bash', { command: 'prettier --write .' }).names({ ...edit('thesis.md'), from: null })).toBe(false);
});

test.each([
  ['Bash', true],
  ['Agent', true],
  ['mcp__db__export', true],
  ['Write', false],
  ['WebFetch', false],
  ['TodoWrite', false],
])('whether %s can write a file that it does not name: %s', (tool, can) => {
  expect(claimOf(tool, { file_path: 'a.txt' }).mayHaveMade(edit('b.txt'))).toBe(can);
});
