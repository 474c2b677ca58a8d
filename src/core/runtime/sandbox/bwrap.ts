import { constants, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { canAccess, linkStatOf, realPath } from '../../../data/os/files';
import { cacheFolder, plainStateFolder, stateFolder } from '../../../data/os/user-folders';
import { bundlePath, madeByUsIn } from '../../../data/store/paths';
import { isAtOrUnder } from '../../../domain/checkpoint';
import { type Command, LOADS_CODE, mountsOf, type Policy } from './mounts';
import { Toolchains } from './toolchains';
import { View } from './view';

/** The machine's own programs, and of its other files only those that are named here. */

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/sys', '/nix/store', '/gnu/store'];
/** These are often links that lead out of /etc. */
const SETTINGS = ['/etc/resolv.conf', '/etc/hosts', '/etc/localtime'];
const OUR_INSTALL = ['', '../bin/mission-control.js'];

/** What not every user may read, such as keys. It matters where we run as root, or in a group that may. */
function restrictedIn(folder: string): string[] {
  if (!canAccess(folder, constants.R_OK | constants.X_OK)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    const mode = entry.isSymbolicLink() ? undefined : linkStatOf(path)?.mode;
    if (mode === undefined) return [];
    if (!(mode & constants.S_IROTH)) return canAccess(path, constants.R_OK) ? path : [];
    return entry.isDirectory() ? restrictedIn(path) : [];
  });
}

function viewOf(policy: Policy, folders: string[], read: string[]): View {
  const { root, worktree, writable = [] } = policy;
  const view = new View();
  const { shown, covered } = new Toolchains(folders, SYSTEM, [worktree.path, ...writable].map(realPath));
  const isAsked = (path: string): boolean => read.some((folder) => isAtOrUnder(realPath(path), realPath(folder)));
  for (const path of [...SYSTEM, ...SETTINGS]) view.show(path);
  for (const path of ['/tmp', '/var/tmp', homedir()]) if (realPath(path) !== '/') view.empty(path);
  // A project can lie among the system's files, as in /usr/src.
  if (worktree.project) view.cover(worktree.project);
  for (const path of [...shown, ...OUR_INSTALL.map(bundlePath)]) view.show(path);
  for (const path of [...covered, ...restrictedIn('/etc')]) if (!isAsked(path)) view.cover(path);
  for (const path of read) view.show(path);
  // A folder that is read on request must not bring other agents' records with it.
  for (const path of [stateFolder(), plainStateFolder(), cacheFolder(), ...madeByUsIn(root)]) view.cover(path);
  for (const mount of mountsOf(policy)) view.mount(mount);
  return view;
}

/** bwrap gets only the variables that go inside: its own could be read there, and arguments show to every user. */
export function inBubblewrap(policy: Policy, argv: string[], read: string[], extra: string[]): Command {
  const { sandbox, worktree } = policy;
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), dirname(process.execPath)];
  const loaded = Object.entries(policy.env).filter(([name]) => LOADS_CODE.test(name));
  const args = [
    ...['--unshare-all', '--share-net', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...viewOf(policy, folders, read).args(['--dev', '/dev', '--proc', '/proc']),
    ...loaded.flatMap(([name, value]) => (value === undefined ? [] : ['--setenv', name, value])),
    ...extra,
    // Last, since `extra` may need to make a place for a mount.
    ...['--remount-ro', '/', '--chdir', worktree.path],
  ];
  const env = {
    PATH: folders.join(delimiter),
    HOME: homedir(),
    XDG_CACHE_HOME: '/tmp/cache',
    npm_config_cache: '/tmp/cache/npm',
    ...Object.fromEntries(['LANG', ...sandbox.env].map((name) => [name, process.env[name]])),
    ...policy.env,
    ...Object.fromEntries(loaded.map(([name]) => [name, undefined])),
  };
  return { argv: ['bwrap', ...args, '--', ...argv], env };
}
