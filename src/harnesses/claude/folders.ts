import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { findFolders, type HarnessFolders } from '../../core/harness/folders';
import { gitDirOf } from '../../data/git/nested-repos';
import { readText } from '../../data/os/files';

export const LOCAL_SETTINGS = '.claude/settings.local.json';

export function folders(): HarnessFolders {
  return findFolders('CLAUDE_CONFIG_DIR', '~/.claude', 'settings.json');
}

function checkoutOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : checkoutOf(dirname(folder));
}

/** All worktrees of a repo share the local settings of its main checkout. */
export function localSettings(cwd: string): string {
  const checkout = checkoutOf(cwd);
  const gitDir = checkout && gitDirOf(checkout);
  const pointer = gitDir && readText(join(gitDir, 'commondir'))?.trim();
  const common = gitDir && pointer && resolve(gitDir, pointer);
  const main = common && (basename(common) === '.git' ? dirname(common) : common);
  return join(main || checkout || cwd, LOCAL_SETTINGS);
}
