import { runHookInCheckout } from '../../core/landing/checkout-hooks';
import { prePushInput } from '../../data/git/hooks';
import { pushCommits } from '../../data/git/push';
import type { RemoteResult } from '../../data/git/reach';
import { setRef } from '../../data/git/refs';
import { fetchRefs, urlsOf } from '../../data/git/remotes';
import { logError } from '../../data/os/debug-log';
import { lastLines, oneLine } from '../../domain/text';
import { type Handoff, NOTHING, parseHandoff, parseValid } from './document';
import type { SaveRequest } from './gather';
import { homeMemory, readMemory } from './memory';
import { branchOf, type Project } from './project';
import type { Upstream } from './upstream';
import { blobText, forkOf, type Local, remoteTip } from './versions';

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
  try {
    // A clone of a single branch does not track this one by itself.
    if (result.ok) setRef(project.repo, `refs/remotes/${to.name}`, commit);
  } catch (error) {
    logError('noting a push', error);
  }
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
