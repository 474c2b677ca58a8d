import { readState } from '../../core/fleet/state';
import type { Permissions, ShellSandbox } from '../../core/harness/harness';
import { readEnd, readText } from '../../data/os/files';
import { configPath } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Problem } from '../../domain/refusal';
import { folders } from './folders';

const SEARCHED_BYTES = 1_048_576;

/** Codex runs its commands in bubblewrap, which cannot start in most containers. Only its transcript tells. */
function brokenSandbox(agent: AgentPaths): Problem | undefined {
  const file = readState(agent).conversation?.file;
  const [, said] =
    /(?:\\n|output\\?":\\?")(bwrap: [^\\"]{1,200})/.exec(file ? readEnd(file, SEARCHED_BYTES) : '') ?? [];
  if (!said) return undefined;
  return {
    code: 'cannot_edit',
    message: `codex can edit no files, since its own sandbox does not start here (${said}).`,
    hint: `If another sandbox holds it, put "args": {"codex":["--sandbox","danger-full-access"]} in ${configPath(agent.root)}.`,
  };
}

export const CODEX_PERMISSIONS: Permissions = {
  grant: ['--sandbox', 'workspace-write'],
  setting: 'sandbox_mode = "workspace-write" in its config.toml',
  seemsReadOnly: (args) =>
    !/workspace-write|full-access|full-auto|yolo|bypass|profile|-p /.test(args) &&
    !/workspace-write|full-access|default_permissions|"trusted"/.test(readText(folders().settings) ?? ''),
  wasDenied: (agent) => /^sandbox: read-only/m.test(readEnd(agent.file('output.log'), SEARCHED_BYTES)),
  otherObstacle: brokenSandbox,
};

export const CODEX_SHELL_SANDBOX: ShellSandbox = {
  holdsThisProcess(): boolean {
    const { CODEX_SANDBOX, CODEX_SANDBOX_NETWORK_DISABLED, CODEX_THREAD_ID } = process.env;
    if (CODEX_SANDBOX || CODEX_SANDBOX_NETWORK_DISABLED) return true;
    // On Linux with the network allowed, no variable tells. There the sandbox is process 1 of its own namespace.
    return Boolean(CODEX_THREAD_ID) && readText('/proc/1/cmdline')?.includes('codex-linux-sandbox') === true;
  },
  howToAllow(folder): string {
    const quoted = JSON.stringify(folder);
    return `Ask the user to add ${quoted} to writable_roots under [sandbox_workspace_write] in Codex's config.toml, or to start Codex with --add-dir ${quoted}.`;
  },
};
