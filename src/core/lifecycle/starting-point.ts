import { recentBranches } from '../../data/git/branches';
import { isAncestor } from '../../data/git/commits';
import { findHub, remoteOfFork, urlOfFork } from '../../data/git/destination';
import { type Issue, type ViewedRequest, viewIssue, viewRequest } from '../../data/git/github-items';
import type { Reach } from '../../data/git/reach';
import { resolveName } from '../../data/git/refs';
import { fetchCommit, refreshRemoteBranch } from '../../data/git/remotes';
import { headOf } from '../../data/git/repo';
import type { BegunRequest, Start, Target } from '../../domain/agent';
import { nearestName } from '../../domain/names';
import { Refusal } from '../../domain/refusal';
import { listAll } from '../../domain/text';

/** Where a new agent begins: on the checkout's HEAD, a branch, a commit or a pull request, and maybe from an issue's text. */

export interface StartingPoint {
  /** Without one, it is the checkout's HEAD. */
  commit?: string;
  start: Start;
  remarks: string[];
}

export interface FoundRequest {
  viewed: ViewedRequest;
  request: BegunRequest;
  /** Its code is in a fork that the user has no remote for. */
  isForeign: boolean;
}

export function atHead(project: Target): StartingPoint {
  const { branch } = headOf(project);
  return { start: { base: branch && `refs/heads/${branch}` }, remarks: [] };
}

/** As with `git switch`, a name that only one remote has means that remote's branch. */
function requireRef({ path }: Target, name: string): NonNullable<ReturnType<typeof resolveName>> {
  const found = resolveName(path, name);
  if (found) return found;
  const branches = recentBranches(path).map((branch) => branch.name);
  const remotes = branches.filter((branch) => branch.slice(branch.indexOf('/') + 1) === name);
  const only = remotes.length === 1 && resolveName(path, `refs/remotes/${remotes[0]}`);
  if (only) return only;
  const near = remotes.length > 1 ? listAll(remotes, 'or') : nearestName(name, branches);
  throw new Refusal(
    'unknown_ref',
    `${path} has no branch or commit ${JSON.stringify(name.slice(0, 200))}.`,
    near ? `Did you mean ${near}?` : 'If it is on a remote, run `git fetch` first.',
  );
}

export function atRef(project: Target, name: string): StartingPoint {
  const { commit, branch } = requireRef(project, name);
  if (branch) return { commit, start: { base: branch, isChosen: true }, remarks: [] };
  return {
    commit,
    start: { ...atHead(project).start, isAside: !isAncestor(project.path, commit, 'HEAD') },
    remarks: [],
  };
}

export async function findIssue(project: Target, number: number): Promise<Issue> {
  const issue = await viewIssue(
    { cwd: project.path, repo: findHub(project.path, headOf(project).branch).repo },
    number,
  );
  if (!/\/pull\/\d+$/.test(issue.url)) return issue;
  throw new Refusal('unknown_issue', `#${number} is a pull request, and no issue.`, `Use --pr ${number}.`);
}

export async function findRequest(project: Target, number: number): Promise<FoundRequest> {
  const { path } = project;
  const { repo, baseRemote } = findHub(path, headOf(project).branch);
  const viewed = await viewRequest({ cwd: path, repo }, number);
  const {
    state,
    url,
    headRefName: branch,
    baseRefName: base,
    isCrossRepository,
    headRepository,
    headRepositoryOwner,
  } = viewed;
  if (state !== 'OPEN') {
    const message = `Pull request #${number} is ${state.toLowerCase()}, so nothing could land on it.`;
    throw new Refusal('request_closed', message, `Open it again, or start from its base with --from ${base}.`);
  }
  const fork = isCrossRepository && `${headRepositoryOwner?.login}/${headRepository?.name}`;
  const own = fork ? remoteOfFork(path, fork) : baseRemote;
  const remote = own ?? urlOfFork(path, baseRemote, fork || '');
  return { viewed, request: { number, url, branch, remote, base, baseRemote, repo }, isForeign: !own };
}

export async function onRequest(
  { path }: Target,
  { viewed, request, isForeign }: FoundRequest,
  reach: Reach,
): Promise<StartingPoint> {
  const { number, branch, base: baseName, baseRemote } = request;
  // The repo itself serves the commits of a fork that the user cannot read.
  const head = viewed.isCrossRepository ? `refs/pull/${number}/head` : `refs/heads/${branch}`;
  const commit = await fetchCommit(path, baseRemote, head, reach);
  // The yes to a stranger's code was for the commit that the request had then.
  if (isForeign && commit !== viewed.headRefOid)
    throw new Refusal(
      'request_changed',
      `#${number} has just got other commits. Nothing was started.`,
      'Read it again.',
    );
  const base = `refs/remotes/${baseRemote}/${baseName}`;
  const remarks = await refreshRemoteBranch(path, base, reach);
  if (isForeign && !viewed.maintainerCanModify)
    remarks.push(`The author of #${number} lets no maintainer push to it, so a landing there may be rejected.`);
  return { commit, start: { base, isChosen: true, isAside: true, request }, remarks };
}
