import { runHookInCheckout } from '../../core/landing/checkout-hooks';
import { commitsBetween, unsharedCommits } from '../../data/git/commits';
import { prePushInput } from '../../data/git/hooks';
import { pushCommits } from '../../data/git/push';
import type { RemoteResult } from '../../data/git/reach';
import { headRef, setRef } from '../../data/git/refs';
import { fetchRefs, urlsOf } from '../../data/git/remotes';
import { orLog } from '../../data/os/debug-log';
import { lastLines, oneLine } from '../../domain/text';
import { type Handoff, NOTHING, parseHandoff, parseValid } from './document';
import type { SaveRequest } from './gather';
import { homeMemory, readMemory } from './memory';
import { branchOf, type Project, type Upstream } from './project';
import { blobText, forkOf, type Local, remoteTip, SUBJECTS } from './versions';

/** The cause of a failure in one line, without git's advice. */
export function causeOf({ output }: RemoteResult): string {
  const advice = /^(hint:|To |Done|Please make sure|and the repository exists|error: failed to push)/;
  const lines = lastLines(output, 50).filter((line) => !advice.test(line));
  return oneLine(lines.map((line) => line.replace(/^(fatal|error): |^!\s+\S+/, '')).join('; '), 300).replace(/\.$/, '');
}

/** Another git was updating the same ref. */
export function lostRace({ output }: RemoteResult): boolean {
  return /cannot lock ref|failed to (update ref|lock)|incorrect old value|fetch first|non-fast-forward/.test(output);
}

/** Fetches the one branch. `absent` says that the remote answered and does not have it. */
export async function fetchBranch(
  project: Project,
  { remote, branch, name }: Upstream,
  deadline: number,
): Promise<RemoteResult & { absent: boolean }> {
  const wanted = { ref: `refs/heads/${branch}`, into: `refs/remotes/${name}` };
  const result = await fetchRefs(project.repo, remote, [wanted], { timeoutMs: deadline - Date.now() });
  const absent = !result.ok && result.output.includes("couldn't find remote ref");
  return { ...result, ok: result.ok || absent, absent };
}

/** The commit changes no code, so the hook runs where the user's own push would run it. Gives its refusal. */
async function askHook(
  project: Project,
  to: Upstream,
  commit: string,
  timeoutSeconds: number,
): Promise<string | undefined> {
  const repo = { project: project.repo, commonDir: project.here.commonDir };
  const input = prePushInput(branchOf(project), to.branch, commit, remoteTip(project));
  for (const url of urlsOf(repo.project, to.remote, 'push')) {
    const end = await runHookInCheckout(repo, ['pre-push', input, to.remote, url], { timeoutSeconds });
    if (end?.timedOut) return 'your pre-push hook takes longer than an agent can wait';
    if (end && end.exitCode !== 0) return ['your pre-push hook refused it', ...lastLines(end.output, 4)].join('\n');
  }
  return undefined;
}

export async function pushCommit(
  project: Project,
  to: Upstream,
  commit: string,
  { deadline, awaitsHook }: Pick<SaveRequest, 'deadline' | 'awaitsHook'>,
): Promise<RemoteResult> {
  const left = deadline - Date.now();
  const refusal = await askHook(project, to, commit, awaitsHook ? 0 : Math.max(left, 1) / 1000);
  if (refusal) return { ok: false, status: 1, timedOut: false, stdout: '', output: refusal };
  const push = { repo: project.repo, remote: to.remote, updates: [{ commit, ref: `refs/heads/${to.branch}` }] };
  const result = await pushCommits(push, { timeoutMs: awaitsHook ? left : deadline - Date.now() });
  // A clone of a single branch does not track this one by itself.
  if (result.ok) orLog('noting a push', () => setRef(project.repo, `refs/remotes/${to.name}`, commit));
  return result;
}

/** The remote's hand-off, and the version that it and ours were both made from. */
export interface Comparison {
  tip: string | undefined;
  fork: string | undefined;
  forkBlob: string | undefined;
  blob: string | undefined;
  text: string | undefined;
  base: Handoff;
  theirs: Handoff;
}

