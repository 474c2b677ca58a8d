import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import { linkStatOf } from '../os/files';
import { type CommandResult, runCommand, shellLine } from '../os/run-command';
import { configPath, readConfig } from '../store/config';
import { checkoutHookOf } from './checkout-hook';
import { fillSubmodules } from './fill-submodules';
import { nulJoined, nulSeparated, userGit, withoutRepoVariables } from './git';
import { ignoredFiles } from './repo';

export interface Preparation {
  /** The workspace, whose config has the set-up command. */
  root: string;
  progress?(text: string): void;
  /** Ends the set-up command. */
  stop?: AbortSignal;
  /** Marks the set-up command's processes. */
  tag?: string;
  /** Runs the set-up command in another way, such as in a sandbox. */
  run?(command: { argv: string[]; env: Record<string, string> }): Promise<CommandResult>;
}

function copyIncluded(project: string, path: string): void {
  const list = join(project, '.worktreeinclude');
  if (!existsSync(list)) return;
  const git = userGit(project);
  const named = nulSeparated(git(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]));
  const options = { input: nulJoined(named.map((file) => `./${file}`)), allow: (code: number) => code === 1 };
  for (const file of nulSeparated(git(['check-ignore', '-z', '--stdin'], options))) {
    if (!linkStatOf(join(path, file)))
      cpSync(join(project, file), join(path, file), { recursive: true, verbatimSymlinks: true });
  }
}

async function runSetup(line: string, project: string, cwd: string, preparation: Preparation): Promise<void> {
  const { root, progress, stop, run, tag = crypto.randomUUID() } = preparation;
  progress?.(`Running the set-up command: ${line}`);
  const [argv, env] = [shellLine(line), { MISSION_CONTROL_PROJECT: project }];
  const { exitCode, outcome, output } = await (run?.({ argv, env }) ??
    runCommand({ argv, cwd, env: { ...withoutRepoVariables(process.env), ...env }, tag, stop, foreground: true }));
  stop?.throwIfAborted();
  if (exitCode === 0) return;
  const ending = exitCode === null ? outcome : `ended with ${exitCode}`;
  throw new Refusal(
    'setup_failed',
    [`The worktree's set-up command ${ending}: ${line}`, ...lastLines(output, 10)].join('\n'),
    `Mend it, or change "setup" in ${configPath(root)}.`,
  );
}

/** We run none of the user's hooks, since that would run the project's code unasked. */
export function remarksOnHook(root: string, project: string): string[] {
  const hook = readConfig(root).setup?.includes('post-checkout') ? undefined : checkoutHookOf(project);
  if (!hook) return [];
  // The arguments are those that git gives it after `git worktree add`.
  const line = `${quote([hook])} ${'0'.repeat(40)} $(git rev-parse HEAD) 1`;
  return [
    `Your post-checkout hook is not run in its worktree. To run it, add \`${line}\` to the "setup" command in ${configPath(root)}.`,
  ];
}

function remarksOnIgnored(root: string, project: string, path: string): string[] {
  const lacking = ignoredFiles(project).filter((file) => !linkStatOf(join(path, file)) && !file.endsWith('.DS_Store'));
  if (!lacking.length) return [];
  return [
    `Its worktree lacks the ignored ${listSome(lacking, 5)}. Name files to copy in .worktreeinclude, or put a "setup" command such as "npm ci" in ${configPath(root)}.`,
  ];
}

/**
 * Makes a new copy of a project ready for work. Returns remarks on what the copy lacks.
 * `others` are more checkouts of the repo, whose submodules may have commits that the project's lack.
 */
export async function prepareWorktree(
  project: string,
  path: string,
  preparation: Preparation,
  others: readonly string[] = [],
): Promise<string[]> {
  const { root } = preparation;
  const { setup } = readConfig(root);
  const sources = [project, ...others];
  let unfilled = fillSubmodules(path, sources);
  copyIncluded(project, path);
  if (setup) await runSetup(setup, project, path, preparation);
  // The set-up command may have fetched them.
  if (setup && unfilled.length) unfilled = fillSubmodules(path, sources);
  return [...(setup ? [] : remarksOnIgnored(root, project, path)), ...unfilled, ...remarksOnHook(root, project)];
}
