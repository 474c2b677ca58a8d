import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import which from 'which';
import { orElse, realPath, statOf } from '../../../data/os/files';
import { stateFolder } from '../../../data/os/user-folders';
import { bundlePath } from '../../../data/store/paths';
import { harnessesWith } from '../lookup';
import { type Command, type Mount, mountsOf, type Policy, readOnly } from './policy';

/** The machine's own programs, with all of its files read-only. */

/** They hold the sockets of tmux, ssh-agent and container engines, which a read-only mount would leave usable. */
const EMPTIED = ['/tmp', '/var/tmp', '/run'];
const KEYS = '.ssh .gnupg .aws .azure .kube .docker .config/gh .config/gcloud .netrc .git-credentials .npmrc .pypirc';
/** A shell inside would export the variables that these set. */
const SHELL_FILES = '.profile .bashrc .bash_profile .bash_history .zshrc .zshenv .zprofile .zsh_history .config/fish';
const RECORDS = ['agents', 'runs', 'automation', 'target-patches'];

function hide(path: string): string[] {
  const stats = orElse(() => statOf(path), undefined);
  if (!stats) return [];
  return stats.isDirectory() ? ['--tmpfs', realPath(path)] : ['--dev-bind', '/dev/null', realPath(path)];
}

function secrets({ harnesses }: Policy): string[] {
  return [
    ...`${KEYS} ${SHELL_FILES}`.split(' ').map((name) => join(homedir(), name)),
    ...harnessesWith(harnesses, 'folders', 'sandbox').flatMap(({ folders, sandbox }) =>
      sandbox.credentials.map((name) => join(folders().home, name)),
    ),
  ];
}

/** The folders that hold needed programs but lie under an emptied folder, and so must be mounted again. */
function programFolders(folders: string[], program: string): string[] {
  const found = which.sync(program, { nothrow: true, path: folders.join(delimiter) }) ?? [];
  const needed = [...folders, found, bundlePath(''), '/etc/resolv.conf'].flat().filter((path) => existsSync(path));
  const paths = [...needed, ...needed.map(realPath)];
  return [...new Set(paths.flatMap((path) => /^(\/var)?\/tmp\/[^/]+|^\/run\/.+/.exec(path)?.[0] ?? []))];
}

function bind({ from, to, isWritable }: Mount): string[] {
  return [isWritable ? '--bind' : '--ro-bind', from, to];
}

/** bwrap gets only the variables that go inside: its own could be read there, and arguments show to every user. */
export function inBubblewrap(policy: Policy, argv: string[], read: string[], extra: string[]): Command {
  const { root, sandbox, worktree } = policy;
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), dirname(process.execPath)];
  const args = [
    ...['--unshare-all', '--share-net', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    ...EMPTIED.flatMap(hide),
    ...programFolders(folders, argv[0] ?? '')
      .map(readOnly)
      .flatMap(bind),
    ...secrets(policy).flatMap(hide),
    ...read.map(readOnly).flatMap(bind),
    ...[stateFolder('workspaces'), ...RECORDS.map((name) => join(root, name))].flatMap(hide),
    ...mountsOf(policy).flatMap(bind),
  ];
  const env = {
    PATH: folders.join(delimiter),
    HOME: homedir(),
    XDG_CACHE_HOME: '/tmp/cache',
    npm_config_cache: '/tmp/cache/npm',
    ...Object.fromEntries(['LANG', ...sandbox.env].map((name) => [name, process.env[name]])),
    ...policy.env,
  };
  return { argv: ['bwrap', ...args, '--chdir', worktree.path, ...extra, '--', ...argv], env };
}
