import { baseTree, commitTakenIn, mergeBases, treeOfCommit } from '../../data/git/merge/merge-base';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import { type ScratchRepo, withScratchRepo } from '../../data/git/merge/scratch';
import { storeCheckout } from '../../data/git/merge/stored-form';
import { copyObjects, exportTree } from '../../data/git/objects';
import { requireAtRest, requireCommit } from '../../data/git/repo';
import { snapshot } from '../../data/git/trees/snapshot';
import { writeRef } from '../../data/git/trees/store';
import { type Tree, treesOf } from '../../data/git/trees/tree';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import type { CheckResult } from '../../domain/check';
import { type Problem, problemOf, refuse } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { type LockedCheckouts, withCheckouts } from '../checkout/checkout';
import { requireFeasible } from '../checkout/tree-plan';
import { viewAgent } from '../fleet/agent-reader';
import type { Harnesses } from '../harness/harness';
import { carryOut, requireFinished } from '../history/journal';
import { newOperation } from '../history/log';
import { takeCheckpoint } from '../record/checkpoint';
import { type Recording, withRecording } from '../record/recording';
import { planWorktreeGit } from '../restore/worktree-git';
import { exclusively } from '../runtime/action-lock';
import { deliver } from '../runtime/send';
import { failureReport, OUR_WORDS } from '../runtime/send-failure';
import { agentWork, applyWhereUnchanged, projectOf } from '../work/agent-work';
import { type MergePlan, planMerge } from '../work/merge/plan';
import { earlierMerges } from '../work/merge/preview';
import { trialMerge } from '../work/merge/trial-merge';

/** A merge the other way round: the checkout's side goes into the agent's worktree, with markers where the two conflict. */

export interface Resolving {
  conflicts: string[];
  /** What the agent is asked to do. */
  prompt: string;
  /** Why that could not be sent. */
  unsent?: Problem;
}

/** Files must not change under an agent that is at work. */
export function whyNotAtRest(agent: AgentPaths): Problem | undefined {
  const { name, alive, inTurn, status, queued } = viewAgent(agent);
  if (!queued && !(inTurn && alive) && status !== 'running' && status !== 'waiting') return undefined;
  return {
    code: 'busy',
    message: `${name} is at work, so its files cannot be changed now. Nothing was changed.`,
    hint: `Run \`mission-control wait ${name}\` or \`mission-control stop ${name}\` first.`,
  };
}

/** The commit that the worktree's HEAD moves to. Where the two histories conflict, it has the project's side. */
function newHead(repo: ScratchRepo, worktree: Target, head: string, side: string, wasGiven: boolean): string {
  const own = requireCommit(worktree);
  const [ours = own, theirs = head] = [treeOfCommit(repo, own), treeOfCommit(repo, head)];
  const bases = mergeBases(repo, own, [head]);
  if (bases.includes(own) && side === theirs && !wasGiven) return head;
  const { tree } = mergeTrees(repo, { base: baseTree(repo, bases) ?? ours, ours, theirs }, 'theirs');
  exportTree(repo, tree, theirs, ours);
  return commitTakenIn(worktree.path, tree, own, { head, tree: side });
}

