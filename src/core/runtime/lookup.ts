import which from 'which';
import { type AgentSpec, EXTERNAL_HARNESS } from '../../domain/agent';
import { type Problem, Refusal, refuse, usageError } from '../../domain/refusal';
import type { Harness, Harnesses } from './harness';

export function harnessOf(harnesses: Harnesses, spec: Pick<AgentSpec, 'harness'>): Harness | undefined {
  return harnesses.find(({ name }) => name === spec.harness);
}

export function harnessNamed(harnesses: Harnesses, harness: string): Harness {
  const found = harnessOf(harnesses, { harness: harness.toLowerCase() });
  if (found) return found;
  throw usageError(
    `There is no harness ${JSON.stringify(harness)}.`,
    `Choose from: ${harnesses.map(({ name }) => name).join(', ')}.`,
  );
}

/** Why we cannot launch, message or hold an agent. */
export function whyOutOfReach({ name, harness }: { name: string; harness: string }): Problem | undefined {
  if (harness !== EXTERNAL_HARNESS) return undefined;
  return {
    code: 'external_agent',
    message: `${name} only reports to us through \`record\`, so we cannot run or steer it.`,
    hint: 'Do that in the program that runs it.',
  };
}

export function launchableHarness(harnesses: Harnesses, name: string, { harness }: AgentSpec): Harness {
  const problem = whyOutOfReach({ name, harness });
  return problem ? refuse(problem) : harnessNamed(harnesses, harness);
}

export function isInstalled({ program }: Harness): boolean {
  return !program || which.sync(program.name, { nothrow: true }) !== null;
}

export function requireInstalled(harness: Harness): void {
  if (isInstalled(harness)) return;
  throw new Refusal(
    'harness_missing',
    `${harness.program?.name} is not on the PATH.`,
    `Install it with \`${harness.program?.install}\`, or choose another with --harness.`,
  );
}
