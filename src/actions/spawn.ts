import { basename } from 'node:path';
import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { ensureRepo } from '../core/agent/checkpoint';
import { queueMessage } from '../core/agent/inbox';
import { withRecording } from '../core/agent/recording';
import { register, targetBranchByVariable, targetsByVariable } from '../core/agent/sessions';
import { matchState } from '../core/checkout/match-state';
import { harnessNamed, requireInstalled } from '../core/runtime/lookup';
import { ensureSupervisor, nearbyPane } from '../core/runtime/supervisor/start';
import { userGit } from '../data/git/git';
import { inspectTarget, requireAtRest, requireCommit } from '../data/git/repo';
import { snapshot } from '../data/git/trees/snapshot';
import { targetTree } from '../data/git/trees/tree';
import { addWorktree, prepareWorktree } from '../data/git/worktrees';
import { currentPane } from '../data/os/tmux';
import { readConfig } from '../data/store/config';
import type { AgentPaths } from '../data/store/paths';
import { defaultTarget } from '../data/store/workspace';
import type { AgentSpec, Target } from '../domain/agent';
import type { Config } from '../domain/config';
import { DEFAULT_HARNESS } from '../domain/config';
import { usageError } from '../domain/refusal';
import { listSome } from '../domain/text';
import { HARNESSES } from '../harnesses/list';
import { type Context, defineAction, type Result } from './action';
import { namesOf } from './harness-names';
import { command, flag, LIMIT_OPTIONS, limitInputs, limitsOf, optionalText, promptText, words } from './inputs';
import { createAgent, requireEnforceable, requireFreeName } from './new-agent';
import { publicView } from './status';

const SpawnSchema = v.object({
  name: v.string(),
  prompt: promptText,
  harness: optionalText,
  model: optionalText,
  target: words,
  shared: flag,
  carry: flag,
  headless: flag,
  ...limitInputs,
  args: words,
});
export type SpawnRequest = v.InferOutput<typeof SpawnSchema>;

function projectsFor({ target, shared, carry }: SpawnRequest, { workspace }: Context): Target[] {
  if (shared && carry)
    throw usageError('--shared and --carry exclude each other.', 'A shared tree has your uncommitted work already.');
  const fallback = defaultTarget(workspace);
  const paths = [target, targetsByVariable(), fallback ? [fallback] : []].find((list) => list.length) ?? [];
  if (!paths.length && (shared || carry))
    throw usageError('--shared and --carry need a target.', 'Name a repo with --target.');
  const projects = [...new Map(paths.map(inspectTarget).map((project) => [project.path, project])).values()];
  for (const project of projects) {
    requireCommit(project);
    requireAtRest(project);
  }
  return projects;
}

/** Returns remarks on what stays behind. */
function carryWork(agent: AgentPaths, project: Target, worktree: Target, carry: boolean, config: Config): string[] {
  if (!userGit(project.path)(['status', '--porcelain', '--untracked-files=normal']).text) return [];
  if (!carry) return [`Its worktree lacks the uncommitted work in ${project.path}. --carry brings that along.`];
  const state = snapshot(targetTree(agent, project), config);
  matchState(targetTree(agent, worktree), state, config.maxFileBytes);
  return state.skipped.length
    ? [`Not carried: ${listSome(state.skipped.map(({ path, why }) => `${path} (${why})`))}.`]
    : [];
}

/** `stage` is for an agent of a run of stories. */
export function spawnAgent(
  request: SpawnRequest,
  context: Context,
  stage?: Pick<AgentSpec, 'run' | 'sandbox' | 'targets'>,
): Result {
  const { name, prompt, shared, carry } = request;
  const { root, workspace, progress } = context;
  requireFreeName(root, name);
  const config = readConfig(root);
  const harness = harnessNamed(context.harnesses, request.harness ?? config.harness);
  // The config's model is meant for the config's harness.
  const model = request.model ?? (harness.name === config.harness ? config.model : undefined);
  const limits = { ...config.limits, ...limitsOf(request) };
  requireEnforceable(limits, harness, model, config);
  const projects = stage?.targets ?? projectsFor(request, context);
  // A container brings its own programs.
  if (!stage?.sandbox) requireInstalled(harness);
  const wantsPane = !request.headless && !config.headless;
  const headless = !wantsPane || !nearbyPane();
  const remarks =
    wantsPane && headless && currentPane() ? ['tmux is not installed or does not answer, so it runs headless.'] : [];

  const agent = createAgent(workspace, name, (created, made) => {
    const targets = projects.map((project, at) => {
      if (shared) return project;
      progress(`Making a worktree of ${project.path}`);
      const folderName = at ? `${name}@${at}-${basename(project.path)}` : name;
      const worktree = addWorktree({ root, from: project, folderName, branch: `agent/${name}`, commit: 'HEAD' });
      made(worktree);
      remarks.push(...carryWork(created, project, worktree, carry, config));
      remarks.push(...prepareWorktree(root, project.path, worktree.path, progress));
      return worktree;
    });
    const args = [...(config.args[harness.name] ?? []), ...request.args];
    const cwd = targets[0]?.path ?? created.dir;
    withRecording(created, (recording) => {
      ensureRepo(recording);
      register(recording, {
        harness: harness.name,
        model,
        args,
        headless,
        cwd,
        targets,
        limits,
        targetBranch: targetBranchByVariable(),
        ...stage,
      });
      queueMessage(recording, { text: prompt });
      ensureSupervisor(recording);
    });
    return created;
  });
  const view = viewAgent(agent);
  const place = `${headless ? 'headless' : 'in a tmux window'}, working in ${view.targets[0] ?? agent.dir}`;
  return {
    message: [`Started ${name} (${harness.name}) ${place}.`, ...remarks].join('\n'),
    data: { ...publicView(view), agent: name, headless, remarks },
    next: [command(headless ? 'wait' : 'attach', name), command('log', name)],
  };
}

export const spawn = defineAction({
  usage: 'spawn <name> <prompt> [args...]',
  group: 'Run agents',
  summary: 'Start an agent, in a worktree of its own. Arguments after -- go to the harness',
  examples: [
    'spawn auth "Add rate limiting to login"',
    'spawn fix "Mend the flaky test" --harness claude --carry --max-turns 30 -- --permission-mode acceptEdits',
  ],
  options: {
    '--harness <name>': `${namesOf(HARNESSES)} (default: from the config, else ${DEFAULT_HARNESS})`,
    '--model <model>': "the model, by the harness's name for it",
    '--shared': 'work in the target itself, not in a new worktree',
    '--carry': "bring the target's uncommitted work into the worktree",
    '--headless': 'no pane: run the prompt and exit',
    ...LIMIT_OPTIONS,
  },
  lists: { '--target <dir>': 'the git checkout to work on; by default the repo that you are in' },
  effect: 'changes',
  input: v.pipe(
    v.looseObject({ target: v.optional(v.unknown()) }),
    v.transform(({ target, ...rest }) => ({ ...rest, target: typeof target === 'string' ? [target] : target })),
    SpawnSchema,
  ),
  apply: (request, context) => spawnAgent(request, context),
});
