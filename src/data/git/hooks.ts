import { constants } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Target } from '../../domain/agent';
import { canAccess, readEnd, statOf } from '../os/files';
import { expandHome } from '../os/home';
import type { Setting, Settings } from './settings';

/** Those that can change or refuse a commit. */
export const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'];
/** A line of a hook that Git LFS installs. We bring and send its files ourselves. */
const LFS_LINE = /^\s*(#.*|command -v git-lfs .*|git lfs [\w-]+ "\$@")?\s*$/;

export function hooksFolder({ project, commonDir }: Pick<Target, 'project' | 'commonDir'>, settings: Settings): string {
  return resolve(project, expandHome(settings.get('core.hookspath') ?? join(commonDir, 'hooks')));
}

/** husky installs a stub for every hook in .husky/_, which runs the script of that name in .husky, if there is one. */
export function scriptsFolder(hooks: string): string {
  return basename(hooks) === '_' ? dirname(hooks) : hooks;
}

/** The hook's file, if the folder has one that does anything. */
export function findHook(folder: string, name: string): string | undefined {
  const hook = join(folder, name);
  if (!statOf(hook)?.isFile() || !canAccess(hook, constants.X_OK)) return undefined;
  const script = join(scriptsFolder(folder), name);
  if (!statOf(script)?.isFile()) return undefined;
  const lines = readEnd(script, 8192).split('\n');
  return lines.every((line) => LFS_LINE.test(line)) ? undefined : hook;
}

/** Since git 2.54, a hook can also be a command in the config. */
export function configuredHooks({ entries }: Settings, names: readonly string[]): Setting[] {
  return entries.filter(({ key, value }) => /^hook\..+\.event$/.test(key) && names.includes(value));
}

export function hasHook(
  repo: Pick<Target, 'project' | 'commonDir'>,
  settings: Settings,
  names: readonly string[],
): boolean {
  return (
    names.some((name) => findHook(hooksFolder(repo, settings), name)) || configuredHooks(settings, names).length > 0
  );
}

/** The command that runs the hook of this name in `folder`, as git would. `input` is a line for it to read. */
export function hookCommand(
  folder: string,
  settings: Settings,
  name: string,
  input = '',
  args: readonly string[] = [],
): string[] {
  const hook = configuredHooks(settings, [name]).length
    ? ['git', 'hook', 'run', '--to-stdin=/dev/stdin', name, '--']
    : [join(folder, name)];
  return ['/bin/sh', '-c', 'printf "%s" "$0" | "$@"', input && `${input}\n`, ...hook, ...args];
}

/** What a pre-push hook is told of one branch. `from` is where the remote's is now, if it has one. */
export function prePushInput(local: string, remote: string, commit: string, from: string | null | undefined): string {
  return `refs/heads/${local} ${commit} refs/heads/${remote} ${from ?? '0'.repeat(commit.length)}`;
}
