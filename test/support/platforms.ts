import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { needs } from './needs';
import { makeWorld } from './world';

export const asPlatform = (platform: string) => ({
  AS_PLATFORM: platform,
  NODE_OPTIONS: `--require "${join(import.meta.dirname, 'as-platform.cjs')}"`,
});

/** The process that adopts orphans here. */
function reaper() {
  const orphan = execFileSync('sh', ['-c', 'sleep 60 >/dev/null 2>&1 & echo $!'], { encoding: 'utf8' }).trim();
  const parent = execFileSync('ps', ['-o', 'ppid=', '-p', orphan], { encoding: 'utf8' }).trim();
  process.kill(Number(orphan));
  return parent;
}

/** A world in which every process of ours takes its path for macOS. Programs in `bin` come first on the PATH. */
export function makeMacWorld() {
  needs('lsof');
  const world = makeWorld({ ...asPlatform('darwin'), PS_REAPER: reaper() });
  const bin = join(world.base, 'bin');
  mkdirSync(bin);
  symlinkSync(join(import.meta.dirname, 'macos-ps.sh'), join(bin, 'ps'));
  world.env.PATH = `${bin}:${world.env.PATH}`;
  return { ...world, bin };
}
