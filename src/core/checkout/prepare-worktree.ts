import { join } from 'node:path';
import { quote } from 'shell-quote';
import { withoutRepoVariables } from '../../data/git/environment';
import { fillSubmodules } from '../../data/git/fill-submodules';
import { findHook, hooksFolder } from '../../data/git/hooks';
import { Settings } from '../../data/git/settings';
import { ignoredFiles, includedFiles } from '../../data/git/status';
import { linkStatOf } from '../../data/os/files';
import { type CommandResult, runCommand, shellLine } from '../../data/os/run-command';
import { configPath, readConfig } from '../../data/store/config';
import type { Target } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import { copyIncluded, noteProvided } from './provided';

export interface Preparation {
  /** The workspace, whose config has the set-up command. */
  root: string;
  progress?(text: string): void;
  /** Ends the set-up command. */
  stop?: AbortSignal;
  /** Marks the set-up command's processes. */
  tag?: string;
}

export function setupCommand(line: string, project: string): { argv: string[]; env: Record<string, string> } {
  return { argv: shellLine(line), env: { MISSION_CONTROL_PROJECT: project } };
}

export function setupFailure(root: string, line: string, { exitCode, outcome, output }: CommandResult): Refusal {
  const ending = exitCode === null ? outcome : `ended with ${exitCode}`;
  return new Refusal(
    'setup_failed',
    [`The set-up command ${ending}: ${line}`, ...lastLines(output, 10)].join('\n'),
    `Mend it, or change "setup" in ${configPath(root)}.`,
  );
}

async function runSetup(line: string, { project, path: cwd }: Target, preparation: Preparation): Promise<void> {
  const { root, progress, stop, tag = crypto.randomUUID() } = preparation;
  progress?.(`Running the set-up command: ${line}`);
  const { argv, env: own } = setupCommand(line, project);
  const env = { ...withoutRepoVariables(process.env), ...own };
  const end = await runCommand({ argv, cwd, env, tag, stop, foreground: true });
  stop?.throwIfAborted();
  if (end.exitCode !== 0) throw setupFailure(root, line, end);
}

/** We do not run this hook, since that would run the project's code unasked. */
export function remarksOnHook(root: string, repo: Target, setup: string | undefined): string[] {
  if (setup?.includes('post-checkout')) return [];
  const hook = findHook(hooksFolder(repo, new Settings(repo.project)), 'post-checkout');
  if (!hook) return [];
  // The arguments are those that git gives it after `git worktree add`.
  const line = `${quote([hook])} ${'0'.repeat(40)} $(git rev-parse HEAD) 1`;
  return [
    `Your post-checkout hook is not run in its worktree. To run it, add \`${line}\` to the "setup" command in ${configPath(root)}.`,
  ];
}

export function remarksOnIgnored(root: string, project: string, path: string): string[] {
  const lacking = ignoredFiles(project).filter((file) => !linkStatOf(join(path, file)) && !file.endsWith('.DS_Store'));
  if (!lacking.length) return [];
  return [
    `Its worktree lacks the ignored ${listSome(lacking, 5)}. Name files to copy in .worktreeinclude, or put a "setup" command such as "npm ci" in ${configPath(root)}.`,
  ];
}

/**
 * Makes a new worktree ready for work. Returns remarks on what it lacks. `earlier` are the worktrees that its files
 * came from, whose submodules may have commits that the project's lack.
 */
export async function prepareWorktree(
  worktree: Target,
  preparation: Preparation,
  earlier: readonly Target[] = [],
): Promise<string[]> {
  const { root } = preparation;
  const { project, path } = worktree;
  const { setup } = readConfig(root);
  const sources = [project, ...earlier.map((other) => other.path)];
  let unfilled = fillSubmodules(path, sources);
  const included = includedFiles(project);
  copyIncluded(project, included, path);
  await noteProvided(worktree, earlier, included, setup ? () => runSetup(setup, worktree, preparation) : undefined);
  // The set-up command may have fetched them.
  if (setup && unfilled.length) unfilled = fillSubmodules(path, sources);
  return [
    ...(setup ? [] : remarksOnIgnored(root, project, path)),
    ...unfilled,
    ...remarksOnHook(root, worktree, setup),
  ];
}
