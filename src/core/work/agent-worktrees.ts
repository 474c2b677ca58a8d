import { inspectTarget } from '../../data/git/repo';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';
import { specOf } from '../record/recording';

export function worktreesOf(agent: AgentPaths): Target[] {
  return specOf(agent).targets.filter(({ owned }) => owned);
}

export function projectOf({ project, store }: Target): Target {
  return { ...inspectTarget(project), store };
}

export function requireWorktrees(agent: AgentPaths): Target[] {
  const worktrees = worktreesOf(agent);
  if (worktrees.length) return worktrees;
  const [shared] = specOf(agent).targets;
  const [message, hint] = shared
    ? [`works in ${shared.path} itself, so its work is already there.`, 'Review it there with git.']
    : ['has no target.', `Its files are in ${agent.dir}.`];
  throw new Refusal('nothing_to_merge', `${agent.name} ${message}`, hint);
}
