import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasRepo } from '../../../data/git/agent-repo';
import { packLooseObjects } from '../../../data/git/trees/store';
import { folderTree, type Tree, targetTree } from '../../../data/git/trees/tree';
import { logError } from '../../../data/os/debug-log';
import { listFolder, remove } from '../../../data/os/files';
import type { AgentPaths } from '../../../data/store/paths';
import { messageOf } from '../../../domain/refusal';
import { specOf } from '../../record/recording';

/** What `gc` needs alike for an agent that is there and one that was removed. */

function isDiskFull(error: unknown): boolean {
  return /ENOSPC|EDQUOT|No space left|out of diskspace|quota exceeded/i.test(messageOf(error));
}

/** Returns false if the disk is too full for `work`. */
export function hasRoomFor(work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    logError('collecting garbage', error);
    return false;
  }
}

/** Two targets that are checkouts of one repo share a store. */
export function storesOf(agent: AgentPaths): Tree[] {
  const trees = specOf(agent).targets.map((target) => targetTree(agent, target));
  return [...new Map(trees.map((tree) => [tree.store, tree])).values()].filter(({ store }) =>
    existsSync(join(store, 'HEAD')),
  );
}

export function repoOf({ target }: Tree): string {
  return target?.commonDir ?? '';
}

/** An index can name objects that no ref holds. The next snapshot starts a new one. */
export function removeIndexes(agent: AgentPaths): void {
  for (const scan of listFolder(agent.file('scans')).filter((name) => name !== 'folder')) {
    const folder = join(agent.file('scans'), scan);
    const shared = listFolder(folder).filter((file) => file.startsWith('sharedindex.'));
    for (const file of ['index', 'memory.json', ...shared]) remove(join(folder, file));
  }
}

export function packFolderRepo(agent: AgentPaths): boolean {
  const tree = folderTree(agent);
  if (!hasRepo(agent) || hasRoomFor(() => packLooseObjects(tree))) return true;
  const folder = join(tree.objects, 'pack');
  for (const file of listFolder(folder)) if (file.startsWith('tmp_')) remove(join(folder, file));
  return false;
}
