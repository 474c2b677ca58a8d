import { existsSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { findCommonDir } from '../../data/git/bare-layout';
import { hasObject } from '../../data/git/objects';
import { findRepo } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import { findGitDir, relinkWorktree, repairWorktree } from '../../data/git/worktrees';
import { orLog } from '../../data/os/debug-log';
import { readIfSound } from '../../data/os/documents';
import { listFolder, makeFolder, realPath, remove } from '../../data/os/files';
import { stateFolder } from '../../data/os/user-folders';
import { readLedger } from '../../data/store/ledger';
import { updateManifest } from '../../data/store/manifest';
import { AgentPaths } from '../../data/store/paths';
import { keepPorts } from '../../data/store/ports';
import { readSpec } from '../../data/store/spec';
import {
  listTrashFolder,
  readSoundTrashItem,
  type TrashedWorktree,
  type TrashItem,
  trashFolder,
  writeTrashItem,
} from '../../data/store/trash';
import { renewTrashRows, trashSummary } from '../../data/store/trash-index';
import {
  agentNames,
  agentsWithSpec,
  type KnownAgent,
  ownWorkspaceOf,
  type Workspace,
} from '../../data/store/workspace';
import { makeWorktreeFolder, workspaceOfWorktrees } from '../../data/store/worktree-folder';
import { type AgentSpec, AgentSpecSchema, type Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { type Move, movedPath, movedTarget, widerMoves } from '../../domain/moves';
import type { Problem } from '../../domain/refusal';
import { manifestIfReadable, viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import { relocateRecord } from '../lifecycle/relocate';
import { heldAgent, listTrash } from '../lifecycle/trash/items';
import { tryCheckpoint } from '../record/checkpoint';
import { withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import type { OperationContext } from '../runtime/context';
import { stopAgent } from '../runtime/control';
import { stopServer } from '../runtime/dev/control';

/** Works out where a repo or a workspace went, from the paths that agents have stored, and mends those. */

export interface Relocation {
  root: string;
  /** Where the workspace was, if it has moved. */
  oldRoots: string[];
  /** The repos that have moved, and were found. */
  repoMoves: Move[];
  /** The projects that are gone, and were not found. */
  lost: string[];
}

/** The places that the workspace had, by the paths of the agent's folder that are still in its record. */
function rootsOfFolder({ agent, spec }: KnownAgent): string[] {
  const own = `/agents/${agent.name}`;
  const transcript = readState(agent).conversation?.file ?? '';
  const inHome = transcript.lastIndexOf(`${own}/.git/`);
  return [
    ...(!spec.targets.length && spec.cwd.endsWith(own) ? [spec.cwd.slice(0, -own.length)] : []),
    ...(inHome > 0 ? [transcript.slice(0, inHome)] : []),
  ];
}

/** The same by a worktree, which lay in the workspace or in a folder that names it. */
function rootsOfWorktree(root: string, path: string): string[] {
  const named = workspaceOfWorktrees(dirname(path));
  if (named) return [named];
  const hasComeAlong = !existsSync(path) && existsSync(join(root, 'worktrees', basename(path)));
  return hasComeAlong && basename(dirname(path)) === 'worktrees' ? [dirname(dirname(path))] : [];
}

/** Of the removed agents that lie in the same places, one tells as much as all. */
function worktreesInTrash(root: string): TrashedWorktree[] {
  return trashSummary(root).samples.flatMap((id) => readSoundTrashItem(root, id)?.worktrees ?? []);
}

function agentsInTrash(root: string): KnownAgent[] {
  return trashSummary(root).samples.flatMap((id) => {
    const item = readSoundTrashItem(root, id);
    const agent = item && heldAgent(root, { id, item });
    const spec = agent && orLog(`reading the spec of ${id} in the trash`, () => readSpec(agent));
    return spec ? [{ agent, spec: { ...spec, targets: item.moved?.targets ?? spec.targets } }] : [];
  });
}

function findOldRoots(
  root: string,
  agents: readonly KnownAgent[],
  targets: readonly Target[],
  trashed: readonly TrashedWorktree[],
): string[] {
  const inTrash = trashed.flatMap(({ heldAt }) => rootsOfWorktree(root, dirname(heldAt)));
  const named = [...agents.flatMap(rootsOfFolder), ...targets.flatMap(({ path }) => rootsOfWorktree(root, path))];
  // A workspace that is still there was copied, and keeps its worktrees.
  return [...new Set([...named, ...inTrash])].filter((old) => old !== root && !existsSync(join(old, 'agents')));
}

/** The repo lists one of our worktrees, which is proof. */
function listsWorktree(commonDir: string, targets: readonly Target[], moves: readonly Move[]): boolean {
  const paths = targets.filter(({ owned }) => owned).flatMap(({ path }) => [path, movedPath(path, moves)]);
  return paths.some((path) => findGitDir({ path, commonDir }));
}

/** The repo has a commit that an agent started from. So would any other clone. */
function hasStartCommit(commonDir: string, old: string, agents: readonly KnownAgent[]): boolean {
  return agents.some(({ agent, spec }) => {
    const at = spec.targets.findIndex((target) => target.commonDir === old) + 1;
    const head = at > 0 && readLedger(agent).find(({ trees }) => trees[at])?.trees[at]?.head;
    return head && hasObject(commonDir, head);
  });
}

function reposIn(folder: string): string[] {
  return (orLog(`looking for a repo in ${folder}`, () => listFolder(folder)) ?? [])
    .flatMap((name) => [join(folder, name, '.git'), join(folder, name)])
    .filter((path) => existsSync(join(path, 'worktrees')) && existsSync(join(path, 'HEAD')));
}

/** The project moved with its git folder, if it is in the same place beside it. */
function movesOfRepo({ project, commonDir }: Target, found: string): Move[] {
  const gitMove = { from: commonDir, to: found };
  const whole = widerMoves(gitMove).find(({ from }) => isAtOrUnder(project, from));
  return [whole && !existsSync(project) && existsSync(movedPath(project, [whole])) ? whole : gitMove];
}

function inspect(root: string, cwd: string): Relocation {
  const agents = agentsWithSpec(root);
  const trashed = worktreesInTrash(root);
  const live = agents.flatMap(({ spec }) => spec.targets);
  const targets = [...live, ...trashed.map(({ target }) => target)];
  const oldRoots = findOldRoots(root, agents, targets, trashed);
  const rootMoves = oldRoots.map((from) => ({ from, to: root }));
  const relocation: Relocation = { root, oldRoots, repoMoves: [], lost: [] };
  for (const old of new Set(targets.map(({ commonDir }) => commonDir).filter((path) => !existsSync(path)))) {
    const ofRepo = targets.filter(({ commonDir }) => commonDir === old);
    const withWorkspace = movedPath(old, rootMoves.flatMap(widerMoves));
    const likely = [findCommonDir(cwd), withWorkspace].flatMap((path) => (path && existsSync(path) ? path : []));
    const nearby = [dirname(dirname(old)), dirname(root), cwd].flatMap(reposIn);
    const hasWorktree = ofRepo.some(({ owned, path }) => owned && existsSync(movedPath(path, rootMoves)));
    const found =
      [...likely, ...nearby].find((repo) => listsWorktree(repo, ofRepo, rootMoves)) ??
      likely.find((repo) => !hasWorktree && hasStartCommit(repo, old, [...agents, ...agentsInTrash(root)]));
    if (found) relocation.repoMoves.push(...ofRepo.flatMap((target) => movesOfRepo(target, realPath(found))));
    else relocation.lost.push(...ofRepo.filter((target) => live.includes(target)).map(({ project }) => project));
  }
  const repoMoves = [...new Map(relocation.repoMoves.map((move) => [move.from, move])).values()];
  return { ...relocation, repoMoves, lost: [...new Set(relocation.lost)] };
}

/** A repo's own workspace is named after the repo's path, so a repo that was moved finds an empty one. */
function workspacesLeftBehind({ root, checkout }: Workspace): Relocation[] {
  const here = checkout && findCommonDir(checkout);
  if (!here) return [];
  const folder = stateFolder('workspaces');
  return [...new Set(listFolder(folder).map((name) => realPath(join(folder, name))))]
    .filter((other) => other !== realPath(root))
    .flatMap((other) => orLog(`looking at the workspace ${other}`, () => inspect(other, checkout)) ?? [])
    .filter(({ repoMoves }) => repoMoves.some(({ to }) => isAtOrUnder(here, to)))
    .map((relocation) => ({ ...relocation, lost: [] }));
}

/** It only looks. */
export function findMoves(workspace: Workspace, cwd: string): Relocation[] {
  return [inspect(workspace.root, cwd), ...workspacesLeftBehind(workspace)].filter(
    ({ oldRoots, repoMoves, lost }) => oldRoots.length + repoMoves.length + lost.length > 0,
  );
}

/** A worktree can go back into its repo only once we know where that is. One whose repo is lost comes back as files. */
export function movedRepoProblem({ name, worktrees }: TrashItem, root: string, cwd: string): Problem | undefined {
  const missing = worktrees.map(({ target }) => target.commonDir).filter((path) => !existsSync(path));
  const moves = missing.length ? inspect(root, cwd).repoMoves : [];
  const move = moves.find(({ from }) => missing.some((path) => isAtOrUnder(path, from)));
  return (
    move && {
      code: 'target_missing',
      message: `The repo of ${name} was moved from ${move.from} to ${move.to}. Nothing was changed.`,
      hint: 'Run `mission-control doctor --fix` first.',
    }
  );
}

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

/** Brings every stored path up to date. Agents come last, since a move is found by their paths: a second run finishes it. */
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
      if (hasNewFolder) await stopServer(agent);
      if (spec.port && !spec.run) keepPorts(agent.home, spec.port);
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
