import { spawnSync } from 'node:child_process';
import { closeSync, cpSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import { linkStatOf, makeFolder, readEnd, remove, withScratch } from '../os/files';
import { withLock } from '../os/lock';
import { slugOf, stateFolder } from '../os/user-folders';
import { configPath, readConfig } from '../store/config';
import { anyExit, nulJoined, nulSeparated, userGit, withoutRepoVariables } from './git';
import { inspectTarget } from './repo';

/** Never inside the user's repo: `git clean` would delete it, and Node would load the main checkout's packages. */
export function worktreeFolder(root: string, project: string): string {
  return isAtOrUnder(root, project) ? stateFolder('worktrees', slugOf(root)) : join(root, 'worktrees');
}

export function requireFreeBranch({ path }: Pick<Target, 'path'>, branch: string): void {
  if (!userGit(path)(['for-each-ref', '--count=1', `refs/heads/${branch}`]).text) return;
  throw new Refusal(
    'name_taken',
    `${path} already has a branch ${branch}.`,
    `Choose another name, or delete the branch with \`git branch -D ${branch}\`.`,
  );
}

interface NewWorktree {
  root: string;
  /** A checkout of the repo, whose `project` the new worktree gets too. */
  from: Target;
  folderName: string;
  branch: string;
  commit: string;
}

export function addWorktree({ root, from, folderName, branch, commit }: NewWorktree): Target {
  const folder = makeFolder(worktreeFolder(root, from.project));
  const path = join(folder, folderName);
  if (existsSync(path))
    throw new Refusal('name_taken', `${path} is already there.`, 'Choose another name, or move it aside.');
  // git stumbles over a worktree that another git is just making.
  withLock(join(folder, '.lock'), () => {
    requireFreeBranch(from, branch);
    userGit(from.path)(['worktree', 'add', '-q', '--no-checkout', '--no-track', '-b', branch, '--', path, commit]);
  });
  const target = { ...inspectTarget(path), project: from.project, owned: true, branches: [branch] };
  try {
    userGit(path)(['reset', '-q', '--hard', '--no-recurse-submodules']);
  } catch (error) {
    removeWorktree(target);
    throw error;
  }
  return target;
}

/** Removes a worktree of ours. Returns its branches that stay, because they hold commits that no other ref does. */
export function removeWorktree({ path, gitDir, commonDir, branches }: Target): string[] {
  remove(path);
  if (gitDir !== commonDir) remove(gitDir);
  if (!existsSync(commonDir)) return [];
  const git = userGit(commonDir);
  return branches.filter((branch) => {
    const ref = `refs/heads/${branch}`;
    const holders = git(['for-each-ref', '--count=2', '--contains', ref], { allow: anyExit }).text;
    if (!holders) return false;
    return !holders.includes('\n') || git(['branch', '-q', '-D', '--', branch], { allow: anyExit }).code !== 0;
  });
}

/** The ignored files of a checkout. A folder that is ignored whole is named once. */
export function ignoredFiles(path: string): string[] {
  return nulSeparated(userGit(path)(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']));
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

function runSetup(root: string, command: string, project: string, cwd: string): void {
  withScratch((scratch) => {
    const log = join(scratch, 'output');
    const output = openSync(log, 'w');
    const env = { ...withoutRepoVariables(process.env), MISSION_CONTROL_PROJECT: project };
    const { status, signal } = spawnSync('/bin/sh', ['-c', command], { cwd, env, stdio: ['ignore', output, output] });
    closeSync(output);
    if (status === 0) return;
    throw new Refusal(
      'setup_failed',
      [
        `The worktree's set-up command ended with ${status ?? signal}: ${command}`,
        ...lastLines(readEnd(log, 4096), 10),
      ].join('\n'),
      `Mend it, or change "setup" in ${configPath(root)}.`,
    );
  });
}

/** The one step that readies every new copy of a project. Returns remarks on what the copy lacks. */
export function prepareWorktree(
  root: string,
  project: string,
  path: string,
  progress: (text: string) => void,
): string[] {
  const { setup } = readConfig(root);
  copyIncluded(project, path);
  if (setup) {
    progress(`Running the set-up command: ${setup}`);
    runSetup(root, setup, project, path);
    return [];
  }
  const lacking = ignoredFiles(project).filter((file) => !linkStatOf(join(path, file)) && !file.endsWith('.DS_Store'));
  if (!lacking.length) return [];
  return [
    `Its worktree lacks the ignored ${listSome(lacking, 5)}. Name files to copy in .worktreeinclude, or put a "setup" command such as "npm ci" in ${configPath(root)}.`,
  ];
}
