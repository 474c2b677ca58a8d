import * as v from 'valibot';
import { ChecksSchema, PathsSchema } from './check';
import type { Config } from './config';
import { visible } from './text';
import { EnvSchema, isHarnessVariable } from './variables';

/** The settings that a team shares in its repo. None of them reaches a harness's own settings. */

export const PROJECT_FILE = '.mission-control.json';
export const INCLUDE_FILE = '.worktreeinclude';

export const ProjectSchema = v.strictObject({
  version: v.optional(v.literal(1), 1),
  setup: v.optional(v.string()),
  setupInputs: v.optional(PathsSchema),
  teardown: v.optional(v.string()),
  dev: v.optional(v.string()),
  env: v.optional(
    v.pipe(
      EnvSchema,
      v.check(
        (env) => !Object.keys(env).some(isHarnessVariable),
        ({ input }) =>
          `${Object.keys(input).find(isHarnessVariable)} could change what a harness may do, so only your own config can set it`,
      ),
    ),
  ),
  checks: v.optional(ChecksSchema),
});
export type ProjectSettings = Omit<v.InferOutput<typeof ProjectSchema>, 'version'>;

/** A repo with no settings gets a proposal, and one whose file is new or changed needs the user's trust. */
export type SetUpStep = 'init' | 'trust';

/** The workspace's config wins, key by key. */
export function laidUnder(config: Config, shared: ProjectSettings): Config {
  return {
    ...config,
    setup: config.setup ?? shared.setup,
    // The team's list says nothing of what another command depends on.
    setupInputs: config.setupInputs ?? (config.setup === undefined ? shared.setupInputs : undefined),
    teardown: config.teardown ?? shared.teardown,
    dev: config.dev ?? shared.dev,
    env: { ...shared.env, ...config.env },
    checks: { ...shared.checks, ...config.checks },
  };
}

/** Each setting under the key that `config set` takes. */
export function settingRows(
  { setup, setupInputs, teardown, dev, env, checks }: ProjectSettings,
  withEmpty = false,
): [string, string][] {
  const under = (name: string, values: object = {}): [string, string | undefined][] =>
    Object.entries(values).map(([key, value]) => [`${name}.${key}`, value]);
  const rows = [
    ...Object.entries({ setup, setupInputs: setupInputs?.join(' ') }),
    ...under('checks', checks),
    ...Object.entries({ dev, teardown }),
    ...under('env', env),
  ];
  return rows.filter((row): row is [string, string] => !!row[1] || (withEmpty && row[1] === ''));
}

/** Nothing in a value can hide the rest of it, or pass for another row. */
export function settingLines(rows: readonly [string, string][]): string[] {
  const shown = (value: string): string =>
    visible(value)
      .replaceAll('\n', ' ↵ ')
      .replace(/\s{4,}/g, ' … ');
  const width = Math.max(...rows.map(([key]) => key.length));
  return rows.map(([key, value]) => `${key.padEnd(width)}  ${shown(value)}`);
}
