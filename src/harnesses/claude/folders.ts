import { findFolders, type HarnessFolders } from '../../core/runtime/folders';

export function folders(): HarnessFolders {
  return findFolders('CLAUDE_CONFIG_DIR', '~/.claude', 'settings.json');
}
