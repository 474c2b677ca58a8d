import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { needs } from './needs';
import { CLI, type World } from './world';

/**
 * Mounts a disk that ignores case at `nocase` in the world, and gives its path.
 * `world.repo(files, 'nocase/project')` then makes a repo on it.
 */
export function caseIgnoringDisk(world: World) {
  for (const program of ['gcc', 'pkg-config', 'fusermount3']) needs(program);
  const path = join(world.base, 'nocase');
  execFileSync(resolve(import.meta.dirname, '../rigs/mount-nocase'), [path]);
  world.onCleanup(() => execFileSync('fusermount3', ['-uz', path]));
  return path;
}

/**
 * Mounts a small tmpfs at `small` in the world. It is in a mount namespace of its own, so only the commands that are
 * run through the result can see it. The test itself reads and writes it at `outside(path)`.
 */
export async function smallDisk(world: World, megabytes: number) {
  for (const program of ['unshare', 'nsenter']) needs(program);
  const path = join(world.base, 'small');
  mkdirSync(path);
  const isRoot = process.getuid() === 0;
  const hold = `mount -t tmpfs -o size=${megabytes}m tmpfs "$0" && echo mounted && exec cat`;
  const { child, done } = world.start(['unshare', isRoot ? '-m' : '-rm', 'sh', '-c', hold, path]);
  await Promise.race([once(child.stdout, 'readable'), done.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
  world.onCleanup(() => child.stdin.end() && done);

  const enter = ['nsenter', '-t', String(child.pid), '-m', ...(isRoot ? [] : ['-U', '--preserve-credentials'])];
  const exec = (argv: string[], { cwd = path, ...options }: Parameters<World['exec']>[1] = {}) =>
    world.exec([...enter, 'sh', '-c', 'cd "$0" && exec "$@"', cwd, ...argv], options);
  const run: World['run'] = (args, options) => exec([process.execPath, CLI, ...args], options);
  async function succeeded(ended: ReturnType<World['exec']>) {
    const { code, stdout, stderr } = await ended;
    if (code !== 0) throw new Error(`ended with ${code}: ${stdout}${stderr}`);
    return stdout;
  }
  const sh = (line: string, cwd = path) => succeeded(exec(['sh', '-ec', line], { cwd }));
  const json: World['json'] = async (args, options) => JSON.parse(await succeeded(run(['--json', ...args], options)));
  return {
    path,
    run,
    json,
    sh,
    outside: (inside: string) => `/proc/${child.pid}/root${inside}`,
    /** Fills the disk with the file `filler`, up to `leaveBytes`. */
    fill: (leaveBytes = 0) => sh(`cat /dev/zero >> filler || truncate -s -${leaveBytes} filler`),
    freeBytes: async () => Number(await sh('df -B1 --output=avail . | tail -1')),
  };
}
