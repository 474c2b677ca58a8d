import { hash } from 'node:crypto';
import { join } from 'node:path';
import { requireIdentity } from '../../data/git/commit';
import { commitsBetween } from '../../data/git/commits';
import { readBranches } from '../../data/git/git-state';
import { findPullRequests, type RequestPlace, requireGh } from '../../data/git/github';
import { markedFiles } from '../../data/git/merge/markers';
import { beforeOwnCommits } from '../../data/git/merge/merge-base';
import { type ScratchRepo, scratchRepoIn } from '../../data/git/merge/scratch';
import type { Reach } from '../../data/git/remote-git';
import { fetchTips, remoteBranches } from '../../data/git/remotes';
import { readHead, requireAtRest } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import type { AgentPaths } from '../../data/store/paths';
import { readPushes } from '../../data/store/pushes';
import type { Target } from '../../domain/agent';
import { isOurBranch } from '../../domain/names';
import type { PlanFile, Preview } from '../../domain/plan';
import { type Problem, Refusal } from '../../domain/refusal';
import { listSome, plural } from '../../domain/text';
import { specOf } from '../agent/recording';
import { fingerprintOf } from '../checkout/tree-plan';
import { type AgentWork, agentWork, branchBegunOn, isPresent } from '../operations/agent-work';
import { requireWorktrees } from '../operations/agent-worktrees';
import { draftMessage } from '../operations/commit-message';
import { actionOf, markersProblem, withheldWarnings } from '../operations/merge-preview';
import { type LandingContext, reachOf } from './context';
import { type Destination, findDestination } from './destination';
import { findRequestBranch, type RequestBranch } from './request-branch';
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
}

export interface RequestPlan extends Preview {
  worktree: Target;
  repo: ScratchRepo;
  work: AgentWork;
  /** The commits that count as not the agent's. */
  known: string[];
  destination: Destination;
  place: RequestPlace;
  branch: RequestBranch;
  commit: RequestCommit;
  message: string;
  text: { title: string; body: string; draft: boolean };
}

function onlyWorktree(agent: AgentPaths): Target {
  const [worktree, ...more] = requireWorktrees(agent);
  if (worktree && !more.length) return worktree;
  const message = `${agent.name} works in several repos, and a pull request is for one.`;
  throw new Refusal('many_repos', message, 'Land it with --commit.');
}

function noBase(base: string | undefined, { baseRemote }: Destination, tips: Map<string, string>): Refusal {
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
  base: string | undefined,
  reach: Reach,
): Promise<{ tips: Map<string, string>; baseTip: string }> {
  const {
    urls: [url = ''],
    baseUrl,
  } = destination;
  const tips = await remoteBranches(project, url, reach);
  const baseTips = baseUrl === url ? tips : await remoteBranches(project, baseUrl, reach);
  const baseTip = base && baseTips.get(base);
  if (!base || !baseTip) throw noBase(base, destination, baseTips);
  await fetchTips(project, baseUrl, new Map([[base, baseTip]]), reach);
  return { tips, baseTip };
}

/** What the user's other branches hold is theirs, also if the agent has switched to one or merged it. */
function usersCommits(agent: AgentPaths, repo: ScratchRepo, worktree: Target): string[] {
  if (specOf(agent).run || !isPresent(worktree)) return [];
  const branches = [...readBranches(worktree.project)].filter(([name]) => !isOurBranch(name));
  return beforeOwnCommits(repo, worktree.path, [...new Set(branches.map(([, { tip }]) => tip))]);
}

