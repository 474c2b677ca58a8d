import { userInfo } from 'node:os';
import { join } from 'node:path';
import { FileHistory } from '../../data/git/file-history';
import { headRef } from '../../data/git/refs';
import { remoteForNewBranch } from '../../data/git/remotes';
import { findCheckout, findRepo, refuseUnopened, unfinishedOperation } from '../../data/git/repo';
import { Settings } from '../../data/git/settings';
import { type ListedWorktree, listWorktrees } from '../../data/git/worktrees';
import { isRunWorktree } from '../../data/store/worktree-folder';
import type { Config } from '../../domain/config';
import { HANDOFF_PATH, MAX_HANDOFF_BYTES } from '../../domain/handoff';
import { type Problem, Refusal } from '../../domain/refusal';

export type Checkout = NonNullable<ReturnType<typeof findRepo>>;
type Choice = Config['handoff'];

/** Where a repo's one hand-off lives, seen from any of its checkouts. */
export interface Project extends Route {
  /** Where git is run: the home checkout, or else this one. */
  repo: string;
  history: FileHistory;
  /** The checkout that the command runs in. */
  here: Checkout;
  /** The checkout that has the hand-off's branch. The file in any other is a copy. */
  home: Checkout | undefined;
  /** The hand-off's branch as a full ref, or `HEAD` when it is detached. */
  ref: string;
  /** The paths of the other checkouts. */
  others: string[];
}

const BRANCHES = 'refs/heads/';

export function findProject(cwd: string, choice: Choice): Project | undefined {
  const here = findCheckout(cwd);
  if (!here) return undefined;
  const worktrees = listWorktrees(here);
  const [main] = worktrees;
  const mainRef = main?.bare ? headRef(here.commonDir) : main?.ref;
  const ref = choice.branch ? BRANCHES + choice.branch : mainRef || 'HEAD';
  const open = (path: string): Checkout | undefined => (path === here.path ? here : (findRepo(path) ?? undefined));
  // A branch that is being rebased is listed as detached, and must not be taken for one that nobody has open.
  const busy = (one: ListedWorktree): boolean => {
    const checkout = one.ref || one.bare ? undefined : open(one.path);
    return checkout !== undefined && unfinishedOperation(checkout) === 'rebase';
  };
  const holder = ref === 'HEAD' ? main : (worktrees.find((one) => one.ref === ref) ?? worktrees.find(busy));
  const home = holder && open(holder.path);
  const repo = (home ?? here).path;
  const history = new FileHistory(repo, HANDOFF_PATH, MAX_HANDOFF_BYTES);
  const others = worktrees
    .filter((one) => !one.bare && one !== holder && one.path !== here.path && !isRunWorktree(one.path))
    .map(({ path }) => path);
  return { repo, history, here, home, ref, others, ...findUpstream(repo, ref, choice) };
}

export function requireProject(cwd: string, choice: () => Choice): Project {
  const project = findCheckout(cwd) && findProject(cwd, choice());
  if (project) return project;
  refuseUnopened(cwd);
  throw new Refusal('no_repo', `${cwd} is not in a git repo.`, "Run this in the project's repo, or run `git init`.");
}

export function fileIn({ path }: Checkout): string {
  return join(path, HANDOFF_PATH);
}

export function branchOf({ ref }: Project): string {
  return ref.replace(BRANCHES, '');
}

export function isCopy({ here, home }: Project): boolean {
  return here.path !== home?.path;
}

