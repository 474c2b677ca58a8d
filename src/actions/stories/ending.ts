import { type LandOptions, landAgent } from '../../core/landing/land';
import { adoptCommits, withAdoptedCommits } from '../../core/lifecycle/adopt-commits';
import { removeAgent } from '../../core/lifecycle/remove';
import { requireWorktrees } from '../../core/work/agent-work';
import { interruptible } from '../../data/os/interruption';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import type { Run } from '../../domain/pipeline/run';
import type { Plan } from '../../domain/plan';
import { Refusal } from '../../domain/refusal';
import { listAll, plural } from '../../domain/text';
import { adoptionOf, landingAgent, landOptionsOf } from '../../features/stories/landing';
import { type Leftovers, leftoversOf, removeLeftovers } from '../../features/stories/leftovers';
import { requireRun } from '../../features/stories/store';
import type { Context, Result } from '../action';
import { archiveGoal, planArchive } from '../automation/goals';
import { command } from '../inputs';
import { requireFittingFlags } from '../merge';
import { landingPlan, landingResult } from '../merge-wording';

/** Landing a run's branch, and putting the run away. */

function leftoversText({ agents, worktrees }: Leftovers): string {
  const parts = [
    agents.length && plural(agents.length, 'agent'),
    worktrees.length && plural(worktrees.length, 'worktree'),
  ];
  return listAll(parts.filter((part) => part !== 0).map(String), 'and');
}

export function archivePlan(run: Run, rm: boolean, context: Context): Plan {
  const plan = planArchive(Number(run.id), context);
  const left = leftoversText(leftoversOf(context.root, run));
  const line = rm ? `Removes its ${left}. The agents go to the trash.` : `Its ${left} stay, unless you add --rm.`;
  return {
    ...plan,
    lines: [...plan.lines, ...(left ? [line] : []), 'Its branches stay.'],
    data: { hasLeftovers: !!left },
  };
}

export async function archiveRun(run: Run, rm: boolean, context: Context): Promise<Result> {
  const archived = archiveGoal(Number(run.id), context);
  const found = leftoversOf(context.root, run);
  const left = leftoversText(found);
  if (!left) return archived;
  if (!rm) {
    const next = [command('goal', 'archive', run.id, '--rm')];
    return { ...archived, message: `${archived.message} It leaves ${left}, which --rm removes.`, next };
  }
  context.progress(`Removing ${left}`);
  const { kept, saved } = await removeLeftovers(context.root, run);
  const still = leftoversOf(context.root, run);
  const removed = leftoversText({
    agents: found.agents.slice(still.agents.length),
    worktrees: found.worktrees.slice(still.worktrees.length),
  });
  const headline = `${archived.message}${removed && ` Removed ${removed}. \`mission-control history\` can bring an agent back.`}`;
  return { ...archived, message: [headline, ...saved, ...kept].join('\n'), failed: kept.length > 0 };
}

function runToLand(id: number, flags: LandOptions, { root }: Context): Run {
  requireFittingFlags(flags);
  const run = requireRun(root, String(id));
  if (!flags.rm || (run.status !== 'active' && run.status !== 'blocked')) return run;
  const hint = `Leave out --rm, or run \`mission-control goal cancel ${id}\` first.`;
  throw new Refusal('run_goal', `Goal ${id} is a run that has not ended, so it cannot be removed.`, hint);
}

export async function goalMergePlan(id: number, flags: LandOptions, context: Context): Promise<Plan> {
  const { root } = context;
  const run = runToLand(id, flags, context);
  const planFor = (agent: AgentPaths): Promise<Plan> =>
    landingPlan(new LoadedAgent(agent), landOptionsOf(root, run, flags), context);
  const agent = landingAgent(root, run);
  const plan = await (agent ? planFor(agent) : withAdoptedCommits(adoptionOf(root, run), planFor));
  const ending =
    flags.rm && !plan.data?.resolving ? [`Then archives goal ${id}, and removes its agents and worktrees.`] : [];
  // The preview of a pull request names the scratch worktree, which the real one could never match.
  const files = flags.pr ? plan.files.map((file) => ({ ...file, root: run.settings.project })) : plan.files;
  return { ...plan, files, lines: [...plan.lines, ...ending], nothingToDo: plan.nothingToDo && !flags.rm };
}

export async function mergeGoal(id: number, flags: LandOptions, context: Context, approved?: Plan): Promise<Result> {
  const { root } = context;
  const run = runToLand(id, flags, context);
  const options = landOptionsOf(root, run, flags);
  const agent = landingAgent(root, run) ?? (await adoptCommits(adoptionOf(root, run), flags.resolve, context));
  const worktree = requireWorktrees(new LoadedAgent(agent))[0]?.path ?? '';
  const seen =
    approved && flags.pr
      ? { ...approved, files: approved.files.map((file) => ({ ...file, root: worktree })) }
      : approved;
  const landing = await interruptible((stop) => landAgent(agent, options, { ...context, stop }, seen));
  const result = landingResult(agent.name, landing, options);
  const data = { ...result.data, id };
  if (landing.type === 'resolving')
    return { ...result, data, next: [command('wait', agent.name), command('goal', 'merge', id)] };
  const next = (result.next ?? []).filter((line) => line !== command('rm', agent.name));
  if (!flags.rm) return { ...result, data, next: [...next, command('goal', 'archive', id, '--rm')] };
  // The checkout lacks what was pushed, but the run's branch has it.
  if (landing.type === 'pushed') await removeAgent({ agent, force: true, purge: false });
  const { message, failed } = await archiveRun(run, true, context);
  return { message: `${result.message}\n${message}`, failed, data: { ...data, removed: !failed }, next };
}
