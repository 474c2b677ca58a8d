import which from 'which';
import { badConfig } from '../../data/store/config';
import { type AgentSpec, whyOutOfReach } from '../../domain/agent';
import type { Config } from '../../domain/config';
import { nearestName } from '../../domain/names';
import { Refusal, refuse, usageError } from '../../domain/refusal';
import type { Harness, Harnesses } from './harness';

export type HarnessWith<Part extends keyof Harness> = Harness & Required<Pick<Harness, Part>>;

/** Those that have all of these optional parts. */
export function harnessesWith<Part extends keyof Harness>(harnesses: Harnesses, ...parts: Part[]): HarnessWith<Part>[] {
  return harnesses.filter((harness): harness is HarnessWith<Part> => parts.every((part) => harness[part]));
}

export function harnessOf<H extends Harness>(harnesses: readonly H[], spec: Pick<AgentSpec, 'harness'>): H | undefined {
  return harnesses.find(({ name }) => name === spec.harness);
}

export function harnessNamed<H extends Harness>(harnesses: readonly H[], harness: string): H {
  const found = harnessOf(harnesses, { harness: harness.toLowerCase() });
  if (found) return found;
  throw usageError(
    `There is no harness ${JSON.stringify(harness)}.`,
    `Choose from: ${harnesses.map(({ name }) => name).join(', ')}.`,
  );
}

/** Arguments under a mistyped name would be dropped in silence, and with them the user's permissions. */
export function requireKnownHarnesses(root: string, { args }: Config, harnesses: Harnesses): void {
  const names = harnesses.map(({ name }) => name);
  const unknown = Object.keys(args).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw badConfig(
    root,
    `args.${unknown.slice(0, 80)} names no harness (the nearest is ${nearestName(unknown, names)})`,
  );
}

export function launchableHarness(harnesses: Harnesses, name: string, { harness }: AgentSpec): Harness {
  const problem = whyOutOfReach({ name, harness });
  return problem ? refuse(problem) : harnessNamed(harnesses, harness);
}

/** The harness in whose own sandbox this command runs, if any. */
export function sandboxingHarness(harnesses: Harnesses): HarnessWith<'shellSandbox'> | undefined {
  return harnessesWith(harnesses, 'shellSandbox').find(({ shellSandbox }) => shellSandbox.holdsThisProcess());
}

export function instructionFileNames(harnesses: Harnesses): string[] {
  return [...new Set(harnesses.flatMap(({ instructionFiles = [] }) => instructionFiles))];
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
