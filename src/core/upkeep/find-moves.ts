import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findCommonDir } from '../../data/git/bare-layout';
import { hasObject } from '../../data/git/objects';
import { findGitDir } from '../../data/git/worktrees';
import { orLog } from '../../data/os/debug-log';
import { listFolder, realPath } from '../../data/os/files';
import { stateFolder } from '../../data/os/user-folders';
import { readLedger } from '../../data/store/ledger';
import { readSpec } from '../../data/store/spec';
import { readSoundTrashItem, type TrashedWorktree, type TrashItem } from '../../data/store/trash';
import { trashSummary } from '../../data/store/trash-index';
import type { Workspace } from '../../data/store/workspace';
import { workspaceOfWorktrees } from '../../data/store/worktree-folder';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import { type Move, movedPath, widerMoves } from '../../domain/moves';
import type { Problem } from '../../domain/refusal';
import { agentsWithSpec, type KnownAgent } from '../fleet/specs';
import { readState } from '../fleet/state';
import { heldAgent } from '../lifecycle/trash/items';

/** Works out where a repo or a workspace went, from the paths that agents have stored. It only looks. */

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
