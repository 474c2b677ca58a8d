/** What we can tell from the text of a test file, in any language. */

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|cypress|testdata)\//i;
const SURE_NAME = /(^|\/)tests?[._-]|\.(test|spec)\.\w+$|[_-]tests?\.(sh|bats)$/i;
/** Source files have such names too, as ab_test.py does. */
const LIKELY_NAME = /[._-](tests?|spec)([._-][^/]*)?\.\w+$|(^|\/)spec[._-]|[a-z](Tests?|Spec)(\.\w+$|\/)/;
const PROSE = /\.(md|rst)$/i;
const SHELL = /\.(sh|bash|bats)$/;

/** Tests that live in the source file, as in Rust and Zig. */
export const INLINE_TEST = /^\s*(#\[(\w+::)?test\b|test "|>>> )/;
const TEST_START =
  /^\s*((async\s+)?def test|func [Tt]est|#\[(\w+::)?test\b|@[Tt]est\b|\[(Fact|Theory|Test)|(it|test) ['"])|(?<![.\w])(it|test)(\.\w+)*\s*\(\s*['"`]|function test/;
const SKIPPED =
  /\b(it|test|describe|t|self|pytest|mark|unittest)\.([sS]kip|todo|xfail|importorskip)|\b(skip|todo): |@skip|#\[ignore|@Disabled/;
const COMMENT = /^\s*(#(?!\[)|\/\/|\/?\*|--\s)/;
const IMPORT =
  /^\s*(import\b|from \S+ import\b|use |using |package |(const|let|var) .*=\s*require\([^)]*\)[.\w]*;?\s*$)/;
/** A quoted text is matched as a whole, so that no word in it is taken for an assertion. */
const ASSERTION = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b(assert\w*|expect|raises)(?=!?\(|\.\w)|\b(assert) +(?![=,}])/g;

/** One test of a file. A file that has no tests that we can tell apart is one, with an empty `start`. */
export interface TestCase {
  path: string;
  /** Its first line, unformatted. */
  start: string;
  isSkipped: boolean;
}

function isCode(line: string): boolean {
  return /\w/.test(line) && !COMMENT.test(line) && !IMPORT.test(line);
}

/** The lines that do something: no comment, no import and no blank line. */
export function codeLines(text: string): string[] {
  return text.split('\n').filter(isCode);
}

/** As a formatter leaves it: without white space, quotes, brackets, commas and semicolons. */
export function unformatted(text: string): string {
  return text.replace(/[\s'"`,;()[\]{}]+/g, '');
}

export function startsTest(line: string): boolean {
  return TEST_START.test(line);
}

export function asserts(line: string): boolean {
  return isCode(line) && [...line.matchAll(ASSERTION)].some(([, call, statement]) => call ?? statement);
}

/** `textOf` is called only where the name leaves a doubt. */
export function isTestFile(path: string, textOf: () => string): boolean {
  if (PROSE.test(path)) return false;
  if (TEST_FOLDER.test(path) || SURE_NAME.test(path)) return true;
  return LIKELY_NAME.test(path) && codeLines(textOf()).some((line) => startsTest(line) || /^assert\b/.test(line));
}

/** For each line, the `start` of the test that it belongs to. Lines above the first of several tests get undefined. */
function ownersOf(lines: readonly string[]): (string | undefined)[] {
  const isStart = (line: string): boolean => !COMMENT.test(line) && startsTest(line);
  let owner = lines.some(isStart) ? undefined : '';
  return lines.map((line) => {
    if (isStart(line)) owner = unformatted(line);
    return owner;
  });
}

/** The tests in a file that `breakTests` can break. */
export function testCasesIn(path: string, text: string): TestCase[] {
  const lines = text.split('\n');
  const owners = ownersOf(lines);
  const starts = new Set(lines.flatMap((line, at) => (asserts(line) ? (owners[at] ?? []) : [])));
  if (!starts.size) return SHELL.test(path) ? [{ path, start: '', isSkipped: false }] : [];
  const isFileSkipped = lines.some((line, at) => owners[at] === undefined && !/^\s*@/.test(line) && SKIPPED.test(line));
  // The line above a test may be its decorator.
  const skipped = new Set(lines.flatMap((line, at) => (SKIPPED.test(line) ? [owners[at], owners[at + 1]] : [])));
  return [...starts].map((start) => ({ path, start, isSkipped: isFileSkipped || skipped.has(start) }));
}

/** No language can parse the result. */
export function unparseable(text: string, marker: string): string {
  return `${marker} )]}\n${text}`;
}

/**
 * Makes tests fail when they are run, and not already when they are loaded: a runner loads a test that it was told to
 * leave out. Each gets a marker of its own, which the runner then prints as an unknown name.
 *
 *     assert double(2) == 4          becomes    assert broken_1_ and double(2) == 4
 *     expect(double(2)).toBe(4)      becomes    expect_broken_1_(double(2)).toBe(4)
 */
export function breakTests(text: string, markers: ReadonlyMap<string, string>): string {
  const lines = text.split('\n');
  if (!lines.some(asserts)) return unparseable(text, [...markers.values()].join(' '));
  const owners = ownersOf(lines);
  const broken = lines.map((line, at) => {
    const marker = owners[at] === undefined ? undefined : markers.get(owners[at]);
    if (!marker || !isCode(line)) return line;
    return line.replace(ASSERTION, (whole, call, statement) => {
      if (call) return `${call}_${marker}`;
      return statement ? `assert ${marker} and ` : whole;
    });
  });
  return broken.join('\n');
}
