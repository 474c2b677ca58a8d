import { basename, dirname, join } from 'node:path';
import type { Symlink } from '../../core/checkout/checkout';
import { commonSkills } from '../../core/harness/folders';
import { BEARER, type McpServer, VARIABLE, valuesOf } from '../../core/harness/mcp';
import { holdsTrackedFiles } from '../../data/git/status';
import { logError } from '../../data/os/debug-log';
import { type EditableText, isEdited } from '../../data/os/editable-text';
import { linkStatOf } from '../../data/os/files';
import { shortPath } from '../../data/os/home';
import { type SettingsFile, withJsonValue, withTomlTables } from '../../data/os/settings-files';
import { messageOf, refuse } from '../../domain/refusal';
import { listAll } from '../../domain/text';
import { type ParityHarness, type Scope, skillFolders } from './places';
import type { Inventory, Survey } from './survey';

/** A fix only adds. What differs stays as it is, since either side may be the right one. */
export interface Fix {
  links: Symlink[];
  files: EditableText[];
  /** What it does, and what it cannot do. No line holds a value from a server's entry. */
  steps: string[];
  skipped: string[];
}

function fixSkills({ options, rows, wanted }: Survey, scope: Scope, fix: Fix): void {
  const folderOf = (harness: ParityHarness): string | undefined =>
    skillFolders(harness, options).find((place) => place.scope === scope)?.path;
  const source = scope === 'user' ? options.skills : options.projectSkills;
  const common = scope === 'user' ? commonSkills() : commonSkills(options.project);
  const skills = rows.filter(({ kind, name }) => kind === 'skill' && wanted.get(name)?.scope === scope);
  if (!source || !skills.length) return;
  const link = (path: string, target: string, who: string): void => {
    // A project's link is relative, so that it holds in every clone.
    fix.links.push({ path, target, isRelative: scope === 'project' });
    fix.steps.push(`${who}: link ${shortPath(path)} to ${shortPath(target)}`);
  };
  // One link serves all that read the common folder, and every later skill, but it cannot leave a skill out.
  const sharers = options.harnesses.filter(({ skills }) => skills.readsCommon && !skills.borrowed);
  const linksFolder =
    !linkStatOf(common) && skills.every(({ states }) => sharers.every(({ name }) => states[name] === 'missing'));
  const titles = sharers.map(({ title }) => title);
  if (linksFolder) link(common, source, listAll(titles, 'and'));
  for (const harness of options.harnesses.filter((one) => !(linksFolder && sharers.includes(one)))) {
    for (const { name } of skills.filter(({ states }) => states[harness.name] === 'missing')) {
      const path = join(folderOf(harness) ?? '', name);
      if (linkStatOf(path)) fix.skipped.push(`${shortPath(path)} is in the way of the skill ${name}. Move it aside.`);
      else link(path, join(source, name), harness.title);
    }
  }
}

function withServer(file: SettingsFile, key: string, name: string, entry: object): SettingsFile {
  return file.path.endsWith('.toml')
    ? withTomlTables(file, { [key]: { [name]: entry } })
    : withJsonValue(file, [key, name], entry);
}

/** It has a value in `env` or `headers` that is written out, and so may be a secret. */
function holdsLiterals(server: McpServer): boolean {
  return valuesOf(server).some((value) => !VARIABLE.test(value) && !BEARER.test(value));
}

function isTracked(file: SettingsFile | undefined): boolean {
  return !!file && holdsTrackedFiles(dirname(file.path), basename(file.path));
}

function fixServers({ options, rows, inventories }: Survey, inventory: Inventory, fix: Fix): void {
  const files = { ...inventory.files };
  const { name: harness, title, mcp } = inventory.harness;
  const model = inventories.find((one) => one.harness === options.source);
  for (const { name } of rows.filter(({ kind, states }) => kind === 'server' && states[harness] === 'missing')) {
    const found = model?.servers.get(name);
    const file = found && files[found.scope];
    if (!found || !file) continue;
    const { scope, value, isPrivate } = found;
    const source = model?.files[scope];
    if (scope === 'project' && (isPrivate || (holdsLiterals(value) && !isTracked(source)))) {
      fix.skipped.push(`${title} does not get ${name}: it may hold a secret, and ${file.path} may be committed.`);
      continue;
    }
    try {
      files[scope] = withServer(file, mcp.key, name, mcp.format(value));
      const without = value.extras.length ? `, without its ${value.extras.join(', ')}` : '';
      fix.steps.push(`${title}: add the server ${name} to ${shortPath(file.path)}${without}`);
    } catch (error) {
      logError('copying an MCP server', error);
      fix.skipped.push(`${title} does not get ${name}: ${messageOf(error)}`);
    }
  }
  fix.files.push(...Object.values(files).filter(isEdited));
}

export function emptyFix(): Fix {
  return { links: [], files: [], steps: [], skipped: [] };
}

export function planFix(found: Survey): Fix {
  for (const { problem } of found.inventories) if (problem) refuse(problem);
  const fix = emptyFix();
  for (const scope of ['user', 'project'] as const) fixSkills(found, scope, fix);
  for (const inventory of found.inventories) fixServers(found, inventory, fix);
  return fix;
}
