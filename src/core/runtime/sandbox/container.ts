import { userInfo } from 'node:os';
import { type Command, LOADS_CODE, type Mount, mountsOf, type Policy, readOnly } from './mounts';

/** podman and Docker: the image's programs, and none of the machine's files but those that are mounted. */

const OF_CLIENT = /^(HOME|PATH|PWD|TMPDIR)$|^(XDG|DOCKER|CONTAINERS?|MISSION_CONTROL)_|_proxy$/i;

/** `--mount` takes a line of CSV. */
function mount({ from, to, isWritable }: Mount): string[] {
  const fields = ['type=bind', `source=${from}`, `target=${to}`, ...(isWritable ? [] : ['readonly'])];
  return ['--mount', fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(',')];
}

/** Files that it writes must be the user's. */
function asUser(kind: string): string[] {
  const { uid, gid } = userInfo();
  if (kind === 'docker') return ['--user', `${uid}:${gid}`];
  return uid === 0 ? [] : ['--userns', 'keep-id'];
}

/** A named variable takes its value from the engine's client, so no key is in an argument. */
export function inContainer(policy: Policy, argv: string[], read: string[], extra: string[]): Command {
  const { kind } = policy.sandbox;
  const given = Object.entries({ HOME: '/tmp', ...policy.env }).filter(([, value]) => value !== undefined);
  // The client would obey these itself.
  const ours = given.filter(([name]) => OF_CLIENT.test(name) || LOADS_CODE.test(name));
  const others = Object.fromEntries(given.filter((pair) => !ours.includes(pair)));
  const named = [...policy.sandbox.env, ...Object.keys(others)];
  const args = [
    ...['run', '--rm', '--interactive', '--init', '--pull', 'never', '--read-only', '--tmpfs', '/tmp:exec,mode=1777'],
    ...['--cap-drop', 'ALL', '--security-opt', 'no-new-privileges', '--security-opt', 'label=disable'],
    ...asUser(kind),
    // podman would pass the proxy variables by itself.
    ...(kind === 'podman' ? ['--http-proxy=false'] : []),
    ...[...read.map(readOnly), ...mountsOf(policy)].flatMap(mount),
    ...[...named, ...ours.map((pair) => pair.join('='))].flatMap((variable) => ['--env', variable]),
  ];
  return {
    argv: [kind, ...args, '--workdir', policy.worktree.path, ...extra, ...argv],
    env: { ...process.env, ...others },
  };
}
