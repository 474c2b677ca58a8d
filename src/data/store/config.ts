import { join } from 'node:path';
import * as v from 'valibot';
import { type Config, ConfigSchema, defaultConfig } from '../../domain/config';
import { nearestName } from '../../domain/names';
import { describeIssue, messageOf, Refusal } from '../../domain/refusal';
import { logError, orLog } from '../os/debug-log';
import { refuseNewer } from '../os/documents';
import { parseJsonc, readHumanText } from '../os/human-text';

const MAX_CONFIG_BYTES = 1024 * 1024;

export function configPath(root: string): string {
  return join(root, 'config.json');
}

export function badConfig(root: string, cause: string): Refusal {
  return new Refusal(
    'bad_config',
    `${configPath(root)}: ${cause}.`,
    'Correct it. docs/configuration.md lists every key.',
  );
}

function readUnchecked(root: string): unknown {
  const text = readHumanText(configPath(root), MAX_CONFIG_BYTES, 'bad_config');
  if (text === undefined) return {};
  let value: unknown;
  try {
    value = parseJsonc(text) ?? {};
  } catch (error) {
    throw badConfig(root, `not valid JSON (${messageOf(error)})`);
  }
  refuseNewer(configPath(root), value);
  return value;
}

export function readConfig(root: string): Config {
  const result = v.safeParse(ConfigSchema, readUnchecked(root));
  if (result.success) return result.output;
  const [issue] = result.issues;
  const isTopKey = issue.expected === 'never' && issue.path?.length === 1;
  const near = isTopKey ? nearestName(String(issue.input), Object.keys(ConfigSchema.entries)) : undefined;
  throw badConfig(root, `${describeIssue(result.issues)}${near ? ` (the nearest is ${near})` : ''}`);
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
