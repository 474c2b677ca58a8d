import { finalLines } from '../../data/os/command-output';
import { shellLine } from '../../data/os/run-command';
import { readResult, writeResult } from '../../data/store/checks';
import type { CheckResult, Suite } from '../../domain/check';
import { listSome } from '../../domain/text';
import { UNATTENDED } from './run-check';
import { type Candidate, type CheckContext, type ScratchCopy, withScratchCopy } from './scratch-copy';

export interface TreeCheck extends Candidate {
  /** The id that the result is filed under, where that is not the tree's own. */
  filedAs?: string;
  suite: Suite;
  /** Runs it even if it has a result. */
  force?: boolean;
}

export interface Checked extends CheckResult {
  /** Nothing was run, since the result was known. */
  wasKnown: boolean;
}

const KEPT = { lines: 400, characters: 32_000 };
const NOT_FOUND = 127;

async function runSuite(copy: ScratchCopy, check: TreeCheck, { progress, stop }: CheckContext): Promise<CheckResult> {
  const { commands, timeoutSeconds } = check.suite;
  const remarks = await copy.load(check);
  const result: CheckResult = { version: 1, passed: true, command: '', outcome: '', output: '', isConclusive: true };
  const lines: string[] = [];
  for (const command of commands) {
    progress(`Running ${command}`);
    const { exitCode, outcome, output } = await copy.run({ argv: shellLine(command), env: UNATTENDED, timeoutSeconds });
    stop?.throwIfAborted();
    if (commands.length > 1) lines.push(`$ ${command}`);
    // An agent that is sent the output must mend its own files, and not the copy's.
    lines.push(...finalLines(output.replaceAll(`${copy.path}/`, ''), KEPT.lines));
    const isConclusive = exitCode !== null && exitCode !== NOT_FOUND;
    Object.assign(result, { passed: exitCode === 0, command, outcome, isConclusive });
    if (result.passed) continue;
    const lacking = check.state.skipped.map(({ path, why }) => `${path} (${why})`);
    if (exitCode === null) lines.push(`The command ${outcome}.`);
    if (lacking.length) lines.push(`In no checkpoint, so the scratch copy may lack them: ${listSome(lacking, 4)}.`);
    lines.push(...remarks.map((remark) => remark.replace(/[Ii]ts worktree/, 'The scratch copy')));
    break;
  }
  result.output = lines
    .join('\n')
    .slice(-KEPT.characters)
    .replace(/^\p{Cs}/u, '');
  return result;
}

/** Runs a suite on any tree, in its project's scratch copy. A result belongs to the tree and the suite, and is kept. */
export async function checkTree(check: TreeCheck, context: CheckContext): Promise<Checked> {
  const { source, state, suite, force, filedAs = state.tree } = check;
  const known = (): Checked | undefined => {
    const result = force ? undefined : readResult(context.root, filedAs, suite);
    return result?.isConclusive ? { ...result, wasKnown: true } : undefined;
  };
  const run = async (copy: ScratchCopy): Promise<Checked> => {
    const result = await runSuite(copy, check, context);
    writeResult(context.root, filedAs, suite, result);
    return { ...result, wasKnown: false };
  };
  // The check that it had to wait for may have been of the same tree.
  return known() ?? withScratchCopy(source, suite, context, async (copy) => known() ?? run(copy));
}
