import { commitsBetween, forkPoint, isAncestor, treeOf } from '../../data/git/commits';
import { findPullRequests, type PullRequest, type RequestPlace } from '../../data/git/github';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import type { Reach } from '../../data/git/remote-git';
import { fetchTips } from '../../data/git/remotes';
import { treeChanges } from '../../data/git/trees/compare';
import type { NotedPush } from '../../data/store/pushes';
import { freeBranchAmong } from '../../domain/names';
import type { AgentWork } from '../operations/agent-work';

/** Finds the remote branch for an agent's pull request: the one that we pushed for it before, or else a free name. */

export interface BranchSearch {
  repo: ScratchRepo;
  work: AgentWork;
  /** Its `branch` is the name that is wanted. */
  place: RequestPlace;
  remote: string;
  url: string;
  /** The branches that the remote has now. */
  tips: Map<string, string>;
  baseTip: string;
  pushes: NotedPush[];
  reach: Reach;
}

export interface RequestBranch {
  name: string;
  /** Set if it is ours already. */
  existing?: {
    tip: string;
    last: NotedPush;
    /** The address of its open request. */
    request?: string;
    /** Someone else has added commits to it. */
    isShared: boolean;
  };
  /** The pushes of requests that have ended. The base may hold their work by now. */
  ended: NotedPush[];
}

/** The agent itself, a run of stories or an earlier release may have pushed its commits, and left no note. */
function unnotedPush({ repo, work, place, remote, baseTip }: BranchSearch, tip: string): NotedPush | undefined {
  const { project } = repo.target;
  const isOwn = (commit: string): boolean => isAncestor(project, tip, commit);
  if (!work.head || !isOwn(work.head) || [baseTip, ...work.forkedAt].some(isOwn)) return undefined;
  const onto = forkPoint(project, tip, [baseTip]) ?? baseTip;
  const changes = treeChanges(repo, treeOf(project, onto), treeOf(project, tip));
  return {
    at: 0,
    remote,
    branch: place.branch,
    base: place.base,
    commit: tip,
    added: [],
    onto,
    changes,
    work: changes,
  };
}

export async function findRequestBranch(search: BranchSearch): Promise<RequestBranch> {
  const { repo, place, remote, url, tips, baseTip, reach } = search;
  const { project } = repo.target;
  const pushes = search.pushes.filter((push) => push.remote === remote && push.base === place.base);
  const name = pushes.at(-1)?.branch ?? place.branch;
  const tip = tips.get(name);
  if (tip) await fetchTips(project, url, new Map([[name, tip]]), reach);
  const noted = tip
    ? pushes.findLast(({ branch, commit }) => branch === name && isAncestor(project, commit, tip))
    : undefined;
  const last = noted ?? (tip && name === place.branch ? unnotedPush(search, tip) : undefined);
  const known = pushes.findLast(({ branch, request }) => branch === name && request)?.request;
  const isOurs = (request: PullRequest): boolean => request.url === known || request.headRefOid === tip;
  // Asked in any case, so that a gh that cannot work stops us before anything is pushed.
  const open = (await findPullRequests({ ...place, branch: name }, 'open')).find(isOurs);
  const hasEnded = async (): Promise<boolean> =>
    !!last?.request ||
    (await findPullRequests({ ...place, branch: name }, 'merged')).some(({ headRefOid }) => headRefOid === tip);
  if (tip && last && (open || !(await hasEnded()))) {
    const ours = new Set(pushes.flatMap(({ added }) => added));
    const isShared = commitsBetween(project, tip, [baseTip]).some(({ id }) => !ours.has(id));
    const ended = pushes.filter(({ request }) => request && request !== open?.url);
    return { name, existing: { tip, last, request: open?.url, isShared }, ended };
  }
  const ended = [...pushes.filter(({ request }) => request), ...(last && !last.request ? [last] : [])];
  return { name: freeBranchAmong([...tips.keys(), place.base], place.branch), ended };
}
