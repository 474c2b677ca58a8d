import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { HarnessFolders } from '../../core/harness/folders';

/** OpenCode follows the XDG variables on every system, macOS too. */
export function xdgFolder(variable: string, usual: string): string {
  return resolve(process.env[variable] || join(homedir(), usual), 'opencode');
}

export function configFolder(): string {
  return xdgFolder('XDG_CONFIG_HOME', '.config');
}

/** The one that counts last, where a folder has several. */
function settingsIn(folder: string): string {
  const commented = join(folder, 'opencode.jsonc');
  return existsSync(commented) ? commented : join(folder, 'opencode.json');
}

export function folders(): HarnessFolders {
  const variable = 'XDG_DATA_HOME';
  return { variable, home: xdgFolder(variable, '.local/share'), settings: settingsIn(configFolder()) };
}
