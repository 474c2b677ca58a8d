import { withoutRepoVariables } from '../../data/git/environment';
import { disarmNestedRepos } from '../../data/git/nested-repos';
import { killProcessTree, TAG_VARIABLE } from '../../data/os/processes';
import { type CommandRequest, type CommandResult, runCommand } from '../../data/os/run-command';
import { sandboxed } from '../runtime/sandbox/command';
import type { Command, Policy } from '../runtime/sandbox/mounts';

interface CheckRequest extends Omit<CommandRequest, 'env'> {
  /** Variables to set or unset. */
  env?: Policy['env'];
  /** Without one it runs on the host, with our variables. */
  confinement?: Omit<Policy, 'env'>;
}

/** With CI set, test runners neither watch for changes nor write new snapshots. The rest would tie it to an agent. */
export const UNATTENDED: Policy['env'] = {
  CI: 'true',
  PI_WORKSPACE_ROOT: undefined,
  PI_AGENT_NAME: undefined,
  PI_TARGET_REPOS: undefined,
};

function commandFor({ argv, cwd, tag, env: extra, confinement }: CheckRequest): Command {
  const env = { ...extra, PWD: cwd, [TAG_VARIABLE]: tag };
  if (confinement) return sandboxed({ ...confinement, env }, argv);
  return { argv, env: { ...withoutRepoVariables(process.env), ...env } };
}

/** Runs one command of the user's, such as a check or a hook, and ends whatever it left running. */
export async function runCheck(request: CheckRequest): Promise<CommandResult> {
  const end = await runCommand({ ...request, ...commandFor(request) });
  if (!request.leavesRunning) await killProcessTree({ tag: request.tag });
  if (request.confinement) disarmNestedRepos(request.confinement.worktree.path);
  return end;
}
