import { findFolders, type HarnessFolders } from '../../core/runtime/folders';

export function folders(): HarnessFolders {
  return findFolders('CODEX_HOME', '~/.codex', 'config.toml');
}
