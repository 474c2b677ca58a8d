import { withoutRepoVariables } from '../../data/git/environment';
import { hasHook, hookCommand, hooksFolder } from '../../data/git/hooks';
import { Settings } from '../../data/git/settings';
import { type CommandRequest, type CommandResult, runCommand } from '../../data/os/run-command';
import type { Target } from '../../domain/agent';

/** In the dashboard and in the background, the terminal is not ours to ask at. */
export function hookVariables(): Record<string, undefined> {
  return process.stdin.isTTY ? {} : { GPG_TTY: undefined };
}

/** Runs a hook in the user's own checkout, as git would. undefined if they have no such hook. */
export async function runHookInCheckout(
  repo: Pick<Target, 'project' | 'commonDir'>,
  [name = '', input, ...args]: string[],
  limits: Pick<CommandRequest, 'timeoutSeconds' | 'stop'>,
): Promise<CommandResult | undefined> {
  const settings = new Settings(repo.project);
  if (!hasHook(repo, settings, [name])) return undefined;
  const argv = hookCommand(hooksFolder(repo, settings), settings, name, input, args);
  const env = { ...withoutRepoVariables(process.env), ...hookVariables() };
  return runCommand({ argv, cwd: repo.project, env, tag: crypto.randomUUID(), foreground: true, ...limits });
}