function planTakingIn(agent: LoadedAgent, tree: Tree, worktree: Target): { plan: MergePlan; head: string } {
  const project = projectOf(worktree);
  for (const target of [project, worktree]) requireAtRest(target);
  const head = requireCommit(project);
  const { maxFileBytes } = agent.config;
  return withScratchRepo(tree, project, (repo) => {
    const work = agentWork(agent, repo, worktree, 'drop');
    const checkout = storeCheckout(repo, project, { maxFileBytes }).tree;
    const forward = { repo, work, earlierMerges: earlierMerges(agent, worktree), inConflict: 'leave' } as const;
    const { base } = trialMerge(forward, checkout, head);
    // The checkout lacks what `setup` made in the worktree, and that must not look like a deletion.
    const side = applyWhereUnchanged(
      repo,
      checkout,
      work.given.filter(({ from }) => !from),
    );
    const plan = planMerge({
      repo: { ...repo, target: worktree },
      tree,
      source: project,
      work: { base, tree: side, forkedAt: [] },
      earlierMerges: [],
      inConflict: 'markers',
      force: true,
      maxFileBytes,
    });
    requireFeasible(plan);
    // Later merges read what the user had not committed from here.
    const committed = treeOfCommit(repo, head);
    if (side !== committed) {
      copyObjects(repo, tree, side);
      writeRef(tree, `refs/merges/checkout-${side}`, side);
    }
    return { plan, head: newHead(repo, worktree, head, side, work.given.length > 0) };
  });
}

/** It is logged as a restore, so `undo` goes back to the moment before it. Returns the paths in conflict. */
function takeIn(recording: Recording, checkouts: LockedCheckouts, trees: Tree[], worktree: Target): string[] {
  const { agent, spec, state, config } = recording;
  const index = trees.findIndex(({ root }) => root === worktree.path);
  const { plan, head } = planTakingIn(new LoadedAgent(agent, spec), trees[index] as Tree, worktree);
  const states = trees.map((tree, at) => (at === index ? plan.present : snapshot(tree, config)));
  const safety = takeCheckpoint(recording, {
    kind: 'safety',
    subject: 'safety] before merge --resolve',
    trees: states,
  });
  const destination = { ...safety, trees: states.with(index, { ...plan.present, head }) };
  const context = { agent: new LoadedAgent(agent, spec), state, trees, destination };
  const { git } = planWorktreeGit(context, worktree, index, plan.present, false);
  const label = `took in ${worktree.project}, to resolve`;
  const effect = { type: 'restore', safety: safety.id, files: true, conversation: true } as const;
  carryOut(recording, checkouts, {
    operation: newOperation(agent.name, spec.id, { kind: 'merge', label }, effect),
    trees: trees.map(({ target }, at) => ({
      target,
      changes: [],
      indexChanges: [],
      ...(at === index && { changes: plan.changes, git }),
    })),
    restore: { safety: safety.id, subject: `merge] ${label}`, head: state.head, notes: [...state.inbox.notes] },
  });
  return plan.conflicts;
}

function promptFor(path: string, conflicts: readonly string[], failure: CheckResult | undefined): string {
  const opening = `${OUR_WORDS} The project has changed, and its changes are now merged into your files in ${path}. Read a file again before you edit it.`;
  if (!conflicts.length) return failure ? `${opening} With both together, ${failureReport(failure)}` : opening;
  return [
    opening,
    `They conflict with your work in: ${listSome(conflicts, 100)}.`,
    "Between git's conflict markers, HEAD is your side and theirs-side is the project's. A file without markers is binary, or one side deleted or moved it.",
    'Resolve each conflict so that both changes work, and remove every marker. You need not commit.',
  ].join('\n');
}

/** `failure` is that of the checks on the merged result, where that is what needs mending. */
export async function handToAgent(
  agent: AgentPaths,
  worktree: Target,
  harnesses: Harnesses,
  failure?: CheckResult,
): Promise<Resolving> {
  const conflicts = await exclusively(agent, () => {
    requireFinished(agent);
    return withRecording(agent, (recording) => {
      const problem = whyNotAtRest(agent);
      if (problem) refuse(problem);
      const trees = treesOf(agent, recording.spec.targets);
      return withCheckouts(trees, (checkouts) => takeIn(recording, checkouts, trees, worktree));
    });
  });
  const resolving = { conflicts, prompt: promptFor(worktree.path, conflicts, failure) };
  try {
    deliver(agent, harnesses, { text: resolving.prompt });
    return resolving;
  } catch (error) {
    return { ...resolving, unsent: problemOf(error) };
  }
}
