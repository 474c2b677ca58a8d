import type { AgentPaths } from '../../data/store/paths';
import { type CheckResult, failureText } from '../../domain/check';
import { lastPart } from '../../domain/text';
import type { Harnesses } from '../harness/harness';
import { deliver } from './send';

/** The messages that we write for the user begin so. They are no task, so a commit message is not drafted from them. */
export const OUR_WORDS = '[mission-control]';

const MOST_OUTPUT = 8000;

/** What an agent is told of a failed check. */
export function failureReport(result: CheckResult): string {
  const output = lastPart(result.output, MOST_OUTPUT);
  const ask = 'Find the cause and fix it. Do not weaken or skip the checks.';
  return [`${failureText(result)} ${ask}`, ...(output ? ['The end of its output:', output] : [])].join('\n\n');
}

export function sendFailure(agent: AgentPaths, harnesses: Harnesses, result: CheckResult): void {
  deliver(agent, harnesses, { text: `${OUR_WORDS} The checks fail on your work: ${failureReport(result)}` });
}
