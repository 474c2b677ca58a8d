import { join, relative } from 'node:path';
import { reachOf } from '../../data/git/reach';
import { inspectTarget, requireAtRest, requireCommit } from '../../data/git/repo';
import { realPath, statOf } from '../../data/os/files';
import { currentPane } from '../../data/os/tmux';
import { readConfig } from '../../data/store/config';
import { AgentPaths } from '../../data/store/paths';
import { readProjectFile, requireTrusted, trustCommand } from '../../data/store/project';
import type { AgentSpec, Limits, Sandbox, Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';
import type { Config } from '../../domain/config';
import type { Prompt, PromptRequest } from '../../domain/prompt';
import { quotaRemarks } from '../harness/account';
import type { Seat } from '../harness/driving';
import { harnessNamed, requireInstalled, requireKnownHarnesses } from '../harness/lookup';
import { ensureRepo } from '../record/checkpoint';
import { queueMessage } from '../record/inbox';
import { withRecording } from '../record/recording';
import { addToManifest, register } from '../record/sessions';
import type { OperationContext } from '../runtime/context';
import { requireEnforceable } from '../runtime/cost-limit';
import { ensureSupervisor, nearbyPane } from '../runtime/supervisor/start';
import { vetPrompt } from '../runtime/vet';
import { createAgent, NewAgent, requireFreeName } from './create-agent';
import { makeWorktrees } from './spawn-worktrees';
import { atHead, atRef, type FoundRequest, onRequest, type StartingPoint } from './starting-point';

/** What is left out comes from the workspace's config. */
interface LaunchRequest {
  name: string;
  prompt: string;
  harness?: string;
  model?: string;
  /** For the harness, after those in the config. */
  args?: string[];
  limits?: Limits;
}

export interface SpawnRequest extends LaunchRequest {
  /** Folders in the checkouts to work on. It starts in the first. With none, it works in its own folder. */
  targets: string[];
  /** It works in a new worktree of the last commit, in one that also has the uncommitted work, or in the checkout. */
  mode: 'worktree' | 'carry' | 'shared';
  headless: boolean;
  targetBranch?: string;
  /** Where its first worktree begins, if not on the checkout's HEAD. */
  from?: string | FoundRequest;
  steering?: Omit<PromptRequest, 'text' | 'model'>;
}

export interface Spawned {
  agent: AgentPaths;
  harness: string;
  headless: boolean;
  /** The folder that it starts in. */
  cwd: string;
  /** Sentences on what the agent lacks. */
  remarks: string[];
}

interface ManagedRequest extends LaunchRequest {
  /** The id of the run that manages it. */
  run: string;
  worktree: Target;
  sandbox?: Sandbox;
}

type LaunchSpec = Pick<AgentSpec, 'harness' | 'model' | 'args' | 'limits'>;

function launchSpec(
  request: Omit<LaunchRequest, 'name' | 'prompt'>,
  config: Config,
  { root, harnesses }: OperationContext,
): LaunchSpec {
  requireKnownHarnesses(root, config, harnesses);
  const harness = harnessNamed(harnesses, request.harness ?? config.harness);
  // The config's model is meant for the config's harness.
  const model = request.model ?? (harness.name === config.harness ? config.model : undefined);
  const limits = { ...config.limits, ...request.limits };
  requireEnforceable(limits, harness, model, config);
  const args = [...(config.args[harness.name] ?? []), ...(request.args ?? [])];
  return { harness: harness.name, model, limits, args };
}

/** How an agent that was spawned now would run. No limit stands in the way, since its model is yet to be chosen. */
export function plannedSeat(
  request: Pick<SpawnRequest, 'harness' | 'headless' | 'targets'>,
  context: OperationContext,
): Seat {
  const config = readConfig(context.root);
  const headless = request.headless || config.headless || !nearbyPane();
  return {
    ...launchSpec(request, { ...config, limits: {} }, context),
    headless,
    cwd: request.targets[0] ?? context.root,
  };
}

function inspectProjects(folders: readonly string[]): Target[] {
  const projects = [...new Map(folders.map(inspectTarget).map((project) => [project.path, project])).values()];
  for (const project of projects) {
    requireCommit(project);
    requireAtRest(project);
  }
  return projects;
}

function remarksOnDeclined({ path }: Target): string[] {
  const { state, path: file } = readProjectFile(path);
  return state === 'ignored'
    ? [`It goes without ${file}, which you have not trusted. \`${trustCommand(path)}\` shows it.`]
    : [];
}

async function startingPoint(
  project: Target,
  from: SpawnRequest['from'],
  { progress, atTerminal }: OperationContext,
  stop?: AbortSignal,
): Promise<StartingPoint> {
  if (typeof from !== 'object') return from === undefined ? atHead(project) : atRef(project, from);
  progress(`Fetching pull request #${from.request.number}`);
  return onRequest(project, from, reachOf({ stop, atTerminal }));
}

/** The place in `target` that matches the user's `folder` in the project, such as pkg/app of a monorepo. */
function startingFolder(folder: string, { path, project }: Target): { cwd: string; remarks: string[] } {
  const asked = realPath(folder);
  if (!isAtOrUnder(asked, project)) return { cwd: path, remarks: [] };
  const cwd = join(path, relative(project, asked));
  if (statOf(cwd)?.isDirectory() && !isAtOrUnder(cwd, join(path, '.git'))) return { cwd, remarks: [] };
  return { cwd: path, remarks: [`Its worktree has no folder ${relative(project, asked)}, so it starts at the root.`] };
}

function describe(agent: AgentPaths, spec: Partial<AgentSpec>): void {
  withRecording(agent, (recording) => {
    ensureRepo(recording);
    if (!spec.start?.isPlain) return register(recording, spec);
    recording.changeSpec(spec);
    addToManifest(recording);
  });
}

function startWith(agent: AgentPaths, prompt: Prompt): void {
  withRecording(agent, (recording) => {
    queueMessage(recording, prompt);
    ensureSupervisor(recording);
  });
}

/** Creates an agent and starts it on its prompt. If that fails or `stop` fires, nothing of it is left. */
export async function spawnAgent(
  request: SpawnRequest,
  context: OperationContext,
  stop?: AbortSignal,
): Promise<Spawned> {
  const { name, prompt, mode, targetBranch } = request;
  const { root, harnesses } = context;
  requireFreeName(root, name);
  const config = readConfig(root);
  const launch = launchSpec(request, config, context);
  const projects = inspectProjects(request.targets);
  for (const { path } of projects) requireTrusted(config, path);
  const harness = harnessNamed(harnesses, launch.harness);
  requireInstalled(harness);
  const wantsPane = !request.headless && !config.headless;
  const headless = !wantsPane || !nearbyPane();
  const remarks =
    wantsPane && headless && currentPane() ? ['tmux is not installed or does not answer, so it runs headless.'] : [];

  const seat = { ...launch, headless, cwd: request.targets[0] ?? root };
  const model = harness.driving && request.model;
  const vetted = await vetPrompt({ ...request.steering, text: prompt, model }, harness, seat);
  remarks.push(...quotaRemarks(root, harnesses, launch), ...projects.flatMap(remarksOnDeclined));
  const point =
    projects[0] && mode !== 'shared' ? await startingPoint(projects[0], request.from, context, stop) : undefined;
  remarks.push(...(point?.remarks ?? []));

  const cwd = await createAgent(
    name,
    {
      async fill(created, preparation) {
        const { agent } = created;
        const made =
          mode === 'shared'
            ? []
            : await makeWorktrees(
                { projects, commit: point?.commit, carries: mode === 'carry', config },
                created,
                preparation,
              );
        const targets = mode === 'shared' ? projects : made.map(({ worktree }) => worktree);
        remarks.push(...made.flatMap((each) => each.remarks));
        const start = targets[0] && startingFolder(request.targets[0] ?? '', targets[0]);
        remarks.push(...(start?.remarks ?? []));
        const folder = start?.cwd ?? agent.dir;
        describe(agent, {
          ...launch,
          ...preparation.owner,
          start: point && { ...point.start, isPlain: made.every(({ isPlain }) => isPlain) || undefined },
          mode: vetted.mode,
          headless,
          cwd: folder,
          targets,
          targetBranch,
        });
        return folder;
      },
      start: (agent) => startWith(agent, { ...vetted, model: undefined }),
    },
    context,
    stop,
  );
  return { agent: new AgentPaths(root, name), harness: launch.harness, headless, cwd, remarks };
}

/** Starts a headless agent in a worktree that its run lends it. It never yields, so it can run under the run's lock. */
export function spawnManaged(request: ManagedRequest, context: OperationContext): void {
  const { name, prompt, run, worktree, sandbox } = request;
  const launch = launchSpec(request, readConfig(context.root), context);
  // A container brings its own programs.
  if (!sandbox) requireInstalled(harnessNamed(context.harnesses, launch.harness));
  const created = new NewAgent(context.workspace, name);
  // A run numbers its agents without gaps, so one that a kill cut short must keep its name.
  created.keep();
  try {
    describe(created.agent, { ...launch, headless: true, cwd: worktree.path, targets: [worktree], run, sandbox });
    startWith(created.agent, { text: prompt });
  } catch (error) {
    created.discard();
    throw error;
  } finally {
    created.release();
  }
}
