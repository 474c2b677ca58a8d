import { join } from 'node:path';
import * as v from 'valibot';
import { type Config, ConfigSchema, defaultConfig } from '../../domain/config';
import { describeIssue, messageOf, Refusal } from '../../domain/refusal';
import { readText } from '../os/files';
import { refuseNewer } from './documents';

const MAX_CONFIG_BYTES = 1024 * 1024;

export function configPath(root: string): string {
  return join(root, 'config.json');
}

export function readConfig(root: string): Config {
  const path = configPath(root);
  const bad = (cause: string): Refusal =>
    new Refusal('bad_config', `${path}: ${cause}.`, 'Correct it. docs/configuration.md lists every key.');
  const text = readText(path, MAX_CONFIG_BYTES)?.trim() || '{}';
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw bad(`not valid JSON in UTF-8 (${messageOf(error)})`);
  }
  refuseNewer(path, value);
  const result = v.safeParse(ConfigSchema, value);
  if (!result.success) throw bad(describeIssue(result.issues));
  return result.output;
}

/** For the recorder and the dashboard, which go on with a broken config. `status` warns of it. */
export function configOrDefaults(root: string): Config {
  try {
    return readConfig(root);
  } catch {
    return defaultConfig();
  }
}
