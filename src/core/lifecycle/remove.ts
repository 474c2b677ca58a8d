import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isPresent } from '../../data/git/repo';
import { newFiles } from '../../data/git/status';
import { logError, orLog } from '../../data/os/debug-log';
import { diskUse, linkStatOf } from '../../data/os/files';
import { livingTags } from '../../data/os/processes';
import { removeJournal } from '../../data/store/journal';
import { LoadedAgent } from '../../data/store/loaded-agent';
import { AgentPaths } from '../../data/store/paths';
import type { AgentView } from '../../domain/agent-view';
import type { TreeState } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import type { Operation, OperationName } from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import { messageOf, type Problem } from '../../domain/refusal';
import { isBusy } from '../../domain/status';
import { listSome, oneLine } from '../../domain/text';
import { sortIgnored } from '../checkout/own-files';
import { tearDown } from '../checks/run-teardown';
import { viewAgent } from '../fleet/agent-reader';
import { readFleet } from '../fleet/fleet-reader';
import { requireFinished } from '../history/journal';
import { tryCheckpoint } from '../record/checkpoint';
import { queuedMessages } from '../record/inbox';
import { withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import { endSetup, stopAgent } from '../runtime/control';
import { stopServer } from '../runtime/dev/control';
import { ownerOf } from '../runtime/ports';
import { worktreesOf } from '../work/agent-work';
import { previewMerge } from '../work/merge/preview';
import { foldersOf, inUseProblem } from './dependents';
import { remarksOnUntrusted, teardownLine } from './teardown';
import { moveToTrash } from './trash/move';
import { purgeAgent } from './trash/purge';
import { SLIM_DAYS } from './trash/slim';

export interface RemovalRequest {
  agent: AgentPaths;
  /** Even with work that is not merged. */
  force: boolean;
  /** For good, and not to the trash. */
  purge: boolean;
  /** The agents that go in the same command. */
  along?: readonly string[];
}

interface RemovalPreview extends Preview {
  isRunning: boolean;
  /** The teardown commands that run in its worktrees. */
  teardowns: string[];
  /** What its worktrees hold that is in no checkpoint, and cannot be made again. */
  onlyCopies: string[];
  folders: { path: string; bytes: number }[];
}

export interface Removal {
  operation: Operation;
  /** Its branches that stay in the repo, since they have commits of their own. */
  keptBranches: string[];
  onlyCopies: string[];
  warnings: string[];
}

interface Unmerged {
  files: PlanFile[];
  /** A merge would bring all of them. */
  isMergeable: boolean;
  hasWork: boolean;
}

/** What the agent has that the project's checkout lacks right now. */
function unmergedWork(agent: LoadedAgent): Unmerged {
  const worktrees = worktreesOf(agent);
  if (!worktrees[0]) return { files: [], isMergeable: true, hasWork: false };
  try {
    const { files, hasWork } = previewMerge(agent);
    const unmerged = files.map(({ action, path, root, note }): PlanFile => {
      const worktree = worktrees.find(({ project }) => project === root)?.path ?? root;
      return { action: 'delete', path, root: worktree, note: action === 'keep' ? `not merged: ${note}` : 'not merged' };
    });
    return { files: unmerged, isMergeable: files.every(({ action }) => action !== 'keep'), hasWork };
  } catch (error) {
    logError(`comparing ${agent.name} with its project`, error);
    const note = `cannot be compared with the project: ${messageOf(error)}`;
    return {
      files: [{ action: 'delete', path: '.', root: worktrees[0].path, note }],
      isMergeable: false,
      hasWork: true,
    };
  }
}

function unmergedProblem({ name }: AgentPaths, { files, isMergeable }: Unmerged): Problem {
  const named = files.map(({ path, note = '' }) =>
    note === 'not merged' ? path : `${path} (${note.replace('not merged: ', '')})`,
  );
  const merge = `\`${command('merge', name)}\``;
  const first = isMergeable ? `Run ${merge} first` : `Run ${merge} and copy by hand what it leaves out`;
  return {
    code: 'unmerged',
    message: `${name} has work that is not merged: ${listSome(named)}. Nothing was removed.`,
    hint: `${first}, or remove it all the same with --force.`,
  };
}

/** A file or folder of an agent's worktree that no checkpoint holds. */
interface Unsaved {
  root: string;
  path: string;
  why: string;
  /** An install or a build makes it again. Of all others, this may be the only copy. */
  isRemade: boolean;
}

function unsavedIn(root: string, skipped: TreeState['skipped'], maxFileBytes: number): Unsaved[] {
  const { remade, own } = sortIgnored(root);
  const reasons = new Map(skipped.flatMap(({ path, why }) => (linkStatOf(join(root, path)) ? [[path, why]] : [])));
  // These may have come since the last checkpoint.
  for (const path of newFiles(root)) {
    if (path.endsWith('/')) reasons.set(path, 'a nested repo');
    else if ((linkStatOf(join(root, path))?.size ?? 0) > maxFileBytes) reasons.set(path, 'over the size cap');
  }
  for (const path of own) reasons.set(path, 'ignored by git');
  return [
    ...[...reasons].map(([path, why]) => ({ root, path, why, isRemade: false })),
    ...remade.map((path) => ({ root, path, why: 'ignored by git', isRemade: true })),
  ];
}

/** It only looks. */
export function unsavedFiles(agent: LoadedAgent): Unsaved[] {
  const { maxFileBytes } = agent.config;
  return agent.spec.targets.flatMap((target, at) => {
    if (!target.owned || !isPresent(target)) return [];
    const { path: root } = target;
    const list = (): Unsaved[] => unsavedIn(root, agent.ledger.at(-1)?.trees[at + 1]?.skipped ?? [], maxFileBytes);
    // A worktree that git cannot read must still be removable.
    return orLog(`listing the files of ${root}`, list) ?? [];
  });
}

export function onlyCopies(unsaved: readonly Unsaved[]): string[] {
  return unsaved.flatMap(({ path, isRemade }) => (isRemade ? [] : path));
}

function asPlanFile({ root, path, why, isRemade }: Unsaved, purge: boolean): PlanFile {
  if (purge) return { action: 'delete', path, root, note: why };
  return isRemade
    ? { action: 'delete', path, root, note: `after ${SLIM_DAYS} days, since it can be made again` }
    : { action: 'keep', path, root, note: why };
}

export function keptBranchText(branch: string): string {
  return `The branch ${branch} stays, since it has commits of its own.`;
}

export function onlyCopiesText(name: string, paths: readonly string[], purge = false): string[] {
  const fate = purge ? 'are deleted with it' : 'stay in the trash until you purge it';
  return paths.length ? [`Files of ${name} that git does not hold ${fate}: ${listSome(paths, 20)}.`] : [];
}

/** It takes no lock and writes nothing. */
export function previewRemoval(request: RemovalRequest, agent = new LoadedAgent(request.agent)): RemovalPreview {
  const { force, purge, along } = request;
  const unmerged = unmergedWork(agent);
  const unsaved = unsavedFiles(agent);
  const isListed = ({ root, path }: Unsaved): boolean =>
    unmerged.files.some((file) => file.root === root && file.path === path);
  const paths = unmerged.files.map(({ path }) => path);
  const { alive, queued } = viewAgent(agent);
  const folders = foldersOf(agent).filter((path) => existsSync(path));
  return {
    files: [...unmerged.files, ...unsaved.filter((file) => !isListed(file)).map((file) => asPlanFile(file, purge))],
    warnings: [
      ...(paths.length && force ? [`Work of ${agent.name} that is not merged goes with it: ${listSome(paths)}.`] : []),
      ...onlyCopiesText(agent.name, onlyCopies(unsaved), purge),
      ...worktreesOf(agent).flatMap((worktree) => remarksOnUntrusted(agent.root, worktree)),
      ...(queued ? queuedMessages(agent) : []).map(
        ({ text }) => `A message that waits for ${agent.name} is never delivered: ${oneLine(text, 200)}`,
      ),
    ],
    blocked: inUseProblem(agent, along) ?? (paths.length && !force ? unmergedProblem(agent, unmerged) : undefined),
    onlyCopies: onlyCopies(unsaved),
    isRunning: alive,
    teardowns: worktreesOf(agent).flatMap((worktree) => teardownLine(agent.root, worktree) ?? []),
    get folders(): RemovalPreview['folders'] {
      return folders.map((path) => ({ path, bytes: diskUse(path) }));
    },
  };
}

/** Once git has merged an agent's commits, they no longer count as work that is left. */
function hasCommitted(agent: LoadedAgent): boolean {
  return new Set(agent.ledger.flatMap(({ trees }) => trees[1]?.head ?? [])).size > 1;
}

/** The agents at rest that have done work in a worktree, all of which is in the project's checkout. */
export function mergedAgents(root: string): AgentPaths[] {
  const isAtWork = ({ status, alive, inTurn, queued }: AgentView): boolean =>
    queued > 0 ||
    (inTurn && status !== 'crashed') ||
    (alive && (isBusy(status) || status === 'waiting' || status === 'paused'));
  const resting = readFleet(root).agents.filter((view) => view.worktree && !isAtWork(view));
  return resting
    .map(({ name }) => new LoadedAgent(new AgentPaths(root, name)))
    .filter((agent) => {
      const { files, hasWork } = unmergedWork(agent);
      return !files.length && (hasWork || hasCommitted(agent));
    });
}

function save(agent: LoadedAgent, moment: string): void {
  if (!worktreesOf(agent).some(isPresent)) return;
  withRecording(agent, (recording) => tryCheckpoint(recording, { kind: 'safety', subject: `safety] ${moment}` }));
}

/** Stops the agent, and moves it to the trash with its worktrees. */
export function removeAgent(request: RemovalRequest, approved?: Plan, redo?: OperationName): Promise<Removal> {
  const { force, purge } = request;
  let agent = new LoadedAgent(request.agent);
  // Loaded under the lock, and again once the agent has been stopped.
  const check = (): RemovalPreview => {
    agent = new LoadedAgent(agent);
    const preview = previewRemoval(request, agent);
    requireApproved(approved, preview);
    return preview;
  };
  return exclusively(agent, async () => {
    if (!force) requireFinished(agent);
    const first = check();
    let last = first;
    if (viewAgent(agent).alive || livingTags().has(agent.id)) {
      // `teardown` may need the database that `setup` started.
      await stopAgent(agent, { keepsSetup: true });
      last = check();
    }
    removeJournal(agent);
    await stopServer(agent);
    const failures: string[] = [];
    for (const worktree of worktreesOf(agent).filter((each) => teardownLine(agent.root, each))) {
      if (!purge) save(agent, 'before teardown');
      failures.push(...(await tearDown(agent.root, worktree, ownerOf(agent.spec), agent.spec.sandbox)));
    }
    await endSetup(agent);
    const warnings = [...new Set([...first.warnings, ...last.warnings, ...failures])];
    const told = { onlyCopies: last.onlyCopies, warnings };
    if (purge) return { ...purgeAgent(agent, agent.id), ...told };
    // Whatever this holds need not lie in the trash as files too.
    save(agent, 'before rm');
    return {
      ...moveToTrash(new LoadedAgent(agent), redo ?? { kind: 'rm', label: 'removed' }, force, told.onlyCopies),
      ...told,
    };
  });
}
