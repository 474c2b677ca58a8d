import { previewOf } from '../../data/git/trees/preview';
import { snapshot } from '../../data/git/trees/snapshot';
import { type Tree, targetTree } from '../../data/git/trees/tree';
import { makeScratch, remove } from '../../data/os/files';
import { readConfig } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type CheckResult, failureText, type Suite } from '../../domain/check';
import type { TreeState } from '../../domain/checkpoint';
import { type Plan, requireApproved } from '../../domain/plan';
import { errorCode, type Problem, problemOf, Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { readState } from '../agent/state';
import { checkTree } from '../checks/check-tree';
import { requireCommands, suiteOf } from '../checks/suite';
import { projectOf, requireWorktrees } from './agent-worktrees';
import { whileChecking } from './check-agent';
import type { OperationContext } from './context';
import { type MergeResult, mergeAgent } from './merge';
import { type MergeOptions, mergedFiles, previewMerge } from './merge-preview';
import { type PullRequestOptions, type PullRequestResult, previewPullRequest, sendPullRequest } from './pull-request';
import { type Removal, removeAgent } from './remove';
import { handToAgent, type Resolving } from './resolve';

/** Lands one agent: checks the merged result, merges or opens a pull request, and removes the agent. */

export interface LandOptions extends Omit<MergeOptions, 'checkedTree'>, Pick<PullRequestOptions, 'remoteBranch'> {
  /** The checks, where they are not the config's. */
  suite?: Suite;
  check: boolean;
  rm: boolean;
  resolve: boolean;
  pr: boolean;
}

type Delivery = { type: 'merged'; merge: MergeResult } | { type: 'pushed'; request: PullRequestResult };

export type Landing =
  | (Delivery & { removal?: Removal /** Why it could not be removed. */; kept?: Problem })
  | { type: 'resolving'; resolving: Resolving; failure?: CheckResult };

type Context = OperationContext & { stop?: AbortSignal };

/** The checks are run again if the files changed while they ran. */
const MOST_TRIES = 3;

export function landingSuite(agent: AgentPaths, { suite }: LandOptions): Suite {
  return requireCommands(suite ?? suiteOf(readConfig(agent.root), agent), agent);
}

function firstWorktree(agent: AgentPaths): Target {
  return requireWorktrees(agent)[0] as Target;
}

/** Checks the files that `filesOf` makes in a preview of `real`. */
async function checkPreview(
  agent: AgentPaths,
  suite: Suite,
  real: Tree,
  filesOf: (preview: Tree) => TreeState,
  context: Context,
): Promise<CheckResult & { tree: string }> {
  const scratch = makeScratch();
  try {
    const source = previewOf(real, scratch, [real.objects]);
    const state = filesOf(source);
    const check = { source, state, suite };
    const progress = (text: string): void => context.progress(`${text}, to land ${agent.name}`);
    const result = await whileChecking(agent, readState(agent).head, { ...context, progress }, (within) =>
      checkTree(check, within),
    );
    return { ...result, tree: state.tree };
  } finally {
    remove(scratch);
  }
}

function failedChecks({ name }: AgentPaths, result: CheckResult, isMerged: boolean): Refusal {
  const headline = `The checks fail on the ${isMerged ? 'merged result' : 'work'} of ${name}: ${failureText(result)} Nothing was changed.`;
  return new Refusal(
    'checks_failed',
    [headline, ...lastLines(result.output, 20).map((line) => `  ${line}`)].join('\n'),
    isMerged
      ? `\`mission-control merge ${name} --check --resolve\` gives it your side and the failure.`
      : `\`mission-control check ${name} --send\` gives it the failure.`,
  );
}

async function push(agent: AgentPaths, options: LandOptions, context: Context, approved?: Plan): Promise<Landing> {
  let wanted = approved;
  if (options.check) {
    const preview = previewPullRequest(agent, options);
    requireApproved(approved, preview);
    const config = readConfig(agent.root);
    const result = await checkPreview(
      agent,
      landingSuite(agent, options),
      targetTree(agent, preview.worktree),
      (tree) => snapshot(tree, config),
      context,
    );
    if (!result.passed) throw failedChecks(agent, result, false);
    // What is pushed must be what was checked.
    wanted = { title: '', lines: [], files: preview.files, fingerprint: preview.fingerprint };
  }
  return { type: 'pushed', request: await sendPullRequest(agent, options, context, wanted) };
}

async function merge(agent: AgentPaths, options: LandOptions, context: Context, approved?: Plan): Promise<Landing> {
  const { check, resolve } = options;
  for (let tries = 1; ; tries++) {
    const preview = check || resolve ? previewMerge(agent, options) : undefined;
    const conflicted = resolve ? preview?.conflicted : undefined;
    if (preview) requireApproved(approved, conflicted ? { ...preview, blocked: undefined } : preview);
    if (conflicted) return { type: 'resolving', resolving: await handToAgent(agent, conflicted, context.harnesses) };
    const worktree = firstWorktree(agent);
    const checkMerged = (): ReturnType<typeof checkPreview> =>
      checkPreview(
        agent,
        landingSuite(agent, options),
        targetTree(agent, projectOf(worktree)),
        (tree) => mergedFiles(agent, worktree, tree, options),
        context,
      );
    const result = check ? await checkMerged() : undefined;
    if (result && !result.passed) {
      if (!resolve) throw failedChecks(agent, result, true);
      return {
        type: 'resolving',
        resolving: await handToAgent(agent, worktree, context.harnesses, result),
        failure: result,
      };
    }
    try {
      context.progress(`${options.commit ? 'Committing' : 'Merging'} the work of ${agent.name}`);
      return { type: 'merged', merge: await mergeAgent(agent, { ...options, checkedTree: result?.tree }, approved) };
    } catch (error) {
      if (errorCode(error) !== 'changed_since_check' || tries === MOST_TRIES) throw error;
    }
  }
}

export async function landAgent(
  agent: AgentPaths,
  options: LandOptions,
  context: Context,
  approved?: Plan,
): Promise<Landing> {
  if (options.check) landingSuite(agent, options);
  const landing = await (options.pr ? push : merge)(agent, options, context, approved);
  if (!options.rm || landing.type === 'resolving') return landing;
  try {
    context.progress(`Removing ${agent.name}`);
    // The checkout lacks work that was pushed. What the push left out is still a reason to keep the agent.
    const isAllPushed = (): boolean => {
      const { uncommitted, files } = previewPullRequest(agent, options);
      return !uncommitted.length && files.every(({ action }) => action !== 'keep');
    };
    const force = landing.type === 'pushed' && isAllPushed();
    return { ...landing, removal: await removeAgent({ agent, force, purge: false }) };
  } catch (error) {
    return { ...landing, kept: problemOf(error) };
  }
}
