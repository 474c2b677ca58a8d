import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commitsBetween, forkPoint } from '../../data/git/commits';
import { moveSubmodules } from '../../data/git/fill-submodules';
import { reachOf } from '../../data/git/reach';
import { baseTips } from '../../data/git/refs';
import { refreshRemoteBranch } from '../../data/git/remotes';
import { requireCommit, requirePresent } from '../../data/git/repo';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { withTrusted } from '../../data/store/project';
import { shortRef, type Target } from '../../domain/agent';
import { isGitlink } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import { Refusal, refuse } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import { inputMatcher } from '../checkout/setup-inputs';
import type { OperationContext } from '../runtime/context';
import { requireWorktrees, startOf } from '../work/agent-work';
import type { MergePlan } from '../work/merge/plan';
import { askToResolve, type Resolving } from './resolve';
import { takeIn, whyNotAtRest } from './take-in';

/** Brings the new commits of an agent's base into its worktree. */

export interface Update {
  /** The base, as the user calls it. */
  base: string;
  commits: number;
  files: string[];
  resolving?: Resolving;
  warnings: string[];
}

/** For a config that does not say what `setup` depends on. */
const USUAL_INPUTS = [
  '*.lock',
  '*.lockb',
  '*-lock.{json,yaml}',
  'package.json',
  'requirements*.txt',
  'pyproject.toml',
  'go.mod',
];

/** The command is not run again, since the agent may have changed what it runs. */
function staleSetup(agent: LoadedAgent, { project }: Target, { changes }: MergePlan): string[] {
  const { setup, setupInputs = USUAL_INPUTS } = withTrusted(agent.config, project);
  const inputs = changes.map(({ path }) => path).filter(inputMatcher(setupInputs));
  return setup && inputs.length
    ? [`${listSome(inputs, 3)} changed, so the packages may be out of date. This installs them: ${setup}`]
    : [];
}

/** A file that stayed as it is would look like work of the agent's that takes the base's change back. */
function requireWhole({ name }: LoadedAgent, { files, skipped }: MergePlan, ref: string): void {
  const kept = files.flatMap(({ action, path, note }) => (action === 'keep' ? `${path} (${note})` : []));
  const left = [...kept, ...skipped.map(({ path, why }) => `${path} (${why})`)];
  if (!left.length) return;
  const hint = `Have it merge by itself: \`${command('send', name, `Commit your work, and run git merge ${ref}`)}\`.`;
  throw new Refusal('cannot_update', `The update cannot bring ${listSome(left)}. Nothing was changed.`, hint);
}

async function updateWorktree(agent: LoadedAgent, worktree: Target, context: OperationContext): Promise<Update> {
  const { path, project } = worktree;
  requirePresent(worktree);
  const followed = startOf(agent, worktree).base;
  const warnings = followed ? await refreshRemoteBranch(project, followed, reachOf(context)) : [];
  const [{ ref, tip } = { ref: 'HEAD', tip: requireCommit({ ...worktree, path: project }) }] = baseTips(project, [
    followed,
  ]);
  const base = ref === 'HEAD' ? "your checkout's HEAD" : shortRef(ref);
  const gone = followed && ref !== followed && shortRef(followed);
  if (gone) warnings.push(`${gone}, which it began on, is gone.`);
  const head = requireCommit(worktree);
  const { length: commits } = commitsBetween(project, tip, [head]);
  if (!commits) return { base, commits, files: [], warnings };
  if (!forkPoint(project, head, [tip]))
    throw new Refusal(
      'no_base',
      `${agent.name} has no commit in common with ${base}. Nothing was changed.`,
      existsSync(join(worktree.commonDir, 'shallow'))
        ? 'The clone is shallow. Run `git fetch --unshallow`, then try again.'
        : 'Spawn a new agent.',
    );
  const review = (plan: MergePlan): string[] => {
    requireWhole(agent, plan, ref === 'HEAD' ? tip : base);
    const changed = listSome(
      plan.changes.map((change) => change.path),
      50,
    );
    const news = `The user updated your files in ${path} with ${plural(commits, 'new commit')} of ${base}.`;
    return [
      changed ? `${news} Read these again before you edit them: ${changed}.` : news,
      ...staleSetup(agent, worktree, plan),
    ];
  };
  const undo = command('undo', agent.name);
  const plan = await takeIn(agent, { worktree, commit: tip, label: `updated from ${base}`, review });
  if (gone && plan.changes.length && !startOf(agent, worktree).isAside)
    warnings.push(`Whatever ${gone} had and ${base} lacks has left its worktree. \`${undo}\` brings that back.`);
  if (plan.reworked.length)
    warnings.push(
      `Its work in ${listSome(plan.reworked)} gave way to ${base}, where those lines changed after you merged it. \`${undo}\` brings that back.`,
    );
  const links = plan.indexChanges.filter(({ to }) => isGitlink(to));
  if (links.length) warnings.push(...moveSubmodules(path, project, links));
  const resolving = plan.conflicts.length
    ? askToResolve(agent, worktree, plan.conflicts, context.harnesses)
    : undefined;
  const files = plan.changes.map((change) => change.path);
  return { base, commits, files, resolving, warnings: [...warnings, ...staleSetup(agent, worktree, plan)] };
}

/** One for each of its worktrees, up to the first that has a conflict. */
export async function updateAgent(agent: LoadedAgent, context: OperationContext): Promise<Update[]> {
  const worktrees = requireWorktrees(agent);
  const problem = whyNotAtRest(agent);
  if (problem) refuse(problem);
  const updates: Update[] = [];
  for (const worktree of worktrees)
    if (!updates.at(-1)?.resolving) updates.push(await updateWorktree(agent, worktree, context));
  return updates;
}
