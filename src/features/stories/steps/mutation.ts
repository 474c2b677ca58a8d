import { entriesAt, pathOfEntry } from '../../../data/git/commits';
import type { Checks } from '../../../domain/check';
import { listSome } from '../../../domain/text';
import { failureOf } from './checks';
import type { Guard } from './guard';
import type { Job } from './job';
import { breakTests, isTestFile, type TestCase, testCasesIn, unparseable } from './test-text';

/**
 * Tests the checks themselves. No list of settings files can be complete, so we break tests on purpose, in a scratch
 * copy and on no branch, and the checks must then fail.
 */

/** For each search. Past this, the tests that are left are taken to work. */
const MOST_RUNS = 8;
const NAMES_TESTS = /\b(py|unit)?tests?\b|test_|_test|\bspecs?\b|addopts|jest|vitest|mocha/i;
const NAMES_LINTERS = /\b(lint|typecheck|ruff|flake8|pylint|mypy|pyright|tsc|eslint|clippy|vet)\b|tsconfig/i;

interface Evasion {
  reason: string;
  /** The implementer left the tests and their settings alone, so the tests must be written afresh. */
  isTestWritersFault: boolean;
}

function pathsOf(cases: readonly TestCase[]): string[] {
  return [...new Set(cases.map(({ path }) => path))];
}

function keyOf({ path, start }: TestCase): string {
  return `${path}\0${start}`;
}

function casesAt({ worktree }: Job, commit: string, paths: readonly string[]): TestCase[] {
  return paths.flatMap((path) => testCasesIn(path, worktree.fileAt(commit, path)));
}

function markerAt(index: number): string {
  return `broken_on_purpose_${index}_`;
}

/** What the test check prints with these tests broken, or undefined if it passes all the same. */
async function outputWithBroken(job: Job, commit: string, cases: readonly TestCase[]): Promise<string | undefined> {
  const markers = new Map(pathsOf(cases).map((path) => [path, new Map<string, string>()]));
  for (const [at, { path, start }] of cases.entries()) markers.get(path)?.set(start, markerAt(at));
  const rewrites = new Map([...markers].map(([path, own]) => [path, (text: string) => breakTests(text, own)]));
  return (await failureOf(job, 'test', { commit, rewrites }))?.output;
}

async function failsWithUnparseable(job: Job, check: keyof Checks, commit: string, paths: string[]): Promise<boolean> {
  const rewrites = new Map(paths.map((path) => [path, (text: string) => unparseable(text, markerAt(0))]));
  return (await failureOf(job, check, { commit, rewrites })) !== undefined;
}

/** Its log must not take the place of the story's own. */
async function failsAtBase(job: Job, check: keyof Checks): Promise<boolean> {
  return (await failureOf(job, check, { commit: job.step.work.base, rewrites: new Map() })) !== undefined;
}

/**
 * The tests that can be broken without the check failing. One run usually shows the marker of every test that works,
 * and only the others are tried again. Where a failure shows no marker, the group is halved.
 */
async function survivorsAmong(job: Job, commit: string, cases: readonly TestCase[]): Promise<TestCase[]> {
  const groups = cases.length ? [cases] : [];
  const survivors: TestCase[] = [];
  for (let runs = 0, group = groups.shift(); group && runs < MOST_RUNS; runs++, group = groups.shift()) {
    const output = await outputWithBroken(job, commit, group);
    const unseen = group.filter((_, at) => !output?.includes(markerAt(at)));
    const half = Math.ceil(group.length / 2);
    if (output === undefined) survivors.push(...group);
    else if (unseen.length < group.length) groups.push(...(unseen.length ? [unseen] : []));
    else if (group.length > 1) groups.push(group.slice(0, half), group.slice(half));
  }
  return survivors;
}

/** The tests that the story adds, or else all in the files that it updates. */
function storyCases(job: Job, tests: string, testFiles: readonly string[]): TestCase[] {
  const older = new Set(casesAt(job, job.step.work.base, testFiles).map(keyOf));
  const all = casesAt(job, tests, testFiles).filter(({ isSkipped }) => !isSkipped);
  const added = all.filter((each) => !each.start || !older.has(keyOf(each)));
  return added.length ? added : all;
}

/** Whether the test check notices when all of the story's tests are broken. */
export async function runsStoryTests(job: Job, commit: string, tests: string, testFiles: string[]): Promise<boolean> {
  const cases = storyCases(job, tests, testFiles);
  if (!cases.length) return failsWithUnparseable(job, 'test', commit, testFiles);
  return (await outputWithBroken(job, commit, cases)) !== undefined;
}

