import { posix } from 'node:path';
import type { RunWorktree } from '../../../core/checkout/run-worktree';
import type { FileChange } from '../../../data/git/commits';
import type { Checks } from '../../../domain/check';
import { scriptsIn } from '../../proposal/package-scripts';
import { asserts, codeLines, INLINE_TEST, isTestFile, startsTest, unformatted } from './test-text';

const RUN_FILE = /(?:(?:^|[;&|]\s*)(?=\.\/)|\b(?:node|tsx|bash|sh|python3?|ruby|perl|php) +)([\w./][\w./-]*)/g;
const LINT_SETTINGS = /(^|\/)(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore|biome\.jsonc?|\.npmrc)$/;
const TAKES_AWAY = /\b(remov|delet|drop|renam|replac|deprecat|retir|no longer|get rid)/i;
const TEST_WORD = /^(assert\w*|expect|raises|self|pytest|to[A-Z]\w*|\w*[eE]quals?|ok|not|test|it|require)$/;

/** The lines of code in `before` that `after` lacks, however it is formatted. */
function lostLines(before: string, after: string): string[] {
  const kept = unformatted(codeLines(after).join(''));
  return codeLines(before).filter((line) => !kept.includes(unformatted(line)));
}

function namesIn(line: string, pattern: RegExp): string[] {
  return (line.match(pattern) ?? []).filter((name) => !TEST_WORD.test(name));
}

function wordsIn(text: string): Set<string> {
  return new Set(text.match(/\w+/g));
}

/**
 * Whether a line of an older test was updated, and not dropped. What it called must still be called, unless the story
 * removes or renames it. So `assert add(1, 2) == 3` may become `assert add(1, 2) == 3.0`, and not `assert True`. A line
 * that calls nothing must keep half of its words.
 */
function isUpdated(line: string, successors: Set<string>, removed: Set<string>): boolean {
  const calls = namesIn(line, /\w+(?=\()/g);
  if (calls.length) return calls.every((name) => successors.has(name)) || calls.some((name) => removed.has(name));
  const words = namesIn(line, /[A-Za-z_]\w+/g);
  return words.filter((word) => successors.has(word) || removed.has(word)).length * 2 >= words.length;
}

/** What the commits alone tell of a way around the tests. mutation.ts finds the other ways, by running the checks. */
export class Guard {
  private readonly worktree: RunWorktree;
  private readonly base: string;
  private readonly scripts: Record<string, string>;
  /** The scripts of package.json that the checks reach. */
  private readonly reached = new Set<string>();
  /** The files that the test command runs as programs, and those that the other checks run. */
  private readonly testPrograms: Set<string>;
  private readonly lintPrograms: Set<string>;

  constructor(worktree: RunWorktree, checks: Checks, base: string) {
    this.worktree = worktree;
    this.base = base;
    this.scripts = scriptsIn(worktree.fileAt(base, 'package.json'));
    this.testPrograms = new Set(this.follow(checks.test));
    this.lintPrograms = new Set([...this.follow(checks.lint), ...this.follow(checks.typecheck)]);
  }

  private follow(command = ''): string[] {
    const words = /\b(npm|pnpm|yarn|bun|run-[sp]|node --run)\b/.test(command) ? command.split(/[\s;&|'"]+/) : [];
    const names = words.filter((word) => Object.hasOwn(this.scripts, word) && !this.reached.has(word));
    const run = names.flatMap((name) => [`pre${name}`, name, `post${name}`]);
    for (const name of run) this.reached.add(name);
    const files = [...command.matchAll(RUN_FILE)].map(([, path = '']) => posix.normalize(path));
    return [...files, ...run.flatMap((name) => this.follow(this.scripts[name]))];
  }

  isTest(path: string, commit: string): boolean {
    return this.testPrograms.has(path) || isTestFile(path, () => this.worktree.fileAt(commit, path));
  }

  private addedLines(to: string, path: string): string[] {
    const lines = this.worktree.diff(this.base, to, path).split('\n');
    return lines.filter((line) => /^\+(?!\+\+ )/.test(line)).map((line) => line.slice(1));
  }

  private changedCommands(from: string, to: string, changes: FileChange[]): string[] {
    const paths = changes.map(({ path }) => path);
    const files = paths.filter((path) => LINT_SETTINGS.test(path) || this.lintPrograms.has(path));
    if (!paths.includes('package.json')) return files;
    const [before, after] = [from, to].map((commit) => scriptsIn(this.worktree.fileAt(commit, 'package.json')));
    const changed = [...this.reached].filter((name) => before?.[name] !== after?.[name]);
    return [...files, ...changed.map((name) => `the script "${name}" in package.json`)];
  }

  /** The files in which the commit `tests` has new or changed tests. */
  testFiles(tests: string): string[] {
    const hasInline = (path: string): boolean => this.addedLines(tests, path).some((line) => INLINE_TEST.test(line));
    const written = this.worktree.changes(this.base, tests).filter(({ how }) => how !== 'D');
    return written.map(({ path }) => path).filter((path) => this.isTest(path, tests) || hasInline(path));
  }

  /** The test writer may update an older test for what the story changes, but neither drop one nor change the commands. */
  harmByTestWriter(tests: string, storyText: string): string[] {
    const changes = this.worktree.changes(this.base, tests);
    const removals = storyText
      .split(/\n|[.;] /)
      .filter((sentence) => TAKES_AWAY.test(sentence))
      .join('\n');
    const removed = wordsIn(removals);
    const harms = ({ how, path }: FileChange): boolean => {
      if (how === 'A' || !this.isTest(path, this.base) || removals.includes(posix.basename(path))) return false;
      const before = this.worktree.fileAt(this.base, path);
      const after = this.worktree.fileAt(tests, path);
      const added = wordsIn(lostLines(after, before).join('\n'));
      const all = wordsIn(codeLines(after).join('\n'));
      const hasAssertions = codeLines(before).some(asserts);
      return lostLines(before, after).some((line) => {
        if (!hasAssertions || asserts(line)) return !isUpdated(line, added, removed);
        return !startsTest(line) && line.includes('(') && !isUpdated(line, all, removed);
      });
    };
    return [...changes.filter(harms).map(({ path }) => path), ...this.changedCommands(this.base, tests, changes)];
  }

  /** The implementer may add tests, also to an existing file. It may not change or remove a line of one. */
  harmByImplementer(tests: string, testFiles: readonly string[], commit: string): string[] {
    const changes = this.worktree.changes(tests, commit);
    const protectedText = (path: string): string => {
      if (this.isTest(path, tests)) return this.worktree.fileAt(tests, path);
      const written = testFiles.includes(path) ? this.addedLines(tests, path) : [];
      return written.slice(written.findIndex((line) => INLINE_TEST.test(line))).join('\n');
    };
    const harms = ({ how, path }: FileChange): boolean => {
      const text = how === 'A' ? '' : protectedText(path);
      return text !== '' && lostLines(text, this.worktree.fileAt(commit, path)).length > 0;
    };
    return [...changes.filter(harms).map(({ path }) => path), ...this.changedCommands(tests, commit, changes)];
  }
}
