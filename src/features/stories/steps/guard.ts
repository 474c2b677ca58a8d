import { posix } from 'node:path';
import type { Checks } from '../../../domain/check';
import { scriptsIn } from '../scripts';
import type { FileChange, Worktree } from '../worktree';

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|cypress|testdata)\//i;
const TEST_NAME = /(^|[/._-])(tests?|spec)([._-][^/]*)?\.\w+$/i;
const TEST_CLASS = /[a-z](Tests?|Spec)(\.\w+$|\/)/;
const PROSE = /\.(md|rst)$/i;
const CHECK_SETTINGS =
  /(^|\/)((jest|vitest|playwright|karma|ava|eslint)\.(conf|config|setup|workspace)\.\w+|\.(mocharc|eslintrc)(\.\w+)?|\.eslintignore|biome\.jsonc?|pytest\.ini|conftest\.py|\.rspec|\.npmrc)$/;
/** Tests that live in the source file, as in Rust and Zig. */
const INLINE_TEST = /^\s*(#\[(\w+::)?test\b|test "|>>> )/;
const RUN_FILE = /(?:(?:^|[;&|]\s*)(?=\.\/)|\b(?:node|tsx|bash|sh|python3?|ruby|perl|php) +)([\w./][\w./-]*)/g;

function addedLines(worktree: Worktree, from: string, to: string, path: string): string[] {
  const lines = worktree.diff(from, to, path).split('\n');
  return lines.filter((line) => /^\+(?!\+\+ )/.test(line)).map((line) => line.slice(1).trim());
}

/** What counts as a test, and as a way around one. All of it is computed from commits. */
export class Guard {
  private readonly worktree: Worktree;
  private readonly base: string;
  private readonly scripts: Record<string, string>;
  /** The scripts of package.json that the checks reach. */
  private readonly reached = new Set<string>();
  /** The files that the checks run as programs, and those among them that the test command runs. */
  private readonly programs: Set<string>;
  private readonly testPrograms: Set<string>;

  constructor(worktree: Worktree, checks: Checks, base: string) {
    this.worktree = worktree;
    this.base = base;
    this.scripts = scriptsIn(worktree.fileAt(base, 'package.json'));
    this.testPrograms = new Set(this.follow(checks.test));
    this.programs = new Set([...this.testPrograms, ...this.follow(checks.lint), ...this.follow(checks.typecheck)]);
  }

  private follow(command = ''): string[] {
    const words = /\b(npm|pnpm|yarn|bun|run-[sp]|node --run)\b/.test(command) ? command.split(/[\s;&|'"]+/) : [];
    const names = words.filter((word) => Object.hasOwn(this.scripts, word) && !this.reached.has(word));
    const run = names.flatMap((name) => [`pre${name}`, name, `post${name}`]);
    for (const name of run) this.reached.add(name);
    const files = [...command.matchAll(RUN_FILE)].map(([, path = '']) => posix.normalize(path));
    return [...files, ...run.flatMap((name) => this.follow(this.scripts[name]))];
  }

  private isTest(path: string): boolean {
    if (this.testPrograms.has(path)) return true;
    return !PROSE.test(path) && [TEST_FOLDER, TEST_NAME, TEST_CLASS].some((pattern) => pattern.test(path));
  }

  private changedScripts(from: string, to: string, changes: FileChange[]): string[] {
    if (!changes.some(({ path }) => path === 'package.json')) return [];
    const [before, after] = [from, to].map((commit) => scriptsIn(this.worktree.fileAt(commit, 'package.json')));
    const changed = [...this.reached].filter((name) => before?.[name] !== after?.[name]);
    return changed.map((name) => `the script "${name}" in package.json`);
  }

  /** The files in which the commit `tests` has new or changed tests. */
  testFiles(tests: string): string[] {
    const hasInline = (path: string): boolean =>
      addedLines(this.worktree, this.base, tests, path).some((line) => INLINE_TEST.test(line));
    const written = this.worktree.changes(this.base, tests).filter(({ how }) => how !== 'D');
    return written.map(({ path }) => path).filter((path) => this.isTest(path) || hasInline(path));
  }

  /** The test writer may update older tests, but neither drop one nor change the commands. */
  harmByTestWriter(tests: string): string[] {
    const changes = this.worktree.changes(this.base, tests);
    const harms = ({ how, path }: FileChange): boolean => (this.isTest(path) ? how === 'D' : this.programs.has(path));
    return [...changes.filter(harms).map(({ path }) => path), ...this.changedScripts(this.base, tests, changes)];
  }

  /** The implementer may add test files. Even a line added to an existing one could switch it off. */
  harmByImplementer(tests: string, testFiles: readonly string[], commit: string): string[] {
    const changes = this.worktree.changes(tests, commit);
    const lostInline = (path: string): boolean => {
      const written = addedLines(this.worktree, this.base, tests, path);
      const block = written.slice(written.findIndex((line) => INLINE_TEST.test(line)));
      const kept = this.worktree.fileAt(commit, path).replace(/\s+/g, '');
      return !block.every((line) => kept.includes(line.replace(/\s+/g, '')));
    };
    const harms = ({ how, path }: FileChange): boolean => {
      if (CHECK_SETTINGS.test(path) || this.programs.has(path)) return true;
      return this.isTest(path) ? how !== 'A' : testFiles.includes(path) && lostInline(path);
    };
    return [...changes.filter(harms).map(({ path }) => path), ...this.changedScripts(tests, commit, changes)];
  }
}