/** Why nothing can be committed now. */
export function whyCannotCommit({ repo, here, home, ref }: Project): Problem | undefined {
  if (isRunWorktree(here.path)) {
    return {
      code: 'in_story_run',
      message: 'This worktree belongs to a run of stories, which changes no branch but its own. Nothing was changed.',
      hint: 'Leave the hand-off as it is: the run gives its own account.',
    };
  }
  for (const checkout of [home ?? here, here]) {
    const operation = unfinishedOperation(checkout);
    if (!operation) continue;
    return {
      code: 'repo_busy',
      message: `A ${operation} is in progress in ${checkout.path}, so the hand-off cannot be saved. Nothing was changed.`,
      hint: `Finish it, or run \`git ${operation} --abort\` there, then save again.`,
    };
  }
  if (ref !== 'HEAD') return undefined;
  return {
    code: 'detached_head',
    message: `${repo} has a detached HEAD, so there is no branch to save the hand-off on. Nothing was changed.`,
    hint: 'Run `git switch BRANCH` there, or set handoff.branch in config.json, then save again.',
  };
}

export function noHandoff({ here }: Project): Refusal {
  return new Refusal('no_handoff', `${here.path} has no ${HANDOFF_PATH}.`, 'Run `mission-control handoff init`.');
}

/** The name that signs a person's decisions. */
export function personOf({ repo }: Project): string {
  return new Settings(repo).get('user.name') || process.env.GIT_AUTHOR_NAME || userInfo().username;
}

/** Where the hand-off is pushed: to the branch that the config names, or else where the user's own `git push` would go. */

export interface Upstream {
  remote: string;
  branch: string;
  /** As in `origin/main`. */
  name: string;
}

interface Route {
  upstream: Upstream | undefined;
  hasRemote: boolean;
  /** Why there is none, to follow the branch's name in a sentence. */
  whyNone: string;
}

/** The remote's branch that `git push` updates, or why it updates none. */
function pushedBranch(settings: Settings, local: string, remote: string): { branch: string } | { whyNone: string } {
  const mode = settings.get('push.default') ?? 'simple';
  const isTracked = remote === settings.get(`branch.${local}.remote`);
  const tracked = settings.get(`branch.${local}.merge`)?.replace(/^refs\/heads\//, '') ?? local;
  const rules = settings.entries.filter(({ key }) => key === `remote.${remote}.push`).map(({ value }) => value);
  const keepsName = (rule: string): boolean =>
    ['HEAD', ':', 'refs/heads/*', local, `refs/heads/${local}`].some((name) =>
      [name, `${name}:${name}`].includes(rule.replace(/^\+/, '')),
    );
  if (rules.length)
    return rules.some(keepsName) ? { branch: local } : { whyNone: `is pushed by your own rule, remote.${remote}.push` };
  if (mode === 'nothing') return { whyNone: 'is not pushed by `git push`, since push.default is nothing' };
  if (!isTracked || tracked === local || mode === 'current' || mode === 'matching') return { branch: local };
  return mode === 'simple'
    ? { whyNone: `tracks ${remote}/${tracked}, which has another name, so \`git push\` refuses it` }
    : { branch: tracked };
}

function findUpstream(checkout: string, ref: string, choice: Choice): Route {
  const settings = new Settings(checkout);
  const remotes = settings.remotes();
  if (choice.remote && !remotes.includes(choice.remote)) {
    throw new Refusal(
      'unknown_remote',
      `handoff.remote in config.json is ${choice.remote}, and this repo has no such remote.`,
      'Add it with `git remote add`, or correct the setting.',
    );
  }
  const local = ref.replace(/^refs\/heads\//, '');
  const isLinked = choice.branch || remotes.includes(settings.get(`branch.${local}.remote`) ?? '');
  const remote = choice.remote ?? (isLinked ? remoteForNewBranch(settings, local) : undefined);
  const none = { upstream: undefined, hasRemote: remotes.length > 0, whyNone: 'has no upstream' };
  if (!remote || !remotes.includes(remote) || ref === 'HEAD') return none;
  const found = choice.branch ? { branch: local } : pushedBranch(settings, local, remote);
  if ('whyNone' in found) return { ...none, ...found };
  return { ...none, upstream: { remote, branch: found.branch, name: `${remote}/${found.branch}` } };
}
