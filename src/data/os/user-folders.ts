import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import envPaths, { type Paths } from 'env-paths';

function folders(): Paths {
  return envPaths('mission-control', { suffix: '' });
}

/** A readable name that is unique to a path. */
export function slugOf(path: string, label = basename(path)): string {
  const digest = createHash('sha256').update(path).digest('hex').slice(0, 10);
  return `${label.replace(/[^\w-]+/g, '_').slice(0, 40)}-${digest}`;
}

export function stateFolder(...parts: string[]): string {
  // env-paths calls the XDG state folder `log`. On macOS that is a real log folder, which people clear.
  return join(process.platform === 'darwin' ? folders().data : folders().log, ...parts);
}

/** Where the state folder is on Linux by default. Unlike macOS's, its path has no space. */
export function plainStateFolder(...parts: string[]): string {
  return join(homedir(), '.local', 'state', 'mission-control', ...parts);
}

export function dataFolder(...parts: string[]): string {
  return join(folders().data, ...parts);
}

export function cacheFolder(...parts: string[]): string {
  return join(folders().cache, ...parts);
}
