import { findFolders, type HarnessFolders } from '../../core/harness/folders';

export function folders(): HarnessFolders {
  return findFolders('CLAUDE_CONFIG_DIR', '~/.claude', 'settings.json');
}
