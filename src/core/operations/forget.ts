import { join } from 'node:path';
import { listFolder, remove } from '../../data/os/files';
import { manifestEntry, updateManifest } from '../../data/store/manifest';
import { type AgentPaths, patchFolder } from '../../data/store/paths';
import { manifestIfReadable } from '../agent/agent-reader';

/** Takes an agent whose folder is gone out of the workspace's other files. */
export function forget({ root, name }: AgentPaths): void {
  for (const file of listFolder(patchFolder(root))) {
    if (file.replace(/@turn-\w+(\.\d+)?\.patch$/, '') === name) remove(join(patchFolder(root), file));
  }
  if (manifestEntry(manifestIfReadable(root), name)) updateManifest(root, (manifest) => delete manifest.agents[name]);
}
