import { waitUntil } from '../../data/os/waiting';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { withTrusted } from '../../data/store/project';
import type { CheckResult, Suite } from '../../domain/check';
import { type Plan, requireApproved } from '../../domain/plan';
import { type Problem, problemOf } from '../../domain/refusal';
import { isUnderWay } from '../../domain/status';
import { lastLines } from '../../domain/text';
import { requireCommands, requireSuite, suiteOf } from '../checks/suite';
import { viewAgent } from '../fleet/agent-reader';
import { type Removal, removeAgent } from '../lifecycle/remove';
import type { OperationContext } from '../runtime/context';
import { type MergeOptions, previewMerge } from '../work/merge/preview';
import { runHookInCheckout } from './checkout-hooks';
import type { LandingContext } from './context';
import { type MergeResult, mergeAgent } from './merge';
import { ChecksFailed, type Proof, whileLanding } from './prove';
import { type SentRequest, sendPullRequest } from './pull-request';
import type { RequestOptions } from './request-plan';
import { handToAgent, type Resolving } from './resolve';

/** Lands one agent: merges its work or opens a pull request, and removes it. */

export interface LandOptions extends MergeOptions, RequestOptions {
  /** The checks, where they are not the config's. */
  suite?: Suite;
  check: boolean;
  rm: boolean;
  resolve: boolean;
  pr: boolean;
  /** First waits until the agent is at rest. */
  wait?: boolean;
}

type Delivery = { type: 'merged'; merge: MergeResult } | { type: 'pushed'; request: SentRequest };

export type Landing =
  | (Delivery & { removal?: Removal /** Why it could not be removed. */; kept?: Problem; wasAtWork?: boolean })
  | { type: 'resolving'; resolving: Resolving; failure?: CheckResult };

const REST_POLL_MS = 200;

export function proofOf(
  agent: LoadedAgent,
  {
    check,
    suite = check ? requireSuite(agent) : suiteOf(withTrusted(agent.requireConfig(), agent.project), agent),
  }: LandOptions,
): Proof {
  return { suite: check ? requireCommands(suite, agent) : suite, check };
}

/** It is in the middle of a prompt, or has one waiting, so its files may be half done. */
export function isAtWork(agent: AgentPaths): boolean {
  const { alive, inTurn, status, queued } = viewAgent(agent);
  return (isUnderWay(status) && (inTurn || alive)) || status === 'pending' || (alive && queued > 0);
}

export async function waitForRest(agent: AgentPaths, { progress, stop }: LandingContext): Promise<void> {
  const isOver = (): boolean => {
    if (stop?.aborted || !isAtWork(agent)) return true;
    progress(`Waiting for ${agent.name} to finish`);
    return false;
  };
  await waitUntil(isOver, Number.POSITIVE_INFINITY, REST_POLL_MS);
  stop?.throwIfAborted();
}

/** This hook is about the commit that has landed, so it runs in the checkout. As in git, it cannot fail the commit. */
async function runPostCommit(
  agent: AgentPaths,
  { operations, warnings }: MergeResult,
  context: LandingContext,
): Promise<void> {
  for (const { effect } of operations) {
    if (effect.type !== 'merge' || !effect.commit) continue;
    const { project } = effect;
    const end = await whileLanding(agent, context, ({ stop }) => runHookInCheckout(project, ['post-commit'], { stop }));
    if (end && end.exitCode !== 0)
      warnings.push([`Your post-commit hook ${end.outcome}.`, ...lastLines(end.output, 5)].join('\n  '));
  }
}

async function merge(
  agent: LoadedAgent,
  options: LandOptions,
  proof: Proof,
  context: LandingContext & Pick<OperationContext, 'harnesses'>,
  approved?: Plan,
): Promise<Landing> {
  const { harnesses } = context;
  const preview = options.resolve ? previewMerge(agent, options) : undefined;
  if (preview?.conflicted) {
    requireApproved(approved, { ...preview, blocked: undefined });
    return { type: 'resolving', resolving: await handToAgent(agent, preview.conflicted, harnesses) };
  }
  try {
    const result = await mergeAgent(agent, options, proof, context, approved);
    await runPostCommit(agent, result, context);
    return { type: 'merged', merge: result };
  } catch (error) {
    if (!options.resolve || !(error instanceof ChecksFailed)) throw error;
    const { worktree, result: failure } = error;
    return { type: 'resolving', resolving: await handToAgent(agent, worktree, harnesses, failure), failure };
  }
}

function stillAtWork({ name }: AgentPaths): Problem {
  const hint = `\`mission-control wait ${name}\` returns when it is done. Land it again then.`;
  return { code: 'busy', message: 'It is still at work.', hint };
}

export async function landAgent(
  paths: AgentPaths,
  options: LandOptions,
  context: LandingContext & Pick<OperationContext, 'harnesses'>,
  approved?: Plan,
): Promise<Landing> {
  let agent = new LoadedAgent(paths);
  const proof = proofOf(agent, options);
  if (options.wait) {
    await waitForRest(agent, context);
    agent = new LoadedAgent(agent);
  }
  const wasAtWork = isAtWork(agent);
  const delivered: Landing = options.pr
    ? { type: 'pushed', request: await sendPullRequest(agent, options, proof, context, approved) }
    : await merge(agent, options, proof, context, approved);
  if (delivered.type === 'resolving') return delivered;
  const landing = { ...delivered, wasAtWork };
  if (!options.rm) return landing;
  if (isAtWork(agent)) return { ...landing, kept: stillAtWork(agent) };
  try {
    context.progress(`Removing ${agent.name}`);
    // The checkout lacks work that was pushed. What the push left out is still a reason to keep the agent.
    const force = landing.type === 'pushed' && landing.request.isAllOfIt();
    return { ...landing, removal: await removeAgent({ agent, force, purge: false }) };
  } catch (error) {
    return { ...landing, kept: problemOf(error) };
  }
}
