import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reviveObjects } from '../../data/git/kept-objects';
import { requirePresent } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import { recreateWorktree } from '../../data/git/worktrees';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { makeWorktreeFolder } from '../../data/store/worktree-folder';
import type { Target } from '../../domain/agent';
import { matchIgnored, matchState } from '../checkout/match-state';
import { prepareWorktree } from '../checkout/prepare-worktree';
import { withRecording } from '../record/recording';

/** The agent's worktrees that someone deleted, while their repo is still there. */
export function deletedWorktrees(agent: LoadedAgent): Target[] {
  return agent.spec.targets.filter(
    ({ owned, path, commonDir }) => owned && !existsSync(join(path, '.git')) && existsSync(commonDir),
  );
}

/** Makes each again with the files of its last checkpoint, so that a restore has a present to save. Returns remarks. */
export async function remakeWorktrees(agent: LoadedAgent, progress: (text: string) => void): Promise<string[]> {
  const told: string[] = [];
  for (const old of deletedWorktrees(agent)) {
    progress(`Making ${old.path} again`);
    const index = agent.spec.targets.findIndex(({ path }) => path === old.path);
    const last = agent.ledger.findLast(({ trees }) => trees[index + 1])?.trees[index + 1];
    const commit = last?.head && reviveObjects(agent, old, last.head) ? last.head : 'HEAD';
    requirePresent({ ...old, path: old.project, gitDir: old.commonDir });
    makeWorktreeFolder(agent.root, dirname(old.path));
    const { target, remarks } = await recreateWorktree(old, { branch: last?.branch, commit }, (made) =>
      prepareWorktree(made, { root: agent.root, progress }),
    );
    withRecording(agent, (recording) => {
      recording.changeSpec({ targets: recording.spec.targets.with(index, target) });
      if (!last) return;
      matchState(targetTree(agent, target), last, agent.config.maxFileBytes);
      matchIgnored(targetTree(agent, target), last);
    });
    told.push(...remarks);
  }
  return told;
}
