import * as v from 'valibot';
import type { LandingContext } from '../core/landing/context';
import { type LandOptions, landAgent, waitForRest } from '../core/landing/land';
import { requireWorktrees } from '../core/work/agent-work';
import { interruptible } from '../data/os/interruption';
import { LoadedAgent } from '../data/store/loaded-agent';
import type { AgentPaths } from '../data/store/paths';
import { loadAgent } from '../data/store/workspace';
import { gitName } from '../domain/config';
import { type Plan, requireApproved } from '../domain/plan';
import { type Problem, problemOf, usageError } from '../domain/refusal';
import { listAll } from '../domain/text';
import { type Context, defineAction, type Result } from './action';
import { command, flag, promptText, words } from './inputs';
import { landingPlan, landingResult } from './merge-wording';

/** The flags that `merge` and `goal merge` share. */
export const LANDING_INPUTS = {
  force: flag,
  commit: flag,
  message: v.optional(promptText),
  check: flag,
  rm: flag,
  resolve: flag,
  pr: flag,
  base: v.optional(gitName),
  remote: v.optional(gitName),
  draft: flag,
};

export const REQUEST_OPTIONS = {
  '--base <branch>':
    'with --pr, the branch that it goes into (default: the one that your checkout was on at the start)',
  '--remote <name>': 'with --pr, where it is pushed (default: where your own push of a new branch would go)',
  '--draft': 'with --pr, open it as a draft',
};

export function requireFittingFlags({ message, commit, pr, resolve, force, base, remote, draft }: LandOptions): void {
  if ((base || remote || draft) && !pr)
    throw usageError('--base, --remote and --draft are for a pull request.', 'Add --pr.');
  if (message !== undefined && !commit && !pr) throw usageError('--message is for a commit.', 'Add --commit or --pr.');
  if (resolve && (pr || force))
    throw usageError(`--resolve does not go with ${pr ? '--pr' : '--force'}.`, 'Leave out one of them.');
}

const MergeSchema = v.object({ agent: v.string(), others: words, ...LANDING_INPUTS, wait: flag });
type MergeInput = v.InferOutput<typeof MergeSchema>;

function agentsOf({ agent, others, ...options }: MergeInput, { root }: Context): LoadedAgent[] {
  requireFittingFlags(options);
  const agents = [...new Set([agent, ...others])].map((name) => loadAgent(root, name));
  for (const each of agents) requireWorktrees(each);
  return agents;
}

/** With --wait, they are loaded again once all have finished. */
async function atRest(agents: LoadedAgent[], { wait }: MergeInput, context: LandingContext): Promise<LoadedAgent[]> {
  if (!wait) return agents;
  for (const agent of agents) await waitForRest(agent, context);
  return agents.map((agent) => new LoadedAgent(agent));
}

/** Each agent is planned against the checkout as it is now, so what the earlier ones bring can still stop a later one. */
async function planOfSeveral(agents: readonly LoadedAgent[], options: LandOptions, context: Context): Promise<Plan> {
  const parts: { name: string; plan: Plan }[] = [];
  for (const agent of agents) parts.push({ name: agent.name, plan: await landingPlan(agent, options, context) });
  const lines = parts.flatMap(({ name, plan }, at) => [
    `${at + 1}. ${name}`,
    ...[...plan.lines, ...(at && plan.blocked ? [`As things stand, it stops here: ${plan.blocked.message}`] : [])].map(
      (line) => `   ${line}`,
    ),
  ]);
  const names = agents.map(({ name }) => name);
  const files = parts.flatMap(({ name, plan }) =>
    plan.files.map((file) => ({ ...file, note: file.note ? `${name}: ${file.note}` : name })),
  );
  return {
    title: `Land ${listAll(names, 'and')}, in that order?`,
    lines: [...lines, 'It stops at the first that fails.'],
    files,
    closing: options.pr
      ? parts[0]?.plan.closing
      : 'The checkout is saved first: undo takes each one back, the last first.',
    blocked: parts[0]?.plan.blocked,
    fingerprint: parts.map(({ plan }) => plan.fingerprint).join(),
    data: { atWork: parts.some(({ plan }) => plan.data?.atWork) },
    nothingToDo: parts.every(({ plan }) => plan.nothingToDo),
  };
}

async function landSeveral(
  agents: readonly AgentPaths[],
  options: LandOptions,
  context: Context,
  stop: AbortSignal,
): Promise<Result> {
  const results: Result[] = [];
  const landed: string[] = [];
  let error: Problem | undefined;
  for (const agent of agents) {
    try {
      const landing = await landAgent(agent, options, { ...context, stop });
      const result = landingResult(agent.name, landing, options);
      results.push(result);
      if (landing.type !== 'resolving') landed.push(agent.name);
      if (landing.type === 'resolving' || result.failed || stop.aborted) break;
    } catch (thrown) {
      if (!results.length) throw thrown;
      error = problemOf(thrown);
      break;
    }
  }
  const left = agents.slice(landed.length).map(({ name }) => name);
  const ending = [
    ...(error ? [`Stopped at ${left[0]}: ${error.message}`, error.hint] : []),
    ...(left.length ? [`Not landed: ${left.join(', ')}.`] : []),
  ];
  return {
    message: [...results.map(({ message }) => message), ...ending].join('\n'),
    failed: left.length > 0 || results.some(({ failed }) => failed),
    data: { ...results.at(-1)?.data, landed, notLanded: left, results: results.map(({ data }) => data), error },
    next: [command('history')],
  };
}

export const merge = defineAction({
  usage: 'merge <agent> [others...]',
  summary:
    "Land agents' work, in order: as uncommitted changes in the project's checkout, as commits, or as pull requests",
  examples: [
    'merge auth',
    'merge auth billing --check --commit --rm',
    'merge auth --resolve',
    'merge auth --pr --dry-run',
  ],
  options: {
    '--commit': "commit each agent's work alone, with your identity, hooks and signing",
    '--message <text>': "the commit's message (default: drafted from the task)",
    '--check': 'only if the commit, or else the merged result, passes the checks',
    '--rm': 'then move the agent to the trash',
    '--resolve': "on a conflict or a failed check, bring your side into the agent's worktree and ask it to mend that",
    '--wait': 'if the agent is at work, first wait until it is done',
    '--pr': 'push its work to a branch of its own, and open a pull request with gh',
    ...REQUEST_OPTIONS,
    '--force':
      "take the agent's side of each conflict, after saving yours; with --pr, replace the commits that we pushed",
  },
  effect: 'overwrites',
  input: MergeSchema,
  async plan(input, context) {
    const agents = await atRest(agentsOf(input, context), input, context);
    const [only, second] = agents;
    return only && !second ? landingPlan(only, input, context) : planOfSeveral(agents, input, context);
  },
  apply(input, context, approved) {
    const agents = agentsOf(input, context);
    const [only, second] = agents;
    // Ctrl-C ends a check or a hook, and never a write.
    return interruptible(async (stop) => {
      if (only && !second)
        return landingResult(only.name, await landAgent(only, input, { ...context, stop }, approved), input);
      const rested = await atRest(agents, input, { ...context, stop });
      if (approved) requireApproved(approved, { ...(await planOfSeveral(rested, input, context)), warnings: [] });
      return landSeveral(agents, input, context, stop);
    });
  },
});
