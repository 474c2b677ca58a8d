import { finalLines } from '../../data/os/command-output';
import { digest } from '../../data/os/digest';
import { readResult, resultLock, writeResult } from '../../data/store/checks';
import type { CheckResult, Suite } from '../../domain/check';
import { lastPart } from '../../domain/text';
import { type Candidate, readSurroundings } from '../checkout/candidate';
import { type CheckContext, takeAny } from './copy-pool';
import { runSuite, type SuiteEnd } from './run-suite';

/** Which stored results are taken in place of a run. A failure may have come from a busy port, and not from the code. */
export type Trust = 'any' | 'passes' | 'none';

export interface Checked extends CheckResult {
  /** Nothing was run, since the result was known. */
  wasKnown: boolean;
}

const KEPT = { lines: 400, characters: 32_000 };

function resultOf({ ends, remarks, isDoubtful }: SuiteEnd, suite: Suite): CheckResult {
  const { command = '', outcome = '', exitCode = 0, isSetup = false } = ends.at(-1) ?? {};
  const lines = ends.flatMap((end) => [
    ...(suite.commands.length > 1 ? [`$ ${end.command}`] : []),
    ...finalLines(end.output, KEPT.lines),
  ]);
  if (exitCode === null) lines.push(`The command ${outcome}.`);
  if (isSetup) lines.push('This is the set-up command, so no check has run.');
  const output = lastPart([...lines, ...remarks].join('\n'), KEPT.characters);
  return { version: 1, passed: exitCode === 0, command, outcome, output, isConclusive: !isDoubtful };
}

/** Runs a suite on a candidate, unless the result is known for the same files, commands, included files and refs. */
export async function checkCandidate(
  candidate: Candidate,
  suite: Suite,
  trust: Trust,
  context: CheckContext,
): Promise<Checked> {
  const { root } = context;
  const { tree } = candidate;
  // Whoever is checking the same files will have the result sooner than we could.
  const { release } = await takeAny([resultLock(root, tree, suite)], context);
  try {
    const around = readSurroundings(candidate, suite);
    const facts = [tree, around.stamps, suite.setupInputs, suite.keep];
    const [ofFiles, ofCommit] = [facts, [facts, candidate.head, candidate.branch]].map((each) => digest(each));
    const stored = trust === 'none' ? undefined : readResult(root, tree, suite);
    const holds =
      stored &&
      [ofFiles, ofCommit].includes(stored.inputs) &&
      (stored.passed || (trust === 'any' && stored.isConclusive));
    if (holds) return { ...stored, wasKnown: true };
    const end = await runSuite({ candidate, suite, around, afresh: trust === 'none' }, context);
    const result = { ...resultOf(end, suite), inputs: end.mayUseGit ? ofCommit : ofFiles };
    writeResult(root, tree, suite, result);
    return { ...result, wasKnown: false };
  } finally {
    release();
  }
}

/** Checks one candidate for each of an agent's folders, until one fails. */
export async function checkCandidates(
  candidates: readonly Candidate[],
  suite: Suite,
  trust: Trust,
  context: CheckContext,
): Promise<Checked> {
  const results: Checked[] = [];
  for (const candidate of candidates) {
    const result = await checkCandidate(candidate, suite, trust, context);
    const heading = candidates.length > 1 ? `In ${candidate.repo?.project}:\n` : '';
    results.push({ ...result, output: heading + result.output });
    if (!result.passed) break;
  }
  const last = results.at(-1);
  if (!last) throw new Error('There is nothing to check');
  return { ...last, wasKnown: results.every(({ wasKnown }) => wasKnown) };
}
