import { commitsBetween, forkPoint, isAncestor, treeOf } from '../../data/git/commits';
import { findPullRequests, isFromHeadRepo, type PullRequest, type RequestPlace } from '../../data/git/github';
import { viewRequest } from '../../data/git/github-items';
import type { ScratchRepo } from '../../data/git/merge/scratch';
import type { Reach } from '../../data/git/reach';
import { fetchTips } from '../../data/git/remotes';
import { treeChanges } from '../../data/git/trees/compare';
import type { NotedPush } from '../../data/store/pushes';
import type { BegunRequest } from '../../domain/agent';
import { freeBranchAmong } from '../../domain/names';
import { Refusal } from '../../domain/refusal';

/** Finds the remote branch for an agent's pull request: the one that we pushed for it before, or else a free name. */

interface BranchSearch {
  repo: ScratchRepo;
  /** The worktree's HEAD, and the commit that the agent began on. */
  head: string | undefined;
  start: string | undefined;
  /** Its `branch` is the name that is wanted. */
  place: RequestPlace;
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
    /** For an agent that began on the request: the commit of it that the agent began on, or has pulled since. */
    builtOn?: string;
  };
  /** The last push of each other request. The base holds the work of those that were merged, and may hold the rest. */
  merged: NotedPush[];
  ended: NotedPush[];
  /** A request of ours that is still open, and that we can no longer add to. */
  abandoned?: string;
}

/** Stands for a push that we did not make. */
function pushOf({ repo, place, url, baseTip }: BranchSearch, tip: string, withoutFork = baseTip): NotedPush {
  const { project } = repo.target;
  const onto = forkPoint(project, tip, [baseTip]) ?? withoutFork;
  const changes = treeChanges(repo, treeOf(project, onto), treeOf(project, tip));
  return { at: 0, url, branch: place.branch, base: place.base, commit: tip, added: [], onto, changes, work: changes };
}

/** The agent itself, its run or an earlier release may have pushed its commits, and left no note. */
function unnotedPush(search: BranchSearch, tip: string): NotedPush | undefined {
  const { repo, head, start, baseTip } = search;
  const holdsTip = (commit: string | undefined): boolean => !!commit && isAncestor(repo.target.project, tip, commit);
  return !holdsTip(head) || holdsTip(baseTip) || holdsTip(start) ? undefined : pushOf(search, tip);
}

/** The branch of the request that the agent began on. It is other people's, so it is only ever added to. */
export async function findBegunBranch(
  search: BranchSearch,
  { number, url: request }: BegunRequest,
): Promise<RequestBranch> {
  const { repo, place, url, tips, baseTip, pushes, head, start, reach } = search;
  const { project } = repo.target;
  const [name, { state }] = [place.branch, await viewRequest(place, number)];
  const tip = tips.get(name);
  if (state !== 'OPEN' || !tip || !start) {
    const cause =
      state === 'OPEN'
        ? `The branch ${name} of pull request #${number} is gone`
        : `Pull request #${number} is ${state.toLowerCase()}`;
    throw new Refusal(
      'request_closed',
      `${cause}, so nothing was pushed.`,
      'Leave out --pr to merge the work into your checkout.',
    );
  }
  await fetchTips(project, url, new Map([[name, tip]]), reach);
  const shared = head && forkPoint(project, head, [tip]);
  const builtOn = shared && ![start, baseTip].some((known) => isAncestor(project, shared, known)) ? shared : start;
  const ours = pushes.findLast(({ commit }) => isAncestor(project, commit, tip));
  // A shallow clone may lack the commit at which the request forks.
  const last = ours && !isAncestor(project, ours.commit, builtOn) ? ours : pushOf(search, builtOn, builtOn);
  return { name, existing: { tip, last, request, isShared: true, builtOn }, merged: [], ended: [] };
}

export async function findRequestBranch(search: BranchSearch): Promise<RequestBranch> {
  const { repo, place, url, tips, baseTip, pushes, reach } = search;
  const { project } = repo.target;
  const name = pushes.at(-1)?.branch ?? place.branch;
  const tip = tips.get(name);
  // A branch of ours that we have no note of is one that we have the commits of.
  if (tip && pushes.length) await fetchTips(project, url, new Map([[name, tip]]), reach);
  const noted = tip && pushes.findLast(({ branch, commit }) => branch === name && isAncestor(project, commit, tip));
  const last = noted || (tip && name === place.branch ? unnotedPush(search, tip) : undefined);
  const known = pushes.findLast(({ branch, request }) => branch === name && request)?.request;
  // The address changes with the repo's name.
  const isOurs = (request: PullRequest, address: string | undefined, commit: string | undefined): boolean =>
    request.url === address || (request.headRefOid === commit && (!!address || isFromHeadRepo(request, place)));
  const wasMerged = async ({ branch, request: address, commit }: NotedPush): Promise<boolean> =>
    (await findPullRequests({ ...place, branch }, 'merged')).some((request) => isOurs(request, address, commit));

  // Asked in any case, so that a gh that cannot work stops us before anything is pushed.
  const open = (await findPullRequests({ ...place, branch: name }, 'open')).find((request) =>
    isOurs(request, known, tip),
  );
  const goesOn = open
    ? (open.baseRefName || place.base) === place.base
    : last && !last.request && !(await wasMerged(last));
  const existing = tip && last && goesOn ? { tip, last, request: open?.url } : undefined;
  const others = pushes.filter(({ request }) => request && !(existing && request === known));
  const lastOfEach = [...new Map(others.map((push) => [push.request, push])).values()];
  const [merged, ended]: [NotedPush[], NotedPush[]] = [[], []];
  for (const push of last && !existing && !last.request ? [...lastOfEach, last] : lastOfEach)
    ((await wasMerged(push)) ? merged : ended).push(push);
  if (!existing) {
    const free = freeBranchAmong([...tips.keys(), place.base], place.branch);
    return { name: free, merged, ended, abandoned: open?.url };
  }
  const ours = new Set(pushes.flatMap(({ added }) => added));
  const isShared = commitsBetween(project, existing.tip, [baseTip]).some(({ id }) => !ours.has(id));
  return { name, existing: { ...existing, isShared }, merged, ended };
}
