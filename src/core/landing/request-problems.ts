import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { pushedTo } from '../../data/git/commits';
import { markedFiles } from '../../data/git/merge/markers';
import type { AgentPaths } from '../../data/store/paths';
import { blobOf, isGitlink } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import type { Problem } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { markersProblem } from '../work/merge/preview';
import type { RequestPlan } from './request-plan';

/** What keeps a planned pull request from being sent. */

function conflictProblem(
  { name }: AgentPaths,
  { commit, branch, place, destination }: RequestPlan,
): Problem | undefined {
  if (!commit.conflicts.length) return undefined;
  const [paths, base] = [listSome(commit.conflicts, 20), `${destination.baseRemote}/${place.base}`];
  const takeIn = (remote: string, ref: string): string =>
    `\`${command('send', name, `Commit, run git pull --no-rebase ${remote} ${ref} and resolve the conflicts`)}\``;
  if (branch.existing?.isShared) {
    const message = `${name}'s work conflicts with what someone else pushed to ${branch.name}: ${paths}. Nothing was changed.`;
    return { code: 'conflict', message, hint: `Have it take that in: ${takeIn(destination.remote, branch.name)}.` };
  }
  return {
    code: 'entangled',
    message: `${name}'s work does not go on ${base} alone: ${paths}. Nothing was changed.`,
    hint: `If it builds on changes of yours, commit and push those first, or choose a branch that has them with --base. If ${base} has moved on: ${takeIn(destination.baseRemote, place.base)}.`,
  };
}

function whyNotReplaced({ branch: { name, existing } }: RequestPlan): Problem | undefined {
  if (!existing?.isShared) return undefined;
  return {
    code: 'not_ours',
    message: `${name} has commits that we did not push, so it is not replaced. Nothing was changed.`,
    hint: 'Leave out --force: the work then goes on top of them.',
  };
}

/** Nobody could check the request out. */
function submoduleProblem({ worktree, commit }: RequestPlan): Problem | undefined {
  for (const { path, to } of commit.changes) {
    const folders = [worktree.path, worktree.project].map((root) => join(root, path));
    const filled = folders.filter((folder) => existsSync(join(folder, '.git')));
    if (!isGitlink(to) || !filled[0] || filled.some((folder) => pushedTo(folder, blobOf(to)))) continue;
    const push = quote(['git', '-C', filled[0], 'push', 'origin', `${blobOf(to)}:refs/heads/BRANCH`]);
    return {
      code: 'unpushed_submodule',
      message: `The submodule ${path} is on ${blobOf(to).slice(0, 7)}, which its remote does not have. Nothing was changed.`,
      hint: `Push that first, as with \`${push}\`.`,
    };
  }
  return undefined;
}

export function requestProblem(agent: AgentPaths, plan: RequestPlan, force = false): Problem | undefined {
  const marked = markedFiles(plan.repo, plan.work).filter(({ isOurs }) => isOurs || !force);
  const unreplaced = force ? whyNotReplaced(plan) : undefined;
  return markersProblem(agent, marked) ?? unreplaced ?? conflictProblem(agent, plan) ?? submoduleProblem(plan);
}
