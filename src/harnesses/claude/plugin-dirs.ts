import { delimiter } from 'node:path';
import * as v from 'valibot';
import { copyPath, namesCopy } from '../../core/harness/install/copy';
import { readAs } from '../../core/harness/parsing';
import { type SettingsFile, withJsonValue } from '../../data/os/settings-files';
import { folders } from './folders';

/** A Claude Code that is started by hand gets our mod from a variable in its settings, which `setup` adds to. */

const VARIABLE = 'CLAUDE_CODE_PLUGIN_DIRS';
const NamingSchema = v.object({ env: v.object({ [VARIABLE]: v.string() }) });

function dirsIn(settings: unknown): string[] {
  return v.is(NamingSchema, settings) ? settings.env[VARIABLE].split(delimiter) : [];
}

export function withMod(settings: SettingsFile, isWanted: boolean): SettingsFile {
  const [dirs, ours] = [dirsIn(settings.value), copyPath('claude-plugin')];
  const others = dirs.filter((dir) => !namesCopy(dir));
  // One in the settings would hide the one in the user's shell.
  const wouldHide = !dirs.length && !!process.env[VARIABLE];
  const wanted = isWanted && !wouldHide && !ours.includes(delimiter) ? [...others, ours] : others;
  if (wanted.length === dirs.length && wanted.every((dir) => dirs.includes(dir))) return settings;
  return withJsonValue(settings, ['env', VARIABLE], wanted.length ? wanted.join(delimiter) : undefined);
}

/** The variable for a run that has our mod already, if `setup` has added to it. Claude Code would warn of the second. */
export function envWithoutMod(): Record<string, string> | undefined {
  const dirs = dirsIn(readAs(NamingSchema, folders().settings));
  return dirs.some(namesCopy) ? { [VARIABLE]: dirs.filter((dir) => !namesCopy(dir)).join(delimiter) } : undefined;
}
