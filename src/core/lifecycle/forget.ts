import { join } from 'node:path';
import { listFolder, remove } from '../../data/os/files';
import { manifestEntry, updateManifest } from '../../data/store/manifest';
import { type AgentPaths, patchFolder } from '../../data/store/paths';
import { manifestIfReadable } from '../fleet/agent-reader';

/** The names of the agent's files in `target-patches`. */
export function patchFilesOf({ root, name }: AgentPaths): string[] {
  return listFolder(patchFolder(root)).filter((file) => file.replace(/@turn-\w+(\.\d+)?\.patch$/, '') === name);
}

/** Takes an agent whose folder is gone out of the workspace's other files. */
export function forget(agent: AgentPaths): void {
  const { root, name } = agent;
  for (const file of patchFilesOf(agent)) remove(join(patchFolder(root), file));
  if (manifestEntry(manifestIfReadable(root), name)) updateManifest(root, (manifest) => delete manifest.agents[name]);
}
