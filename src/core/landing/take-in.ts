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
import { readPushes } from '../../data/store/pushes';
import type { Target } from '../../domain/agent';
import { type Problem, refuse } from '../../domain/refusal';
import { type LockedCheckouts, withCheckouts } from '../checkout/checkout';
import { requireFeasible } from '../checkout/tree-plan';
import { viewAgent } from '../fleet/agent-reader';
import { carryOut, requireFinished } from '../history/journal';
import { newOperation } from '../history/log';
import { takeCheckpoint } from '../record/checkpoint';
import { type Recording, withRecording } from '../record/recording';
import { planWorktreeGit } from '../restore/worktree-git';
import { exclusively } from '../runtime/action-lock';
import {
  type AgentWork,
  agentWork,
  applyWhereUnchanged,
  commitsGiven,
  type History,
  projectOf,
  startOf,
  withGiven,
} from '../work/agent-work';
import { type MergePlan, planMerge } from '../work/merge/plan';
import { earlierMerges } from '../work/merge/preview';
import { trialMerge } from '../work/merge/trial-merge';

/** A merge the other way round: another side goes into the agent's worktree, with markers where the two conflict. */

export interface Intake {
  worktree: Target;
  /** The commit to take in. Without one, it is the user's checkout, with what they have not committed. */
  commit?: string;
  /** What the log of operations calls it. */
  label: string;
  /** It may refuse the plan. It gives what the agent is told with its next prompt. */
  review?(plan: MergePlan): string[];
}

interface IntakePlan extends MergePlan {
  /** Files that were merged before, and whose lines the other side has changed since. That side's version is taken. */
  reworked: string[];
}

/** Files must not change under an agent that is at work. */
export function whyNotAtRest(agent: AgentPaths): Problem | undefined {
  const { name, alive, inTurn, status, queued } = viewAgent(agent);
  // One that is pending has taken its prompt, and its first hook is still to come.
  const isWorking = alive && (inTurn || status === 'pending');
  if (!queued && !isWorking && status !== 'running' && status !== 'waiting') return undefined;
  return {
    code: 'busy',
    message: `${name} is at work, so its files cannot be changed now. Nothing was changed.`,
    hint: `Run \`mission-control wait ${name}\` or \`mission-control stop ${name}\` first.`,
  };
}

/** The commit that the worktree's HEAD moves to. Where the two histories conflict, it has the project's side. */
function newHead(repo: ScratchRepo, worktree: Target, head: string, side: string, work: AgentWork): string {
  const own = requireCommit(worktree);
  const [ours = own, theirs = head] = [treeOfCommit(repo, own), treeOfCommit(repo, head)];
  if (side === theirs && !work.given.length && mergeBases(repo, own, [head]).includes(own)) return head;
  // From the same commits as the files, so that what an amend took out leaves HEAD too.
  const { tree } = mergeTrees(repo, { base: baseTree(repo, work.forkedAt) ?? ours, ours, theirs }, 'theirs');
  exportTree(repo, tree, theirs, ours);
  return commitTakenIn(worktree.path, tree, own, { head, tree: side });
}

/** The work as `head` sees it. What the agent began on is that side's even after an amend, unless it began aside. */
function workAgainst(agent: LoadedAgent, repo: ScratchRepo, worktree: Target, head: string): AgentWork {
  const { isAside } = startOf(agent, worktree);
  return agentWork(agent, repo, worktree, (own, start, takenIn): History => {
    const known = [head, ...(takenIn ? [takenIn] : commitsGiven(agent, repo, worktree, isAside ? undefined : start))];
    const forkedAt = own ? mergeBases(repo, own, known) : [];
    return { tree: baseTree(repo, forkedAt), forkedAt };
  });
}

function planTakingIn(
  agent: LoadedAgent,
  tree: Tree,
  { worktree, commit }: Intake,
): { plan: IntakePlan; head: string } {
  const project = projectOf(worktree);
  for (const target of commit ? [worktree] : [project, worktree]) requireAtRest(target);
  const head = commit ?? requireCommit(project);
  const { maxFileBytes } = agent.config;
  return withScratchRepo(tree, project, (repo) => {
    const work = workAgainst(agent, repo, worktree, head);
    const committed = treeOfCommit(repo, head) ?? head;
    const files = commit ? committed : storeCheckout(repo, project, { maxFileBytes }).tree;
    const forward = { repo, work, earlierMerges: earlierMerges(agent, worktree), inConflict: 'leave' } as const;
    // A request that was squashed left no trace in history. It counts only where the base is seen to hold its work.
    const pushes = commit ? readPushes(agent).filter(({ request }) => request) : [];
    const first = trialMerge({ ...forward, earlierMerges: [...pushes, ...forward.earlierMerges] }, files, head);
    const { base, reworked } = pushes.length && first.reworked.length ? trialMerge(forward, files, head) : first;
    // The other side lacks what `setup` made, and a commit also what was carried. That must not look like a deletion.
    const side = commit
      ? withGiven(repo, files, work.given)
      : applyWhereUnchanged(
          repo,
          files,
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
    if (side !== committed) {
      copyObjects(repo, tree, side);
      writeRef(tree, `refs/merges/checkout-${side}`, side);
    }
    return { plan: { ...plan, reworked }, head: newHead(repo, worktree, head, side, work) };
  });
}

function write(recording: Recording, checkouts: LockedCheckouts, trees: Tree[], intake: Intake): IntakePlan {
  const { agent, spec, state, config } = recording;
  const { worktree, label } = intake;
  const index = trees.findIndex(({ root }) => root === worktree.path);
  const { plan, head } = planTakingIn(new LoadedAgent(agent, spec), trees[index] as Tree, intake);
  const notes = [...state.inbox.notes, ...(intake.review?.(plan) ?? [])];
  const states = trees.map((tree, at) => (at === index ? plan.present : snapshot(tree, config)));
  const subject = `safety] before ${intake.commit ? 'update' : 'merge --resolve'}`;
  const safety = takeCheckpoint(recording, { kind: 'safety', subject, trees: states });
  const destination = { ...safety, trees: states.with(index, { ...plan.present, head }) };
  const context = { agent: new LoadedAgent(agent, spec), state, trees, destination };
  if (head === intake.commit) recording.changeSpec({ forwardedTo: { ...spec.forwardedTo, [worktree.store]: head } });
  const { git } = planWorktreeGit(context, worktree, index, plan.present, false);
  // Against the new HEAD, a staged version of a file that it changes would take that change back.
  const written = new Set(plan.changes.map(({ path }) => path));
  if (git) git.after = { ...git.after, staged: git.after.staged.filter(({ path }) => !written.has(path)) };
  const effect = { type: 'restore', safety: safety.id, files: true, conversation: true } as const;
  carryOut(recording, checkouts, {
    operation: newOperation(agent.name, spec.id, { kind: 'merge', label }, effect),
    trees: trees.map(({ target }, at) => ({
      target,
      changes: [],
      indexChanges: [],
      ...(at === index && { changes: plan.changes, git }),
    })),
    restore: { safety: safety.id, subject: `merge] ${label}`, head: state.head, notes },
  });
  return plan;
}

/** It is logged as a restore, so `undo` goes back to the moment before it. */
export function takeIn(agent: AgentPaths, intake: Intake): Promise<IntakePlan> {
  return exclusively(agent, () => {
    requireFinished(agent);
    return withRecording(agent, (recording) => {
      const problem = whyNotAtRest(agent);
      if (problem) refuse(problem);
      const trees = treesOf(agent, recording.spec.targets);
      return withCheckouts(trees, (checkouts) => write(recording, checkouts, trees, intake));
    });
  });
}
