import { existsSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { addWorktree, removeWorktree } from '../../data/git/worktrees';
import { logError } from '../../data/os/debug-log';
import { listFolder, makeFolder, remove } from '../../data/os/files';
import { deliverSignals } from '../../data/os/interruption';
import { killProcessTree } from '../../data/os/processes';
import { readTimeline } from '../../data/store/audit-tail';
import { configOrDefaults } from '../../data/store/config';
import {
  abandonedCreations,
  type Creation,
  lockCreation,
  readCreation,
  removeCreation,
  writeCreation,
} from '../../data/store/creations';
import { AgentPaths } from '../../data/store/paths';
import { leasePorts } from '../../data/store/ports';
import { setUpWorkspace, type Workspace } from '../../data/store/workspace';
import { makeWorktreeFolder, worktreeFolder } from '../../data/store/worktree-folder';
import { type Sandbox, setupTag, type Target } from '../../domain/agent';
import { checkNewName } from '../../domain/names';
import { errorCode, Refusal } from '../../domain/refusal';
import type { Preparation } from '../checkout/prepare-worktree';
import { tearDown } from '../checks/run-teardown';
import { makeHome } from '../record/recording';
import type { OperationContext } from '../runtime/context';
import { forget } from './forget';
import { preparationFor } from './preparation';

function nameTaken(name: string): Refusal {
  return new Refusal(
    'name_taken',
    `There is already an agent ${name}.`,
    `Choose another name, or remove it with \`mission-control rm ${name}\`.`,
  );
}

/** A folder that holds only files for the agent to start from, such as a plan.md, is free. */
function isTaken(agent: AgentPaths): boolean {
  return existsSync(agent.repo) || existsSync(agent.audit);
}

/** What a killed spawn left does not count: the next one clears it. */
export function requireFreeName(root: string, name: string): AgentPaths {
  const agent = new AgentPaths(root, checkNewName(name));
  if (isTaken(agent) && !abandonedCreations(root).some((other) => other.name === name)) throw nameTaken(name);
  return agent;
}

function removeCreated(agent: AgentPaths, { userFiles, worktrees }: Creation): void {
  for (const worktree of worktrees) removeWorktree(worktree);
  if (!userFiles) remove(agent.dir);
  for (const file of listFolder(agent.dir)) if (!userFiles?.includes(file)) remove(join(agent.dir, file));
  forget(agent);
  removeCreation(agent);
}

/** A `setup` that ended half way may have started containers. Returns warnings. */
async function tearDownCreated(root: string, { teardown }: Creation): Promise<string[]> {
  if (!teardown) return [];
  const { id, port, sandbox, worktrees } = teardown;
  const warnings: string[] = [];
  for (const worktree of worktrees) warnings.push(...(await tearDown(root, worktree, { id, port }, sandbox)));
  return warnings;
}

/** Removes what killed spawns and branches left. An agent that was used since is kept. */
export async function clearAbandoned(root: string): Promise<void> {
  for (const agent of abandonedCreations(root)) {
    const release = lockCreation(agent);
    try {
      const creation = release && readCreation(agent);
      if (!creation) continue;
      await killProcessTree({ tag: creation.tag });
      const wasUsed = readTimeline(agent.audit).turns.some(({ startedAt }) => startedAt >= creation.startedAt);
      if (wasUsed) {
        removeCreation(agent);
        continue;
      }
      for (const warning of await tearDownCreated(root, creation)) logError(`clearing ${agent.name}`, warning);
      removeCreated(agent, creation);
    } catch (error) {
      logError(`clearing what a killed spawn of ${agent.name} left`, error);
    } finally {
      release?.();
    }
  }
}

/** An agent that is being created. Until `keep` is called, a failure or a kill leaves nothing of it. */
export class NewAgent {
  readonly agent: AgentPaths;
  /** The id that its spec is to get. */
  readonly id = crypto.randomUUID();
  readonly creation: Creation;
  readonly release: () => void;

  /** Claims the name. The caller must call `release`. */
  constructor(workspace: Workspace, name: string) {
    const agent = new AgentPaths(workspace.root, checkNewName(name));
    setUpWorkspace(workspace);
    const release = lockCreation(agent);
    if (!release) throw nameTaken(name);
    const userFiles = existsSync(agent.dir) ? listFolder(agent.dir) : null;
    this.agent = agent;
    this.release = release;
    this.creation = { version: 1, startedAt: Date.now(), tag: setupTag(this.id), userFiles, worktrees: [] };
    try {
      if (isTaken(agent)) throw nameTaken(name);
      writeCreation(agent, this.creation);
    } catch (error) {
      release();
      throw error;
    }
    try {
      makeFolder(agent.dir, 0o700);
      mkdirSync(agent.repo);
      makeHome(agent);
    } catch (error) {
      // An agent that reports by itself takes no lock, and may just have taken the name.
      const lostRace = errorCode(error) === 'EEXIST';
      if (lostRace) removeCreation(agent);
      else this.discard();
      release();
      throw lostRace ? nameTaken(name) : error;
    }
  }

  /** `at` is its place among the agent's targets. */
  addWorktree(from: Target, commit: string, at = 0): Target {
    const { root, name } = this.agent;
    const folder = makeWorktreeFolder(root, worktreeFolder(root, from.project));
    const folderName = at ? `${name}@${at}-${basename(from.project)}` : name;
    const worktree = addWorktree({ from, folder, folderName, branch: `agent/${name}`, commit }, (planned) => {
      this.creation.worktrees.push(planned);
      writeCreation(this.agent, this.creation);
    });
    this.creation.teardown?.worktrees.push(worktree);
    writeCreation(this.agent, this.creation);
    return worktree;
  }

  /** Call this before the agent is started, so that no agent that has worked is ever cleared away. */
  keep(): void {
    removeCreation(this.agent);
  }

  discard(): void {
    removeCreated(this.agent, this.creation);
  }
}

interface CreationSteps<T> {
  /** Makes its worktrees and its record. */
  fill(created: NewAgent, preparation: Preparation): Promise<T>;
  start(agent: AgentPaths): void;
  /** The one that its files were written in. */
  sandbox?: Sandbox;
}

/** Creates an agent. If a step fails or `stop` fires, the agent, its worktrees and its branches are removed again. */
export async function createAgent<T>(
  name: string,
  { fill, start, sandbox }: CreationSteps<T>,
  context: OperationContext,
  stop?: AbortSignal,
): Promise<T> {
  const { workspace, root, progress } = context;
  await clearAbandoned(root);
  const created = new NewAgent(workspace, name);
  try {
    const owner = { id: created.id, port: await leasePorts(created.agent.home, configOrDefaults(root).ports) };
    created.creation.teardown = { ...owner, sandbox, worktrees: [] };
    const result = await fill(created, {
      ...preparationFor(context),
      owner,
      progress,
      stop,
      tag: created.creation.tag,
    });
    await deliverSignals();
    stop?.throwIfAborted();
    created.keep();
    start(created.agent);
    return result;
  } catch (error) {
    const warnings = await tearDownCreated(root, created.creation);
    await killProcessTree({ tag: created.creation.tag });
    created.discard();
    if (error instanceof Refusal) error.message = [error.message, ...warnings].join('\n');
    throw error;
  } finally {
    created.release();
  }
}
