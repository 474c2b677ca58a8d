import { changedPaths, treeOf } from '../../data/git/commits';
import { createPullRequest } from '../../data/git/github';
import { withScratchRepo } from '../../data/git/merge/scratch';
import { exportTree } from '../../data/git/objects';
import { withoutCredentials } from '../../data/git/remotes';
import { targetTree } from '../../data/git/trees/tree';
import { duringScratch } from '../../data/os/files';
import { LoadedAgent } from '../../data/store/loaded-agent';
import { type NotedPush, notePush } from '../../data/store/pushes';
import { type Plan, requireApproved } from '../../domain/plan';
import { problemOf, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { requireFinished } from '../history/journal';
import { withRecording } from '../record/recording';
import { agentWork } from '../work/agent-work';
import type { LandingContext } from './context';
import { keepWork } from './merge';
import { historyOnBase } from './others-commits';
import { type Proof, type Proposal, prove, whileLanding } from './prove';
import { pushBranch } from './push';
import { planRequest, type RequestOptions, type RequestPlan } from './request-plan';

/** Pushes an agent's work, and opens or updates its pull request. Neither the checkout nor the worktree is touched. */

export interface SentRequest {
  plan: RequestPlan;
  url: string;
  commit: string;
  /** The request has all that the agent has by now. */
  isAllOfIt(): boolean;
}

function proposalOf({
  worktree,
  repo,
  branch,
  commit: { tree, parents, isNeeded },
  message,
  fetched,
}: RequestPlan): Proposal {
  const [parent = ''] = parents;
  const head = { commit: parent, tree: treeOf(worktree.project, parent) };
  if (isNeeded) exportTree(repo, tree, head.tree);
  const candidate = { repo: worktree, tree, head, branch: branch.name, source: repo, fetched };
  return { candidate, draft: isNeeded ? { tree, parents, message } : undefined };
}

function noteOf({ destination, place, commit: planned, work }: RequestPlan, commit: string): NotedPush {
  const { onto, changes, own, isNeeded } = planned;
  const added = [...own.map(({ id }) => id), ...(isNeeded ? [commit] : [])];
  const { branch, base } = place;
  return {
    at: Date.now(),
    url: withoutCredentials(destination.urls[0] ?? ''),
    branch,
    base,
    commit,
    added,
    onto,
    changes,
    work: work.changes,
  };
}

async function openRequest({ place, text, destination }: RequestPlan): Promise<string> {
  try {
    return await createPullRequest(place, text);
  } catch (error) {
    const { code, message, hint } = problemOf(error);
    throw new Refusal(
      code,
      `${place.branch} is pushed to ${destination.remote}, and has no pull request yet. ${message}`,
      hint,
    );
  }
}

export function sendPullRequest(
  agent: LoadedAgent,
  options: RequestOptions,
  proof: Proof,
  context: LandingContext,
  approved?: Plan,
): Promise<SentRequest> {
  return duringScratch(async (scratch) => {
    requireFinished(agent);
    const plan = await planRequest(agent, options, scratch, context);
    requireApproved(approved, plan);
    const { worktree, repo, work, bounds, destination, branch, commit: planned } = plan;
    const [made] = await prove(agent, [proposalOf(plan)], proof, context);
    const commit = made?.commit ?? planned.parents[0] ?? '';
    const formatted = made ? changedPaths(worktree.project, planned.tree, made.tree) : [];
    if (formatted.length) plan.warnings.push(`A git hook changed ${listSome(formatted)} in the commit.`);
    if (made?.dropped.length)
      plan.warnings.push(`It took ${listSome(made.dropped)} out, so that is not in the request.`);
    const note = noteOf(plan, commit);
    withRecording(agent, () => {
      for (const changes of [note.changes, note.work]) keepWork(repo, targetTree(agent, worktree), changes);
      notePush(agent, { ...note, request: branch.existing?.request });
    });
    const outgoing = {
      ...destination,
      branch: branch.name,
      commit,
      from: branch.existing?.tip ?? null,
      fetched: plan.fetched,
    };
    if (commit !== outgoing.from)
      await whileLanding(agent, context, (within) => pushBranch(worktree, outgoing, proof.suite, within));
    const url = branch.existing?.request ?? (await openRequest(plan));
    withRecording(agent, (recording) => {
      notePush(agent, { ...note, added: [], request: url });
      recording.emit({ event: 'merge', message: `pushed to ${url}` });
    });
    const isWhole = plan.files.every(({ action }) => action !== 'keep') && !made?.dropped.length;
    const filesNow = (): string =>
      withScratchRepo(targetTree(agent, worktree), worktree, (now) =>
        agentWork(new LoadedAgent(agent), now, worktree, (head, start) => historyOnBase(now, bounds, head, start)),
      ).tree;
    const isAllOfIt = (): boolean => isWhole && filesNow() === work.tree;
    return { plan, url, commit, isAllOfIt };
  });
}
