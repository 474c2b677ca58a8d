import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as v from 'valibot';
import type { Permissions } from '../../core/harness/harness';
import { hookParts, withHooks } from '../../core/harness/install/hook-entries';
import type { Installer, InstallerEdits, Obstacle } from '../../core/harness/install/installer';
import { formatServer, type McpSupport, parseServer, whyNotPlainName } from '../../core/harness/mcp';
import { flag } from '../../core/harness/parsing';
import { readText } from '../../data/os/files';
import { readSettings } from '../../data/os/settings-files';
import { readTimeline } from '../../data/store/audit-tail';
import type { AgentSpec } from '../../domain/agent';
import { parseJson } from '../../domain/events';
import { CLAUDE_HOOKS } from './events';
import { folders, LOCAL_SETTINGS, localSettings } from './folders';
import { withMod } from './plugin-dirs';

const MANAGED_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
const BARE_VARIABLES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];
const SettingsSchema = v.fallback(v.object({ disableAllHooks: flag, allowManagedHooksOnly: flag }), {});

function valueAfter(args: readonly string[], option: string): string | undefined {
  const at = args.findLastIndex((word) => word === option || word.startsWith(`${option}=`));
  return args[at] === option ? args[at + 1] : args[at]?.slice(option.length + 1);
}

/** What keeps Claude Code from running our hooks, if anything does. It says nothing of that itself. */
export function whyHooksAreOff(
  { args, cwd }: Pick<AgentSpec, 'args' | 'cwd'>,
  env: NodeJS.ProcessEnv = {},
): string | undefined {
  const variable = BARE_VARIABLES.find((name) => /^(1|true|yes|on)$/i.test(env[name]?.trim() ?? ''));
  if (variable) return `the variable ${variable}`;
  const bare = args.find((word) => word === '--bare' || word === '--safe-mode');
  if (bare) return `its argument ${bare}`;
  const managed = join(MANAGED_FOLDER, 'managed-settings.json');
  const given = valueAfter(args, '--settings');
  const isRead = (source: string): boolean => valueAfter(args, '--setting-sources')?.includes(source) ?? true;
  // The first that has the key decides.
  const sources = [
    managed,
    given?.trimStart().startsWith('{') ? given : given && resolve(cwd, given),
    isRead('local') && [localSettings(cwd), join(cwd, LOCAL_SETTINGS)],
    isRead('project') && join(cwd, '.claude/settings.json'),
    isRead('user') && folders().settings,
  ].flatMap((source) => source || []);
  for (const source of sources) {
    const isInline = source === given && source.trimStart().startsWith('{');
    const settings = v.parse(SettingsSchema, parseJson(isInline ? source : (readText(source) ?? '')));
    if (source === managed && settings.allowManagedHooksOnly) return `allowManagedHooksOnly in ${managed}`;
    if (settings.disableAllHooks === undefined) continue;
    return settings.disableAllHooks ? `disableAllHooks in ${isInline ? '--settings' : source}` : undefined;
  }
  return undefined;
}

export const CLAUDE_INSTALLER: Installer = {
  file: () => folders().settings,
  partsIn: hookParts,
  edit(settings, parts): InstallerEdits {
    const entries = withMod(withHooks(settings, CLAUDE_HOOKS, parts), parts.includes('recording'));
    return { entries, others: [], remarks: [] };
  },
  obstacles(): Obstacle[] {
    const { path, value } = readSettings(folders().settings);
    const cure = 'Take "disableAllHooks" out of it.';
    return value.disableAllHooks === true ? [[`${path} turns all hooks off, so nothing is recorded.`, cure]] : [];
  },
};

const EDITING_ARGS = /acceptEdits|auto|bypassPermissions|allowed-?tools|skip-permissions|--settings/i;
const EDITING_SETTINGS = /"(acceptEdits|auto|bypassPermissions|Edit|Write|Bash|PermissionRequest)\b/;
const DENIAL = /permissions? to (write|edit|use (Write|Edit))/;

export const CLAUDE_PERMISSIONS: Permissions = {
  grant: ['--permission-mode', 'acceptEdits'],
  setting: '"permissions": {"defaultMode": "acceptEdits"} in its settings.json',
  seemsReadOnly: (args, project) =>
    !EDITING_ARGS.test(args) &&
    ![folders().settings, join(project, '.claude/settings.json')].some((file) =>
      EDITING_SETTINGS.test(readText(file) ?? ''),
    ),
  wasDenied: (agent, seemsReadOnly) =>
    seemsReadOnly ||
    readTimeline(agent.audit).turns.some(({ tools }) => tools.some(({ message }) => DENIAL.test(message ?? ''))),
};

const ProjectsSchema = v.object({ projects: v.record(v.string(), v.unknown()) });
const ProjectSchema = v.object({ mcpServers: v.record(v.string(), v.unknown()) });

export const CLAUDE_MCP: McpSupport = {
  userFile(): string {
    const { variable, home } = folders();
    // This one file lies beside the default folder, but inside a folder that the user chose.
    return join(process.env[variable] ? home : homedir(), '.claude.json');
  },
  projectFile: '.mcp.json',
  key: 'mcpServers',
  privateServers(settings, project): Record<string, unknown> {
    const entry = v.is(ProjectsSchema, settings) && settings.projects[project];
    return v.is(ProjectSchema, entry) ? entry.mcpServers : {};
  },
  parse: parseServer,
  format: formatServer,
  whyUnsupported: (name, { cwd }) => whyNotPlainName(name) ?? (cwd ? 'it sets cwd' : undefined),
};
