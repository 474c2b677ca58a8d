import { findFolders, type HarnessFolders } from '../../core/harness/folders';

export function folders(): HarnessFolders {
  return findFolders('PI_CODING_AGENT_DIR', '~/.pi/agent', 'settings.json');
}
