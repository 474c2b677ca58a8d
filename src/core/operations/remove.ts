import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { ignoredFiles } from '../../data/git/repo';
import { removeWorktree } from '../../data/git/worktrees';
import { logError } from '../../data/os/debug-log';
import { diskUse, remove } from '../../data/os/files';
import { livingTags } from '../../data/os/processes';
import { removeJournal } from '../../data/store/journal';
import { readLedger } from '../../data/store/ledger';
import { appendOperation } from '../../data/store/operation-log';
import { AgentPaths } from '../../data/store/paths';
import type { AgentView } from '../../domain/agent';
import type { Operation, OperationName } from '../../domain/operation';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import { messageOf, type Problem } from '../../domain/refusal';
import { isBusy } from '../../domain/status';
import { listSome, oneLine } from '../../domain/text';
import { viewAgent } from '../agent/agent-reader';
import { tryCheckpoint } from '../agent/checkpoint';
import { readFleet } from '../agent/fleet-reader';
import { queuedMessages } from '../agent/inbox';
import { withRecording } from '../agent/recording';
import { stopAgent } from '../runtime/control';
import { isPresent } from './agent-work';
import { worktreesOf } from './agent-worktrees';
import { exclusively } from './exclusive';
import { forget } from './forget';
import { agentIdOf, newOperation } from './history';
import { requireFinished } from './journal';
import { previewMerge } from './merge-preview';
import { moveToTrash } from './trash';

export interface RemovalRequest {
  agent: AgentPaths;
  /** Even with work that is not merged. */
  force: boolean;
  /** For good, and not to the trash. */
  purge: boolean;
}

export interface RemovalPreview extends Preview {
  isRunning: boolean;
  folders: { path: string; bytes: number }[];
}

export interface Removal {
  operation: Operation;
  /** Its branches that stay in the repo, since they have commits of their own. */
  keptBranches: string[];
  warnings: string[];
}

interface Unmerged {
  files: PlanFile[];
  /** A merge would bring all of them. */
  isMergeable: boolean;
  hasWork: boolean;
}

/** What the agent has that the project's checkout lacks right now. */
function unmergedWork(agent: AgentPaths): Unmerged {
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
  const merge = `\`mission-control ${quote(['merge', name])}\``;
  const first = isMergeable ? `Run ${merge} first` : `Run ${merge} and copy by hand what it leaves out`;
  return {
    code: 'unmerged',
    message: `${name} has work that is not merged: ${listSome(named)}. Nothing was removed.`,
    hint: `${first}, or remove it all the same with --force.`,
  };
}

/** It takes no lock and writes nothing. */
export function previewRemoval({ agent, force }: RemovalRequest): RemovalPreview {
  const unmerged = unmergedWork(agent);
  const worktrees = worktreesOf(agent);
  const ignored = worktrees
    .filter(isPresent)
    .flatMap(({ path: root }) =>
      ignoredFiles(root).map((path): PlanFile => ({ action: 'delete', path, root, note: 'ignored by git' })),
    );
  const paths = unmerged.files.map(({ path }) => path);
  const { alive, queued } = viewAgent(agent);
  const folders = [agent.dir, ...worktrees.map(({ path }) => path)].filter((path) => existsSync(path));
  return {
    files: [...unmerged.files, ...ignored],
    warnings: [
      ...(paths.length && force ? [`Work of ${agent.name} that is not merged goes with it: ${listSome(paths)}.`] : []),
      ...(queued ? queuedMessages(agent) : []).map(
        ({ text }) => `A message that waits for ${agent.name} is never delivered: ${oneLine(text, 200)}`,
      ),
    ],
    blocked: paths.length && !force ? unmergedProblem(agent, unmerged) : undefined,
    isRunning: alive,
    get folders(): RemovalPreview['folders'] {
      return folders.map((path) => ({ path, bytes: diskUse(path) }));
    },
  };
}

/** Once git has merged an agent's commits, they no longer count as work that is left. */
function hasCommitted(agent: AgentPaths): boolean {
  return new Set(readLedger(agent).flatMap(({ trees }) => trees[1]?.head ?? [])).size > 1;
}

/** The agents at rest that have done work in a worktree, all of which is in the project's checkout. */
export function mergedAgents(root: string): AgentPaths[] {
  const isAtWork = ({ status, alive, inTurn, queued }: AgentView): boolean =>
    queued > 0 ||
    (inTurn && status !== 'crashed') ||
    (alive && (isBusy(status) || status === 'waiting' || status === 'paused'));
  const resting = readFleet(root).agents.filter((view) => view.worktree && !isAtWork(view));
  return resting
    .map(({ name }) => new AgentPaths(root, name))
    .filter((agent) => {
      const { files, hasWork } = unmergedWork(agent);
      return !files.length && (hasWork || hasCommitted(agent));
    });
}

/** The disk may be full, so it deletes first and writes afterwards. */
function deleteForGood(agent: AgentPaths, name: OperationName): Omit<Removal, 'warnings'> {
  const operation = newOperation(agent.name, agentIdOf(agent), name, {
    type: 'trash',
    item: 'purged',
    wasForced: true,
  });
  const worktrees = worktreesOf(agent);
  // Renamed first, so that a kill leaves no half of an agent on show.
  const hidden = join(dirname(agent.dir), `.removed-${process.pid}`);
  renameSync(agent.dir, hidden);
  remove(hidden);
  const keptBranches = worktrees.flatMap((worktree) => removeWorktree(worktree));
  forget(agent);
  appendOperation(agent.root, operation);
  return { operation, keptBranches };
}

/** Stops the agent, and moves it to the trash with its worktrees. */
export function removeAgent(request: RemovalRequest, approved?: Plan, redo?: OperationName): Promise<Removal> {
  const { agent, force, purge } = request;
  const check = (): string[] => {
    const preview = previewRemoval(request);
    requireApproved(approved, preview);
    return preview.warnings;
  };
  return exclusively(agent, async () => {
    if (!force) requireFinished(agent);
    let warnings = check();
    if (viewAgent(agent).alive || livingTags().has(agentIdOf(agent))) {
      await stopAgent(agent);
      warnings = [...new Set([...warnings, ...check()])];
    }
    removeJournal(agent);
    if (purge) return { ...deleteForGood(agent, { kind: 'rm', label: 'removed for good' }), warnings };
    // It keeps the worktree's commits and staged files, which a `git gc` could take once the repo has forgotten it.
    if (worktreesOf(agent).some(isPresent)) {
      withRecording(agent, (recording) => tryCheckpoint(recording, { kind: 'safety', subject: 'safety] before rm' }));
    }
    return { ...moveToTrash(agent, redo ?? { kind: 'rm', label: 'removed' }, force), warnings };
  });
}
