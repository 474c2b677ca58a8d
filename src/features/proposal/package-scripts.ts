import * as v from 'valibot';
import type { Checks } from '../../domain/check';
import { parseJson } from '../../domain/events';

const PackageSchema = v.object({ scripts: v.record(v.string(), v.fallback(v.string(), '')) });
const SCRIPT_NAMES = { typecheck: ['typecheck', 'type-check', 'check-types'], lint: ['lint'], test: ['test'] };
const MANAGERS = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };

export function scriptsIn(packageJson: string): Record<string, string> {
  const parsed = v.safeParse(PackageSchema, parseJson(packageJson));
  return parsed.success ? parsed.output.scripts : {};
}

/** The package manager that package.json names, or else whose lock file is among `files`. */
export function managerOf(packageJson: string, files: readonly string[]): string {
  const named = /"packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@/.exec(packageJson)?.[1];
  return named ?? Object.entries(MANAGERS).find(([lockfile]) => files.includes(lockfile))?.[1] ?? 'npm';
}

/** The checks that a package.json offers. `files` are the names beside it. */
export function checksIn(packageJson: string, files: readonly string[]): Checks {
  const scripts = scriptsIn(packageJson);
  const manager = managerOf(packageJson, files);
  // `npm init` writes a test script that only says that there is none.
  const isReal = (name: string): boolean => !!scripts[name]?.trim() && !scripts[name].includes('no test specified');
  const found = Object.entries(SCRIPT_NAMES).map(([check, names]) => [check, names.find(isReal)]);
  return Object.fromEntries(found.flatMap(([check, name]) => (name ? [[check, `${manager} run ${name}`]] : [])));
}
