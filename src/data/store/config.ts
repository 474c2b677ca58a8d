import { join } from 'node:path';
import * as v from 'valibot';
import { ChecksConfigSchema } from '../../domain/check';
import { type Config, ConfigSchema, defaultConfig } from '../../domain/config';
import { nearestName } from '../../domain/names';
import type { ProjectSchema } from '../../domain/project';
import { describeIssue, messageOf, Refusal } from '../../domain/refusal';
import { logError, orLog } from '../os/debug-log';
import { refuseNewer } from '../os/documents';
import { parseJsonc, readHumanText } from '../os/human-text';

const MAX_CONFIG_BYTES = 1024 * 1024;

export function configPath(root: string): string {
  return join(root, 'config.json');
}

function badFile(path: string, cause: string): Refusal {
  return new Refusal('bad_config', `${path}: ${cause}.`, 'Correct it. docs/configuration.md lists every key.');
}

export function badConfig(root: string, cause: string): Refusal {
  return badFile(configPath(root), cause);
}

/** undefined where there is no file. */
export function readConfigFile(path: string): unknown {
  const text = readHumanText(path, MAX_CONFIG_BYTES, 'bad_config');
  if (text === undefined) return undefined;
  let value: unknown;
  try {
    value = parseJsonc(text) ?? {};
  } catch (error) {
    throw badFile(path, `not valid JSON (${messageOf(error)})`);
  }
  refuseNewer(path, value);
  return value;
}

function readUnchecked(root: string): unknown {
  return readConfigFile(configPath(root)) ?? {};
}

export type SettingsSchema = typeof ConfigSchema | typeof ProjectSchema;

/** What is wrong with the value, in words. */
export function faultIn(schema: SettingsSchema, issues: [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]): string {
  const [{ expected, path, input }] = issues;
  const [top, inner] = path?.map(({ key }) => String(key)) ?? [];
  const isUsersKey = inner ? top === 'checks' && inner in ChecksConfigSchema.entries : `${top}` in ConfigSchema.entries;
  if (expected === 'never' && isUsersKey)
    return `only your own config can set ${[top, inner].filter(Boolean).join('.')}, and a repo's file cannot`;
  const near = expected === 'never' && !inner ? nearestName(String(input), Object.keys(schema.entries)) : undefined;
  return `${describeIssue(issues)}${near ? ` (the nearest is ${near})` : ''}`;
}

export function parseConfigFile<Schema extends SettingsSchema>(
  path: string,
  schema: Schema,
  value: unknown,
): v.InferOutput<Schema> {
  if (Array.isArray(value)) throw badFile(path, 'expected an object, and not a list');
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  throw badFile(path, faultIn(schema, result.issues));
}

export function readConfig(root: string): Config {
  return parseConfigFile(configPath(root), ConfigSchema, readUnchecked(root));
}

/** The harness that the config names, as opposed to the default. */
export function configuredHarness(root: string): string | undefined {
  return orLog('reading the config', () => {
    const value = readUnchecked(root);
    return v.is(v.object({ harness: v.string() }), value) ? value.harness.toLowerCase() : undefined;
  });
}

/** The remote that the config names for runs of stories, as opposed to the default. */
export function configuredRemote(root: string): string | undefined {
  const value = readUnchecked(root);
  return v.is(v.object({ stories: v.object({ remote: v.string() }) }), value) ? value.stories.remote : undefined;
}

/** Deletes the innermost key on the issue's path that is there. A list goes whole: with a gap it means something else. */
function dropKey({ path }: v.BaseIssue<unknown>): boolean {
  const steps = (path ?? []).flatMap((step) =>
    step.type === 'object' && Object.hasOwn(step.input, step.key) ? step : [],
  );
  const last = steps.at(-1);
  return last !== undefined && delete last.input[last.key];
}

/**
 * For the recorder and the dashboard, which go on with a broken config. A key that is unknown or wrong costs only
 * itself, and a file that cannot be read gives the defaults. `status` warns of both.
 */
export function configOrDefaults(root: string): Config {
  try {
    const value = readUnchecked(root);
    for (;;) {
      const result = v.safeParse(ConfigSchema, value, { abortEarly: true });
      if (result.success) return result.output;
      if (!dropKey(result.issues[0])) throw badConfig(root, describeIssue(result.issues));
    }
  } catch (error) {
    logError('reading the config', error);
    return defaultConfig();
  }
}
