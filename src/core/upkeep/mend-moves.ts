import { existsSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { findCommonDir } from '../../data/git/bare-layout';
import { findRepo } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import { relinkWorktree, repairWorktree } from '../../data/git/worktrees';
import { readIfSound } from '../../data/os/documents';
import { listFolder, makeFolder, remove } from '../../data/os/files';
import { updateManifest } from '../../data/store/manifest';
import { AgentPaths } from '../../data/store/paths';
import { listTrashFolder, trashFolder, writeTrashItem } from '../../data/store/trash';
import { renewTrashRows } from '../../data/store/trash-index';
import { agentNames, ownWorkspaceOf } from '../../data/store/workspace';
import { makeWorktreeFolder, workspaceOfWorktrees } from '../../data/store/worktree-folder';
import { type AgentSpec, AgentSpecSchema, type Target } from '../../domain/agent';
import { type Move, movedPath, movedTarget } from '../../domain/moves';
import { manifestIfReadable, viewAgent } from '../fleet/agent-reader';
import { agentsWithSpec } from '../fleet/specs';
import { relocateRecord } from '../lifecycle/relocate';
import { listTrash } from '../lifecycle/trash/items';
import { tryCheckpoint } from '../record/checkpoint';
import { withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import type { OperationContext } from '../runtime/context';
import { stopAgent } from '../runtime/control';
import type { Relocation } from './find-moves';

/** Brings every stored path up to date. Agents come last, since a move is found by their paths: a second run finishes it. */

export interface Mended {
  agents: string[];
  /** Those that were running in a folder that moved. */
  stopped: string[];
  /** The workspace is found from the repo's new place, or was named by the user. */
  isReachable: boolean;
}

export function movesOf({ root, oldRoots, repoMoves }: Relocation): Move[] {
  return [...oldRoots.map((from) => ({ from, to: root })), ...repoMoves];
}

/** Lets the repo at its new place find its old workspace. Nothing is moved, so its worktrees keep their paths. */
function linkWorkspace(root: string, checkout: string): boolean {
  const own = ownWorkspaceOf(findCommonDir(checkout) ?? checkout);
  const isBookkeeping = (name: string): boolean =>
    ['manifest.json', '.manifest.lock', '.creating', 'agents'].includes(name);
  if (agentNames(own).length || !listFolder(own).every(isBookkeeping)) return false;
  remove(own);
  makeFolder(dirname(own), 0o700);
  symlinkSync(root, own);
  return true;
}

function mendWorkspaceFiles({ root, oldRoots }: Relocation, moves: readonly Move[]): void {
  const project = manifestIfReadable(root)?.project;
  if (project) updateManifest(root, (manifest) => Object.assign(manifest, { project: movedPath(project, moves) }));
  for (const { id, item } of listTrash(root)) {
    const worktrees = item.worktrees.map((worktree) => ({
      ...worktree,
      target: movedTarget(worktree.target, moves),
      heldAt: movedPath(worktree.heldAt, moves),
    }));
    // Its record is mended when it comes back.
    const stored = readIfSound(trashFolder(root, id, 'agent/.git/mission-control/agent.json'), AgentSpecSchema);
    const targets = (item.moved ?? stored)?.targets.map((target) => movedTarget(target, moves));
    const moved = targets && { oldRoot: item.moved?.oldRoot ?? oldRoots[0] ?? root, targets };
    writeTrashItem(root, id, { ...item, worktrees, moved, packedFor: undefined });
  }
  renewTrashRows(root, listTrashFolder(root).ids);
}

function mendTarget(agent: AgentPaths, old: Target, now: Target): void {
  const isLinkedWorktree = now.gitDir !== now.commonDir && existsSync(now.gitDir) && existsSync(now.path);
  if (isLinkedWorktree) relinkWorktree(now);
  // In a bare layout, the project is a worktree too.
  if (existsSync(now.project) && existsSync(now.commonDir) && !findRepo(now.project))
    repairWorktree(now.commonDir, now.project);
  // Our scan folder names the repo's ignore files by their old paths. It is made again without its HEAD.
  remove(old.path === now.path ? join(targetTree(agent, old).scan, 'HEAD') : targetTree(agent, old).scan);
}

function isMoved({ targets }: AgentSpec, moves: readonly Move[]): boolean {
  return targets.some((target) => !isDeepStrictEqual(target, movedTarget(target, moves)));
}

export async function mendMoves(relocation: Relocation, context: OperationContext): Promise<Mended> {
  const { root, oldRoots } = relocation;
  const { workspace, harnesses, progress } = context;
  const moves = movesOf(relocation);
  const isReachable = root === workspace.root || linkWorkspace(root, workspace.checkout ?? root);
  mendWorkspaceFiles(relocation, moves);
  const mended: Mended = { agents: [], stopped: [], isReachable };
  const affected = agentsWithSpec(root).filter(({ spec }) => oldRoots.length > 0 || isMoved(spec, moves));
  for (const { agent, spec } of affected) {
    progress(`Mending ${agent.name}`);
    await exclusively(agent, async () => {
      const hasNewFolder = oldRoots.length > 0 || spec.targets.some(({ path }) => movedPath(path, moves) !== path);
      if (hasNewFolder && viewAgent(agent).alive) {
        await stopAgent(agent);
        mended.stopped.push(agent.name);
      }
      withRecording(agent, (recording) => {
        const { targets } = recording.spec;
        for (const target of targets) mendTarget(agent, target, movedTarget(target, moves));
        const moved = targets.map((target) => movedTarget(target, moves));
        relocateRecord(recording, new AgentPaths(oldRoots[0] ?? root, agent.name), moved, harnesses);
        // It clears the error that the missing target caused, and saves what was written meanwhile.
        if (recording.state.turn.stage !== 'open')
          tryCheckpoint(recording, { kind: 'manual', subject: 'checkpoint] after a move' });
      });
    });
    mended.agents.push(agent.name);
  }
  for (const folder of new Set(affected.flatMap(({ spec }) => spec.targets.map(({ path }) => dirname(path))))) {
    if (oldRoots.includes(workspaceOfWorktrees(folder) ?? '')) makeWorktreeFolder(root, folder);
  }
  return mended;
}
