import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { anyExit, userGit } from '../../data/git/git';
import { type EditableText, isEdited } from '../../data/os/editable-text';
import { linkStatOf, makeFolder, realPath } from '../../data/os/files';
import { withTilde } from '../../data/os/harness-folders';
import { type Settings, withJsonValue, withTomlTables, writeSettings } from '../../data/os/settings-files';
import { HARNESS_TITLES, PARITY_HARNESSES, type ParityHarness, type ParityRow } from '../../domain/parity';
import { messageOf, refuse } from '../../domain/refusal';
import { commonSkills, type Scope, skillFolders } from './places';
import { entryFor, holdsLiterals } from './servers';
import { type Survey, serversKey } from './survey';

interface Link {
  scope: Scope;
  path: string;
  target: string;
}

/** A fix only adds. What differs stays as it is, since either side may be the right one. */
export interface Fix {
  links: Link[];
  files: EditableText[];
  /** What it does, and what it cannot do. No line holds a value from a server's entry. */
  steps: string[];
  skipped: string[];
}

const SHARERS = ['pi', 'codex'] as const;

function fixSkills({ setting, rows, wanted }: Survey, scope: Scope, fix: Fix): void {
  const folderOf = (harness: ParityHarness): string | undefined =>
    skillFolders(harness, setting).find((place) => place.scope === scope)?.path;
  const source = scope === 'user' ? setting.skills : folderOf('claude');
  const root = scope === 'user' ? homedir() : setting.project;
  const skills = rows.filter(({ kind, name }) => kind === 'skill' && wanted.get(name)?.scope === scope);
  if (!source || !root || !skills.length) return;
  const link = (path: string, target: string, who: string): void => {
    fix.links.push({ scope, path, target });
    fix.steps.push(`${who}: link ${withTilde(path)} to ${withTilde(target)}`);
  };
  // One link serves both harnesses and every later skill, but cannot leave a skill out.
  const lackedByBoth = (row: ParityRow): boolean => SHARERS.every((harness) => row[harness] === 'missing');
  const whole = !linkStatOf(commonSkills(root)) && skills.every(lackedByBoth);
  if (whole) link(commonSkills(root), source, 'pi and Codex');
  for (const harness of whole ? (['claude'] as const) : PARITY_HARNESSES) {
    for (const { name } of skills.filter((row) => row[harness] === 'missing')) {
      const path = join(folderOf(harness) ?? '', name);
      if (linkStatOf(path)) fix.skipped.push(`${withTilde(path)} is in the way of the skill ${name}. Move it aside.`);
      else link(path, join(source, name), HARNESS_TITLES[harness]);
    }
  }
}

function withServer(file: Settings, harness: ParityHarness, name: string, entry: object): Settings {
  const key = serversKey(harness);
  return harness === 'codex'
    ? withTomlTables(file, { [key]: { [name]: entry } })
    : withJsonValue(file, [key, name], entry);
}

function isTracked(file: Settings | undefined): boolean {
  if (!file) return false;
  return userGit(dirname(file.path))(['ls-files', '--', basename(file.path)], { allow: anyExit }).text !== '';
}

function fixServers({ setting, rows, holdings }: Survey, harness: ParityHarness, fix: Fix): void {
  const files = { ...holdings[harness].files };
  const title = HARNESS_TITLES[harness];
  for (const { name } of rows.filter((row) => row.kind === 'server' && row[harness] === 'missing')) {
    const found = holdings[setting.source].servers.get(name);
    const file = found && files[found.scope];
    if (!found || !file) continue;
    const { scope, value, isPrivate } = found;
    const source = holdings[setting.source].files[scope];
    if (scope === 'project' && (isPrivate || (holdsLiterals(value) && !isTracked(source)))) {
      fix.skipped.push(`${title} does not get ${name}: it may hold a secret, and ${file.path} may be committed.`);
      continue;
    }
    try {
      files[scope] = withServer(file, harness, name, entryFor(value, harness));
      const without = value.extras.length ? `, without its ${value.extras.join(', ')}` : '';
      fix.steps.push(`${title}: add the server ${name} to ${withTilde(file.path)}${without}`);
    } catch (error) {
      fix.skipped.push(`${title} does not get ${name}: ${messageOf(error)}`);
    }
  }
  fix.files.push(...Object.values(files).filter(isEdited));
}

export function emptyFix(): Fix {
  return { links: [], files: [], steps: [], skipped: [] };
}

export function planFix(found: Survey): Fix {
  for (const { problem } of Object.values(found.holdings)) if (problem) refuse(problem);
  const fix = emptyFix();
  for (const scope of ['user', 'project'] as const) fixSkills(found, scope, fix);
  for (const harness of PARITY_HARNESSES) fixServers(found, harness, fix);
  return fix;
}

/** Gives the paths of the backups. */
export function applyFix({ links, files }: Fix): string[] {
  const backups = files.flatMap((file) => writeSettings(file) ?? []);
  for (const { scope, path, target } of links) {
    const folder = realPath(makeFolder(dirname(path)));
    // Two harnesses may share one folder. A project's link is relative, so that it holds in every clone.
    if (!linkStatOf(path)) symlinkSync(scope === 'project' ? relative(folder, target) : target, path);
  }
  return backups;
}
