import { join } from 'node:path';
import { readState } from '../../core/agent/state';
import { readEnd, readText } from '../../data/os/files';
import { harnessFolders } from '../../data/os/harness-folders';
import { readTimeline } from '../../data/store/audit-tail';
import { configPath, readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Problem } from '../../domain/refusal';

/** Whether a harness may edit files with nobody there to approve. We only look, and never widen what it may do. */

interface Permissions {
  /** The arguments that let it edit. */
  grant: string[];
  /** The same in its own settings. */
  setting: string;
  /** Nothing in its arguments and settings could let it edit. A wrapper around it still might. */
  seemsReadOnly(args: string, project: string): boolean;
  wasDenied(agent: AgentPaths, seemsReadOnly: boolean): boolean;
}

function mentions(pattern: RegExp, ...files: string[]): boolean {
  return files.some((file) => pattern.test(readText(file) ?? ''));
}

function toolErrors(agent: AgentPaths): string {
  return readTimeline(agent.audit)
    .turns.flatMap(({ tools }) => tools.map(({ message }) => message ?? ''))
    .join('\n');
}

const PERMISSIONS: Record<string, Permissions> = {
  claude: {
    grant: ['--permission-mode', 'acceptEdits'],
    setting: '"permissions": {"defaultMode": "acceptEdits"} in its settings.json',
    seemsReadOnly: (args, project) =>
      !/acceptEdits|auto|bypassPermissions|allowed-?tools|skip-permissions|--settings/i.test(args) &&
      !mentions(
        /"(acceptEdits|auto|bypassPermissions|Edit|Write|Bash|PermissionRequest)\b/,
        harnessFolders('claude').settings,
        join(project, '.claude', 'settings.json'),
      ),
    wasDenied: (agent, seemsReadOnly) =>
      seemsReadOnly || /permissions? to (write|edit|use (Write|Edit))/.test(toolErrors(agent)),
  },
  codex: {
    grant: ['--sandbox', 'workspace-write'],
    setting: 'sandbox_mode = "workspace-write" in its config.toml',
    seemsReadOnly: (args) =>
      !/workspace-write|full-access|full-auto|yolo|bypass|profile|-p /.test(args) &&
      !mentions(/workspace-write|full-access|default_permissions|"trusted"/, harnessFolders('codex').settings),
    wasDenied: (agent) => /^sandbox: read-only/m.test(readEnd(agent.file('output.log'), 1_048_576)),
  },
  pi: {
    grant: ['--tools', 'read,bash,edit,write'],
    setting: 'no --tools or --no-tools at all',
    seemsReadOnly: (args) => /--no-tools|--tools[ =](?!\S*(edit|write|bash))/.test(args),
    wasDenied: (_, seemsReadOnly) => seemsReadOnly,
  },
};

/** Codex runs its commands in bubblewrap, which cannot start in most containers. Only its transcript tells. */
function whyShutIn(root: string, agent: AgentPaths): Problem | undefined {
  const file = readState(agent).conversation?.file;
  const [, said] = /\\n(bwrap: [^\\"]{1,200})/.exec(file ? readEnd(file, 1_048_576) : '') ?? [];
  if (!said) return undefined;
  return {
    code: 'cannot_edit',
    message: `codex can edit no files, since its own sandbox does not start here (${said}).`,
    hint: `If another sandbox holds it, put "args": {"codex":["--sandbox","danger-full-access"]} in ${configPath(root)}.`,
  };
}

/** Judges by the settings alone, or by what happened to an `agent` that changed nothing. */
export function whyDenied(root: string, harness: string, project: string, agent?: AgentPaths): Problem | undefined {
  const rules = PERMISSIONS[harness];
  if (!rules) return undefined;
  const shutIn = agent && harness === 'codex' && whyShutIn(root, agent);
  if (shutIn) return shutIn;
  const seemsReadOnly = rules.seemsReadOnly((readConfig(root).args[harness] ?? []).join(' '), project);
  if (!(agent ? rules.wasDenied(agent, seemsReadOnly) : seemsReadOnly)) return undefined;
  return {
    code: 'cannot_edit',
    message: `${harness} ${agent ? 'has' : 'seems to have'} no permission to edit files as it is set up, and nobody is there to approve.`,
    hint: `Put "args": ${JSON.stringify({ [harness]: rules.grant })} in ${configPath(root)}, or ${rules.setting}.`,
  };
}