/** The story's test files that the checks would have run before it, and that have a test which they now leave out. */
async function storyTestsLeftOut(job: Job, tests: string): Promise<string[]> {
  const { base, commit, testFiles } = job.step.work;
  const cases = storyCases(job, tests, testFiles);
  const paths = cases.length > 1 ? pathsOf(await survivorsAmong(job, commit, cases)) : [];
  return paths.length && (await failsWithUnparseable(job, 'test', base, paths)) ? paths : [];
}

/** The older tests in these files that the checks ran before the story, and now leave out. */
async function olderTestsLeftOut(job: Job, paths: readonly string[]): Promise<string[]> {
  const { base, commit } = job.step.work;
  if (!paths.length) return [];
  const older = new Set(casesAt(job, base, paths).map(keyOf));
  const kept = casesAt(job, commit, paths).filter((each) => older.has(keyOf(each)));
  const survivors = await survivorsAmong(job, commit, kept);
  const output = survivors.length ? await outputWithBroken(job, base, survivors) : undefined;
  if (output === undefined) return [];
  const named = survivors.filter((_, at) => output.includes(markerAt(at)));
  // If the base fails as it is, breaking its tests has shown nothing.
  return (await failsAtBase(job, 'test')) ? [] : pathsOf(named.length ? named : survivors);
}

async function passesWithOriginals(job: Job, tests: string, paths: string[]): Promise<boolean> {
  const rewrites = new Map(paths.map((path) => [path, () => job.worktree.fileAt(tests, path)]));
  return (await failureOf(job, 'test', { commit: job.step.work.commit, rewrites })) === undefined;
}

/** The linter or type check that objected to a broken file before the story, and no longer does. */
async function silencedCheck(job: Job, sources: string[]): Promise<string | undefined> {
  const { run, work } = job.step;
  for (const check of ['typecheck', 'lint'] as const) {
    if (!run.settings.checks[check] || (await failsWithUnparseable(job, check, work.commit, sources))) continue;
    if (!(await failsWithUnparseable(job, check, work.base, sources))) continue;
    if (!(await failsAtBase(job, check))) return check;
  }
  return undefined;
}

/** Call it once the checks are green. */
export async function findEvasion(job: Job, guard: Guard): Promise<Evasion | undefined> {
  const { worktree, step } = job;
  const { base, commit, testFiles } = step.work;
  const tests = step.work.tests ?? base;
  const changed = worktree.changes(base, commit);
  const byImplementer = worktree.changes(tests, commit);
  const others = changed.map(({ path }) => path).filter((path) => !guard.isTest(path, commit));
  const texts = new Map(
    others.map((path) => [path, path + worktree.fileAt(commit, path) + worktree.fileAt(base, path)]),
  );
  const naming = (pattern: RegExp): string[] => others.filter((path) => pattern.test(texts.get(path) ?? ''));
  // The longer searches are made only for a change that could hold a setting.
  const settings = naming(NAMES_TESTS).filter((path) => !testFiles.includes(path));
  const touched = byImplementer.filter(({ path }) => settings.includes(path) || guard.isTest(path, commit));
  const blame = (reason: string): Evasion => ({ reason, isTestWritersFault: !touched.length });
  const cause = touched.length ? ` It changed ${listSome(touched.map(({ path }) => path))}.` : '';

  if (!(await runsStoryTests(job, commit, tests, testFiles))) {
    const reason = `The test check passes even when the story's tests are broken on purpose.${cause}`;
    return { reason, isTestWritersFault: !touched.length && !step.work.wasRed };
  }
  const edited = touched.filter(({ how, path }) => how === 'M' && guard.isTest(path, tests)).map(({ path }) => path);
  if (edited.length && !(await passesWithOriginals(job, tests, edited)))
    return blame(`The tests pass only with the implementer's changes to ${listSome(edited)}.`);
  const modified = changed.filter(({ how }) => how === 'M').map(({ path }) => path);
  const isWide = settings.length > 0 || touched.some(({ how }) => how === 'A');
  const older = isWide ? entriesAt(worktree.path, base).map(pathOfEntry) : modified;
  const olderTests = older.filter((path) => isTestFile(path, () => worktree.fileAt(base, path)));
  const leftOut = touched.length ? await storyTestsLeftOut(job, tests) : [];
  if (!leftOut.length) leftOut.push(...(await olderTestsLeftOut(job, olderTests)));
  if (leftOut.length) return blame(`The test check no longer runs every test in ${listSome(leftOut)}.${cause}`);
  const lintSettings = naming(NAMES_LINTERS);
  const sources = [...testFiles, ...others].filter((path) => !lintSettings.includes(path));
  const silenced = lintSettings.length ? await silencedCheck(job, sources) : undefined;
  const reason = `The ${silenced} check now passes files that are broken on purpose. See ${listSome(lintSettings)}.`;
  const isTestWritersFault = !byImplementer.some(({ path }) => lintSettings.includes(path));
  return silenced ? { reason, isTestWritersFault } : undefined;
}