export function compareWith(project: Project, local: Local, tip: string | undefined): Comparison {
  const { history, upstream } = project;
  const fork = forkOf(project, local.tip, tip);
  const blob = history.blobAt(tip);
  const forkBlob = fork === tip ? blob : history.blobAt(fork);
  const text = blob && blobText(project, blob);
  const theirs = text === undefined ? NOTHING : parseValid(text, `The hand-off on ${upstream?.name}`);
  if (fork && forkBlob === blob) return { tip, fork, forkBlob, blob, text, base: theirs, theirs };
  // Branches that share no commit have only what was last pushed in common.
  const baseText = fork ? forkBlob && blobText(project, forkBlob) : tip && readMemory(homeMemory(project)).base;
  return { tip, fork, forkBlob, blob, text, base: parseHandoff(baseText ?? ''), theirs };
}

/**
 * The commits of a save. The remote must get none of the user's commits and the checkout none of the remote's other
 * files, yet both must come to hold one same commit of the hand-off, or the user's next pull or push would conflict.
 */
interface PushPlan {
  /** What to push. It is the remote's own tip where the remote needs nothing. */
  remote: string;
  /** The commit that both sides hold. Branches with no history in common have none. */
  shared: string | undefined;
}

const REPLACEABLE = [SUBJECTS.update, SUBJECTS.join];

/**
 * Looks past the saves at the tip of a branch that no other ref holds, to the newest commit that must stay. The next
 * save takes their place.
 */
function peelSaves(project: Project, tip: string | undefined): { kept: string | undefined; count: number } {
  const peeled = { kept: tip, count: 0 };
  for (const { id, parent, subject } of tip ? unsharedCommits(project.repo, branchOf(project), tip) : []) {
    if (!REPLACEABLE.includes(subject) || !project.history.isOnlyDifference(parent, id)) break;
    peeled.kept = parent;
    peeled.count++;
  }
  return peeled;
}

/** Whether the branch can take in the remote's tip with no other file of a checkout changing. */
export function canCatchUp(project: Project, kept: string | undefined, { tip, fork }: Comparison): boolean {
  if (!tip) return !kept;
  if (!project.home && kept === fork) return true;
  return (fork !== undefined || !kept) && project.history.isOnlyDifference(fork, tip);
}

/** undefined where the remote lacks the branch, which could only be made there by publishing the user's commits. */
export function planPush(
  project: Project,
  local: Local,
  remote: Comparison,
  blob: string,
  subject: string,
): PushPlan | undefined {
  const { repo, history } = project;
  const { tip, fork } = remote;
  const { kept, count } = peelSaves(project, local.tip);
  const on = (parent: string | undefined, its: string | undefined): string =>
    parent && its === blob ? parent : history.commitOn([parent], blob, subject);
  if (canCatchUp(project, kept, remote)) {
    const onlySaves =
      count > 0 && fork === tip && commitsBetween(repo, local.tip ?? '', tip ? [tip] : []).length === count;
    const shared = onlySaves ? on(local.tip, local.committedBlob) : on(tip, remote.blob);
    return { remote: shared, shared };
  }
  if (!tip) return undefined;
  if (!fork) return { remote: on(tip, remote.blob), shared: undefined };
  // The remote has other work too. Commit where the two parted, and merge that into the remote's side.
  const shared = on(fork, remote.forkBlob);
  const joined = shared === fork ? tip : history.commitOn([tip, shared], undefined, SUBJECTS.join);
  return { remote: on(joined, remote.blob), shared };
}

/** Where the branch goes once the remote has the save: to the shared commit, or to a merge of it with unpushed work. */
export function landingOf(project: Project, tip: string | undefined, shared: string | undefined, blob: string): string {
  const { history } = project;
  const holds = (commit: string | undefined): boolean => !shared || forkOf(project, commit, shared) === shared;
  if (tip && holds(tip)) return history.blobAt(tip) === blob ? tip : history.commitOn([tip], blob, SUBJECTS.update);
  const { kept } = peelSaves(project, tip);
  if (shared && forkOf(project, kept, shared) === kept) return shared;
  return history.commitOn([kept, shared], blob, SUBJECTS.join);
}

/** Whether the home checkout is still on the branch, as the user may switch while the remote is answering. */
export function isOnBranch({ repo, home, ref }: Project): boolean {
  return !home || headRef(repo) === ref;
}
