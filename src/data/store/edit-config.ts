import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { isAtOrUnder } from '../../domain/checkpoint';
import { ConfigSchema } from '../../domain/config';
import { ProjectSchema } from '../../domain/project';
import { Refusal } from '../../domain/refusal';
import { holdsTrackedFiles } from '../git/status';
import { orLog } from '../os/debug-log';
import { writeEditable } from '../os/editable-text';
import { linkStatOf, realPath } from '../os/files';
import { readSettings, type SettingsFile, withJsonValue } from '../os/settings-files';
import { configPath, faultIn, readConfigFile, type SettingsSchema } from './config';
import { projectPath, readProjectFile, saveAnswer } from './project';

/** Sets keys in a config, and leaves the rest of the file as the user wrote it. */

/** A key such as `checks.test`, and the values to try for it: the first that fits is taken. undefined removes it. */
export type Edit = [key: string, ...values: unknown[]];

function withEdit(file: SettingsFile, schema: SettingsSchema, [key, ...values]: Edit): SettingsFile {
  // A model's name may have dots.
  const path =
    /^(prices)\.(.+?)(?:\.(input|output|cacheRead|cacheWrite))?$/.exec(key)?.slice(1).filter(Boolean) ?? key.split('.');
  const tries = values.map((value) => withJsonValue(file, path, value));
  const fitting = tries.find(({ value }) => v.is(schema, value));
  const { issues } = v.safeParse(schema, (fitting ?? tries.at(-1))?.value);
  if (!issues) return fitting ?? file;
  const hint = 'Nothing was changed. docs/configuration.md lists every key.';
  throw new Refusal('bad_config', `${file.path} would be wrong: ${faultIn(schema, issues)}.`, hint);
}

function edited(path: string, schema: SettingsSchema, edits: readonly Edit[]): SettingsFile {
  // It refuses a newer file, and one that is too large or no JSON.
  readConfigFile(path);
  return edits.reduce((file, edit) => withEdit(file, schema, edit), readSettings(path));
}

export function editConfig(root: string, edits: readonly Edit[]): void {
  writeEditable(edited(configPath(root), ConfigSchema, edits), 0o600);
}

/** A cloned repo's link could lead our edit to any file of the user's. */
export function refuseLinkOut(path: string): void {
  const [checkout, name] = [dirname(path), basename(path)];
  if (!linkStatOf(path)?.isSymbolicLink() || !holdsTrackedFiles(checkout, name)) return;
  if (existsSync(path) && isAtOrUnder(realPath(path), checkout)) return;
  const message = `${path} is a committed link that leads to no file of the repo, so nothing was changed.`;
  throw new Refusal('bad_config', message, 'Put a plain file in its place.');
}

/** The user has seen what they set, so a file that was trusted or missing is trusted afterwards. Returns whether it is. */
export function editProjectFile(project: string, edits: readonly Edit[]): boolean {
  refuseLinkOut(projectPath(project));
  const { state } = orLog('reading the file to edit', () => readProjectFile(project)) ?? {};
  const file = edited(projectPath(project), ProjectSchema, [
    ...(state === 'missing' ? [['version', 1] as Edit] : []),
    ...edits,
  ]);
  writeEditable(file);
  const isTrusted = state === 'missing' || state === 'trusted';
  if (isTrusted) saveAnswer(project, v.parse(ProjectSchema, file.value), true);
  return isTrusted;
}
