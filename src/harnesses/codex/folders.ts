import { join } from 'node:path';
import { findFolders, type HarnessFolders } from '../../core/harness/folders';
import type { AgentPaths } from '../../data/store/paths';

export function folders(): HarnessFolders {
  return findFolders('CODEX_HOME', '~/.codex', 'config.toml');
}

/** A link to the app-server's socket, while there is one. A socket's own path must be shorter than a workspace's may be. */
export function socketLink(agent: AgentPaths): string {
  return join(agent.home, 'codex.sock');
}
