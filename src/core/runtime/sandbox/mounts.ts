import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { enteredByGit, gitDirOf } from '../../../data/git/nested-repos';
import { packRefs } from '../../../data/git/refs';
import { withoutCredentials } from '../../../data/git/remotes';
import { settingsFile, settingsIn } from '../../../data/git/settings';
import { makeFolder, readText, writePrivate } from '../../../data/os/files';
import { parentsOf } from '../../../data/os/folder-view';
import { cacheFolder } from '../../../data/os/user-folders';
import type { Sandbox, Target } from '../../../domain/agent';

/** What one sandboxed command gets. Each path is the same inside and outside. */
export interface Policy {
  root: string;
  sandbox: Sandbox;
  worktree: Pick<Target, 'path' | 'commonDir'> & { project?: string };
  /** Beside the worktree and its repo. */
  writable?: string[];
  readable?: string[];
  /** Files that show in the place of others. */
  replaced?: { path: string; by: string }[];
  /** Variables of ours, and the config's `env`. */
  env: Record<string, string | undefined>;
}

/** These name code for a program to load as it starts, so the one that makes the sandbox must not get them itself. */
export const LOADS_CODE = /^(DY)?LD_|^(GCONV_PATH|BASH_ENV|ENV)$/;

export interface Command {
  argv: string[];
  env: NodeJS.ProcessEnv;
}

export interface Mount {
  from: string;
  to: string;
  isWritable: boolean;
}

export function readOnly(path: string): Mount {
  return { from: path, to: path, isWritable: false };
}

function writable(path: string): Mount {
  return { from: path, to: path, isWritable: true };
}

/** The rest of a git folder has other worktrees' state, hooks, and whatever tools keep there. */
const HISTORY = ['HEAD', 'config', 'objects', 'refs', 'packed-refs', 'reftable', 'shallow', 'info', 'lfs'];
/** Other sections, such as `http`, `credential` and `sendemail`, can hold a password. */
const SHOWN_SETTING =
  /^(core|extensions|index|feature|gc|maintenance|user|author|committer|remote|branch|submodule|filter|diff|merge|lfs\.storage)(\.|$)/;

/** The object folders that a repo borrows from, as after `git clone --reference`. */
function borrowedBy(objects: string, depth = 5): string[] {
  const lines = depth ? (readText(join(objects, 'info/alternates'))?.split('\n') ?? []) : [];
  const folders = lines.filter((line) => /^[^#]/.test(line)).map((line) => resolve(objects, line));
  return folders.flatMap((folder) => [folder, ...borrowedBy(folder, depth - 1)]);
}

/** A file to show in the place of this one, if it has more than a sandbox needs. */
function withoutLogIns(config: string): Mount[] {
  const settings = existsSync(config) ? settingsIn(config) : [];
  const text = settingsFile(
    settings
      .filter(({ key }) => SHOWN_SETTING.test(key))
      .map(({ key, value }) => ({ key, value: withoutCredentials(value) })),
  );
  if (text === settingsFile(settings)) return [];
  const copy = join(makeFolder(cacheFolder('git-settings'), 0o700), hash('sha1', text));
  if (!existsSync(copy)) writePrivate(copy, text);
  return [{ ...readOnly(config), from: copy }];
}

/**
 * A mounted file stays as it was when git replaces it. So the sandbox would lose each ref that `git gc` moves to
 * `packed-refs` later, unless that has them all now. A copy for checks has refs of its own.
 */
function keepRefs(checkout: string): void {
  if (existsSync(join(gitDirOf(checkout), 'commondir'))) packRefs(checkout);
}

/** What a sandbox gets of its worktree and of the repo. It can write nothing that chooses what git runs outside. */
function repoMounts({ path, commonDir }: Policy['worktree']): Mount[] {
  keepRefs(path);
  const submodules = enteredByGit(path);
  const checkouts = ['', ...submodules].map((part) => join(path, part));
  const filled = checkouts.filter((folder) => existsSync(join(folder, '.git')));
  const history = [...HISTORY.map((name) => join(commonDir, name)), ...borrowedBy(join(commonDir, 'objects'))];
  // A mount cannot be renamed or deleted, so no other repo can take a submodule's place.
  const pinned = new Set(submodules.flatMap(parentsOf).map((part) => join(path, part)));
  const configs = [commonDir, ...filled.map(gitDirOf)].flatMap((folder) =>
    ['config', 'config.worktree'].map((name) => join(folder, name)),
  );
  return [
    ...[...history, gitDirOf(path)].filter((part) => existsSync(part)).map(readOnly),
    ...[...pinned].map(writable),
    ...checkouts.map((folder) => (filled.includes(folder) ? writable(folder) : readOnly(folder))),
    ...filled.map((folder) => readOnly(join(folder, '.git'))),
    ...[...new Set(configs)].flatMap(withoutLogIns),
  ];
}

/** One for each path. A deeper one comes later, and so lies over those above it. */
export function mountsOf(policy: Policy): Mount[] {
  const mounts = [
    ...(policy.readable ?? []).map(readOnly),
    ...(policy.writable ?? []).map(writable),
    ...repoMounts(policy.worktree),
    ...(policy.replaced ?? []).map(({ path, by }) => ({ ...readOnly(path), from: by })),
  ];
  const lastForEach = new Map(mounts.map((mount) => [mount.to, mount]));
  return [...lastForEach.values()].sort((one, other) => one.to.length - other.to.length);
}
