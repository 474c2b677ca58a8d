import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { requireIdentity } from '../../data/git/commit';
import { pushedTo, treeOf } from '../../data/git/commits';
import { type Destination, destinationOf, findDestination } from '../../data/git/destination';
import { type RequestPlace, requireGh } from '../../data/git/github';
import { markedFiles } from '../../data/git/merge/merge-trees';
import { type ScratchRepo, scratchRepoIn } from '../../data/git/merge/scratch';
import type { Reach } from '../../data/git/reach';
import { reachOf } from '../../data/git/reach';
import { fetchTips, remoteAt, remoteBranches } from '../../data/git/remotes';
import { isPresent, readHead, requireAtRest } from '../../data/git/repo';
import { treeChanges } from '../../data/git/trees/compare';
import { targetTree } from '../../data/git/trees/tree';
import { digest } from '../../data/os/digest';
import { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { readPushes } from '../../data/store/pushes';
import type { Target } from '../../domain/agent';
import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import { command } from '../../domain/command';
import type { PlanFile, Preview } from '../../domain/plan';
import { type Problem, Refusal, usageError } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import type { Candidate } from '../checkout/candidate';
import { fingerprintOf } from '../checkout/tree-plan';
import { type AgentWork, agentWork, branchBegunOn, commitBegunOn, requireWorktrees, startOf } from '../work/agent-work';
import { draftMessage } from '../work/merge/commit-message';
import { actionOf, markersProblem, withheldWarnings } from '../work/merge/preview';
import type { LandingContext } from './context';
import { type Bounds, historyOnBase, ourBranches } from './others-commits';
import { findBegunBranch, findRequestBranch, type RequestBranch } from './request-branch';
import { planRequestCommit, type RequestCommit } from './request-commit';
import { requestText } from './request-text';

/** All that a pull request would send, and where to. It asks the remote and gh, and changes no ref and no file. */

export interface RequestOptions {
  message?: string;
  /** Replaces the commits that we pushed before, in place of adding one. */
  force?: boolean;
  base?: string;
  remote?: string;
  draft?: boolean;
  /** By default it has the name of the agent's own branch. */
  remoteBranch?: string;
  /** The user's branch that the work began on, where the agent does not know it. */
  begunOn?: string;
}

export interface RequestPlan extends Preview {
  worktree: Target;
  repo: ScratchRepo;
  work: AgentWork;
  bounds: Bounds;
  /** The base as the remote has it now, for the refs of a copy. */
  fetched: Candidate['fetched'];
  destination: Destination;
  place: RequestPlace;
  branch: RequestBranch;
  commit: RequestCommit;
  message: string;
  text: { title: string; body: string; draft: boolean };
}

function onlyWorktree(agent: LoadedAgent): Target {
  const [worktree, ...more] = requireWorktrees(agent);
  if (worktree && !more.length) return worktree;
  const message = `${agent.name} works in several repos, and a pull request is for one.`;
  throw new Refusal('many_repos', message, 'Land it with --commit.');
}

function noBase(base: string, { baseRemote }: Destination, tips: Map<string, string>): Refusal {
  const usual = ['main', 'master', ...tips.keys()].find((name) => tips.has(name));
  const push = base ? ` Or publish yours first, with \`git push ${baseRemote} ${base}\`.` : '';
  return new Refusal(
    'no_base',
    `${base ? `${baseRemote} has no branch ${base}` : 'Your checkout is on no branch'}, so the pull request has no base. Nothing was changed.`,
    usual ? `Choose one, as with \`--base ${usual}\`.${push}` : `${baseRemote} has no branch at all.${push}`,
  );
}

/** The branches of the remote that is pushed to, and the tip of the base, which the repo then has. */
async function askRemotes(
  project: string,
  destination: Destination,
  base: string,
  reach: Reach,
): Promise<{ tips: Map<string, string>; baseTip: string }> {
  const { urls, baseUrl } = destination;
  const tips = await remoteBranches(project, urls, reach);
  const baseTips = baseUrl === urls[0] ? tips : await remoteBranches(project, [baseUrl], reach);
  const baseTip = baseTips.get(base);
  if (!baseTip) throw noBase(base, destination, baseTips);
  await fetchTips(project, baseUrl, new Map([[base, baseTip]]), reach);
  return { tips, baseTip };
}

/** Of a request that others began, only what the push changes. */
function changesOf({ commit, bounds, repo, branch }: RequestPlan): Change[] {
  const tip = bounds.onRequest && branch.existing?.tip;
  return tip ? treeChanges(repo, treeOf(repo.target.project, tip), commit.tree) : commit.changes;
}

function filesOf(plan: RequestPlan): PlanFile[] {
  const [{ work, commit }, root] = [plan, plan.worktree.path];
  const keep = (path: string, note: string): PlanFile => ({ action: 'keep', path, root, note });
  return [
    ...changesOf(plan).map((change): PlanFile => ({ action: actionOf(change), path: change.path, root })),
    ...commit.conflicts.map((path): PlanFile => ({ action: 'conflict', path, root })),
    ...commit.leftOut.map((path) => keep(path, 'a nested repo')),
    ...work.skipped.map(({ path, why }) => keep(path, why)),
  ];
}

function warningsOf({ work, branch, destination, place }: RequestPlan): string[] {
  const base = `${destination.baseRemote}/${place.base}`;
  const others = work.others.map((commit) => commit.slice(0, 7));
  return [
    ...(others.length
      ? [
          `It built on ${plural(others.length, 'commit')} that ${base} lacks, made outside its worktree. Its work goes without ${listSome(others)}.`,
        ]
      : []),
    ...(branch.abandoned
      ? [`${branch.abandoned} is still open, but has another base or another branch than we pushed. Close it.`]
      : []),
    ...withheldWarnings(work),
  ];
}

function requireNews({ name }: AgentPaths, { work, commit, branch, destination, place, bounds }: RequestPlan): void {
  if (bounds.onRequest && !commit.isNeeded && !commit.conflicts.length && commit.parents[0] === branch.existing?.tip)
    throw new Refusal(
      'nothing_to_merge',
      `${branch.existing?.request} has all the work of ${name}.`,
      'Give it more to do.',
    );
  if (commit.changes.length || commit.conflicts.length || (branch.existing && commit.isNeeded)) return;
  const cause = work.changes.length
    ? `${destination.baseRemote}/${place.base} already has the work of ${name}.`
    : `${name} has no work for a pull request.`;
  throw new Refusal('nothing_to_merge', cause, 'Give it more to do.');
}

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
function submoduleProblem(plan: RequestPlan): Problem | undefined {
  const { worktree } = plan;
  for (const { path, to } of changesOf(plan)) {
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

/** What keeps a planned pull request from being sent. */
function requestProblem(agent: AgentPaths, plan: RequestPlan, force = false): Problem | undefined {
  const marked = markedFiles(plan.repo, plan.work).filter(({ isOurs }) => isOurs || !force);
  const unreplaced = force ? whyNotReplaced(plan) : undefined;
  return markersProblem(agent, marked) ?? unreplaced ?? conflictProblem(agent, plan) ?? submoduleProblem(plan);
}

/** `scratch` is an empty folder, which must stay for as long as the plan is used. */
export async function planRequest(
  agent: LoadedAgent,
  options: RequestOptions,
  scratch: string,
  context: LandingContext,
): Promise<RequestPlan> {
  const worktree = onlyWorktree(agent);
  const { project } = worktree;
  if (isPresent(worktree)) requireAtRest(worktree);
  const pushes = readPushes(agent);
  // A later landing goes where the first one went.
  const last = pushes.findLast(({ request }) => request);
  const begunOn = options.begunOn ?? branchBegunOn(agent, worktree) ?? readHead(project).branch;
  const { request: begun } = startOf(agent, worktree);
  if (begun && (options.base || options.remote || options.draft))
    throw usageError(
      `${agent.name} lands on pull request #${begun.number}, which it began on.`,
      'Leave out --base, --remote and --draft.',
    );
  const destination = begun
    ? destinationOf(project, begun)
    : findDestination(project, begunOn, options.remote ?? (last && remoteAt(project, last.url)));
  const { remote, urls, baseRemote } = destination;
  requireGh();
  context.progress(`Asking ${remote} and gh what they have`);
  const reach = reachOf(context);
  const base = begun?.base ?? options.base ?? last?.base ?? begunOn ?? '';
  const { tips, baseTip } = await askRemotes(project, destination, base, reach);

  const repo = scratchRepoIn(scratch, targetTree(agent, worktree), worktree);
  const name = begun?.branch ?? options.remoteBranch ?? worktree.branches.at(-1) ?? `agent/${agent.name}`;
  const wanted = { cwd: project, repo: destination.repo, headRepo: destination.headRepo, branch: name, base };
  const [head, start] = [
    isPresent(worktree) ? readHead(worktree.path).head : undefined,
    commitBegunOn(agent, worktree),
  ];
  const search = { repo, head, start, place: wanted, url: urls[0] ?? '', tips, baseTip, pushes, reach };
  const branch = await (begun ? findBegunBranch(search, begun) : findRequestBranch(search));
  const pushed = [
    ...pushes.map(({ commit }) => commit),
    ...(branch.existing ? [branch.existing.tip, ...(begun && start ? [start] : [])] : []),
  ];
  const { run, inheritedCommits: inherited = [] } = agent.spec;
  const isOurBranch = ourBranches(agent.root, worktree);
  const onRequest = branch.existing?.builtOn;
  const bounds = { worktree, baseTip, pushed, isManaged: !!run, onRequest, isOurBranch, inherited };
  // Loaded again, since the agent may have worked on while the remotes were asked.
  const work = agentWork(new LoadedAgent(agent), repo, worktree, (own, first) =>
    historyOnBase(repo, bounds, own, first),
  );
  const commit = planRequestCommit({ repo, work, baseTip, branch, replaces: options.force ?? false });

  const message = options.message ?? draftMessage(agent, last?.at ?? 0);
  const heading = options.message ?? draftMessage(agent, branch.merged.at(-1)?.at ?? 0);
  const text = { ...requestText(heading, project, baseTip), draft: options.draft ?? false };
  const place = { ...wanted, branch: branch.name };
  const fetched = { ref: `refs/remotes/${baseRemote}/${base}`, commit: baseTip };
  const plan = {
    worktree,
    repo,
    work,
    bounds,
    fetched,
    destination,
    place,
    branch,
    commit,
    message,
    text,
    warnings: [],
    files: [],
  };
  requireNews(agent, plan);
  if (commit.isNeeded) requireIdentity({ ...worktree, path: project });
  const sent = [fingerprintOf(commit.changes), commit.own, urls, place, branch.existing?.tip, message, text];
  return {
    ...plan,
    files: filesOf(plan),
    warnings: warningsOf(plan),
    blocked: requestProblem(agent, plan, options.force),
    fingerprint: digest(sent),
  };
}