function conflictProblem(
  { name }: AgentPaths,
  { commit, branch, place, destination }: RequestPlan,
): Problem | undefined {
  if (!commit.conflicts.length) return undefined;
  const [paths, base] = [listSome(commit.conflicts, 20), `${destination.baseRemote}/${place.base}`];
  const takeIn = (remote: string, ref: string): string =>
    `\`mission-control send ${name} "Commit, run git pull --no-rebase ${remote} ${ref} and resolve the conflicts"\``;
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

function whyNotReplaced({ name, existing }: RequestBranch): Problem | undefined {
  if (!existing?.isShared) return undefined;
  return {
    code: 'not_ours',
    message: `${name} has commits that we did not push, so it is not replaced. Nothing was changed.`,
    hint: 'Leave out --force: the work then goes on top of them.',
  };
}

function filesOf({ worktree: { path: root }, work, commit }: RequestPlan): PlanFile[] {
  const keep = (path: string, note: string): PlanFile => ({ action: 'keep', path, root, note });
  return [
    ...commit.changes.map((change): PlanFile => ({ action: actionOf(change), path: change.path, root })),
    ...commit.conflicts.map((path): PlanFile => ({ action: 'conflict', path, root })),
    ...commit.leftOut.map((path) => keep(path, 'a nested repo')),
    ...work.skipped.map(({ path, why }) => keep(path, why)),
  ];
}

/** `scratch` is an empty folder, which must stay for as long as the plan is used. */
export async function planRequest(
  agent: AgentPaths,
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
  const begunOn = branchBegunOn(agent, worktree) ?? readHead(project).branch;
  const destination = findDestination(project, begunOn, options.remote ?? last?.remote);
  const { remote, urls, repo: hosted, headRepo, baseRemote } = destination;
  requireGh();
  context.progress(`Asking ${remote} for its branches`);
  const reach = reachOf(context);
  const base = options.base ?? last?.base ?? begunOn;
  const { tips, baseTip } = await askRemotes(project, destination, base, reach);

  const repo = scratchRepoIn(join(scratch, 'repo'), targetTree(agent, worktree), worktree);
  const known = [baseTip, ...usersCommits(agent, repo, worktree)];
  const work = agentWork(agent, repo, worktree, 'drop', known);
  const nothing = (cause: string): Refusal => new Refusal('nothing_to_merge', cause, 'Give it more to do.');
  if (!work.changes.length) throw nothing(`${agent.name} has no work for a pull request.`);
  const name = options.remoteBranch ?? worktree.branches.at(-1) ?? `agent/${agent.name}`;
  const wanted = { cwd: project, repo: hosted, headRepo, branch: name, base: base ?? '' };
  context.progress('Asking gh for its pull requests');
  const branch = await findRequestBranch({
    repo,
    work,
    place: wanted,
    remote,
    url: urls[0] ?? '',
    tips,
    baseTip,
    pushes,
    reach,
  });

  const inputs = { repo, work, baseTip, branch, replaces: options.force ?? false, wasMerged: false };
  let commit = planRequestCommit(inputs);
  const ended = commit.isDoubtful ? branch.ended.at(-1) : undefined;
  const merged = ended ? await findPullRequests({ ...wanted, branch: ended.branch }, 'merged') : [];
  if (merged.some(({ url, headRefOid }) => url === ended?.request || headRefOid === ended?.commit))
    commit = planRequestCommit({ ...inputs, wasMerged: true });
  if (!commit.changes.length && !commit.conflicts.length)
    throw nothing(`${baseRemote}/${base} already has the work of ${agent.name}.`);
  if (commit.isNeeded) requireIdentity({ ...worktree, path: project });

  const place = { ...wanted, branch: branch.name };
  const message = options.message ?? draftMessage(agent, last?.at ?? 0);
  const heading = options.message ?? draftMessage(agent, branch.ended.at(-1)?.at ?? 0);
  const text = { ...requestText(heading, project, baseTip), draft: options.draft ?? false };
  const behind = work.forkedAt.flatMap((fork) => commitsBetween(project, fork, [baseTip])).length;
  const warnings = [
    ...(behind
      ? [`It began on ${plural(behind, 'commit')} that ${baseRemote}/${base} lacks. Its work goes without that.`]
      : []),
    ...withheldWarnings(work),
  ];
  const plan = { worktree, repo, work, known, destination, place, branch, commit, message, text, warnings, files: [] };
  const marked = markedFiles(repo, work).filter(({ isOurs }) => isOurs || !options.force);
  const sent = [
    fingerprintOf(commit.changes),
    commit.own,
    urls,
    place.repo,
    base,
    branch.name,
    branch.existing?.tip,
    message,
    text,
  ];
  return {
    ...plan,
    files: filesOf(plan),
    blocked:
      markersProblem(agent, marked) ??
      (options.force ? whyNotReplaced(branch) : undefined) ??
      conflictProblem(agent, plan),
    fingerprint: hash('sha1', JSON.stringify(sent)),
  };
}
