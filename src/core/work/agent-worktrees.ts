import { inspectTarget } from '../../data/git/repo';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { Target } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';

export function worktreesOf(agent: LoadedAgent): Target[] {
  return agent.spec.targets.filter(({ owned }) => owned);
}

export function projectOf({ project, store }: Target): Target {
  return { ...inspectTarget(project), store };
}

export function requireWorktrees(agent: LoadedAgent): Target[] {
  const worktrees = worktreesOf(agent);
  if (worktrees.length) return worktrees;
  const [shared] = agent.spec.targets;
  const [message, hint] = shared
    ? [`works in ${shared.path} itself, so its work is already there.`, 'Review it there with git.']
    : ['has no target.', `Its files are in ${agent.dir}.`];
  throw new Refusal('nothing_to_merge', `${agent.name} ${message}`, hint);
}
