import { commitChanges, exportBlobs, requireIdentity } from '../../data/git/commit';
import { anyExit, userGit } from '../../data/git/git';
import { createPullRequest, findPullRequest, type PullRequestPlace, requireGh } from '../../data/git/github';
import { requireIndexUnlocked } from '../../data/git/index-entries';
import { markedFiles } from '../../data/git/merge/markers';
import { treeOfCommit } from '../../data/git/merge/merge-base';
import { mergeTrees } from '../../data/git/merge/merge-trees';
import { withScratchRepo } from '../../data/git/merge/scratch';
import { remoteGit } from '../../data/git/remote-git';
import { readHead, requireAtRest, requireCommit } from '../../data/git/repo';
import { treeChanges } from '../../data/git/trees/compare';
import { targetTree } from '../../data/git/trees/tree';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type Change, checkpointId, isGitlink } from '../../domain/checkpoint';
import { type Plan, type PlanFile, type Preview, requireApproved } from '../../domain/plan';
import { problemOf, Refusal } from '../../domain/refusal';
import { lastLines, listSome, plural } from '../../domain/text';
import { takeCheckpoint } from '../agent/checkpoint';
import { logOperation } from '../agent/operations';
import { withRecording } from '../agent/recording';
import { changeIndex } from '../checkout/git-position';
import { fingerprintOf } from '../checkout/tree-plan';
import { agentWork } from './agent-work';
import { requireWorktrees } from './agent-worktrees';
import { draftMessage } from './commit-message';
import type { OperationContext } from './context';
import { exclusively } from './exclusive';
import { requireFinished } from './journal';
import { submodulePaths } from './left-behind';
import { actionOf, entangledProblem, markersProblem } from './merge-preview';

/** Commits an agent's work on its own branch, pushes that, and opens a pull request. The checkout is not touched. */

export interface PullRequestOptions {
  message?: string;
  /** Replaces what the remote branch has, as after a rollback. */
  force?: boolean;
  /** By default it has the name of the worktree's branch. */
  remoteBranch?: string;
}

export interface PullRequestPreview extends Preview, PullRequestPlace {
  worktree: Target;
  remote: string;
  head: string;
  /** The work that the branch does not have yet. */
  uncommitted: Change[];
  message: string;
}

export interface PullRequestResult extends PullRequestPreview {
  url: string;
  isNew: boolean;
  commit: string;
}

const PUSH_TIMEOUT_MS = 600_000;

function ask(path: string, args: string[]): string {
  return userGit(path)(args, { allow: anyExit }).text;
}

/** Where git would push the project's branch. */
function remoteOf({ path, project }: Target, base: string): Pick<PullRequestPreview, 'remote' | 'owner'> {
  const remotes = ask(path, ['remote']).split('\n').filter(Boolean);
  const keys = [`branch.${base}.pushRemote`, 'remote.pushDefault', `branch.${base}.remote`];
  const choices = [
    ...keys.map((key) => ask(path, ['config', key])),
    'origin',
    ...(remotes.length === 1 ? remotes : []),
  ];
  const remote = choices.find((name) => remotes.includes(name));
  if (!remote) {
    const hint = remotes.length
      ? 'Choose one with `git config remote.pushDefault NAME`.'
      : 'Add one with `git remote add origin URL`.';
    throw new Refusal('no_remote', `${project} has no remote to push to. Nothing was changed.`, hint);
  }
  const url = ask(path, ['config', `remote.${remote}.url`]);
  const [, owner] = /^(?:\w+:\/\/[^/]+\/|[^/]+:)([\w.-]+)\/[^/]+\/?$/.exec(url) ?? [];
  return { remote, owner: remotes.length > 1 ? owner : undefined };
}

function unpushedWarnings(path: string, remote: string, forkedAt: readonly string[]): string[] {
  const count = Number(ask(path, ['rev-list', '--count', ...forkedAt, '--not', `--remotes=${remote}`, '--']));
  return count ? [`Its branch also holds ${plural(count, 'commit')} of yours that ${remote} does not have.`] : [];
}

function placeOf(agent: AgentPaths, remoteBranch: string | undefined): { worktree: Target; branch: string } {
  const [worktree, ...more] = requireWorktrees(agent);
  if (!worktree || more.length) {
    throw new Refusal(
      'many_repos',
      `${agent.name} works in several repos, and a pull request is for one.`,
      'Land it with --commit.',
    );
  }
  requireAtRest(worktree);
  const branch = remoteBranch ?? readHead(worktree.path).branch;
  if (branch) return { worktree, branch };
  throw new Refusal(
    'no_branch',
    `The worktree of ${agent.name} is on no branch.`,
    `Run \`git switch -c NAME\` in ${worktree.path}.`,
  );
}

/** It writes nothing, unless `isReal`: then the repo gets the files that the commit needs. */
export function previewPullRequest(
  agent: AgentPaths,
  { message, force, remoteBranch }: PullRequestOptions,
  isReal = false,
): PullRequestPreview {
  const { worktree, branch } = placeOf(agent, remoteBranch);
  const { path, project } = worktree;
  const head = requireCommit(worktree);
  return withScratchRepo(targetTree(agent, worktree), worktree, (repo) => {
    const work = agentWork(agent, repo, worktree, 'drop');
    const base = work.began.projectBranch ?? readHead(project).branch;
    if (!base || base === branch) {
      throw new Refusal('no_branch', `There is no other branch for ${branch} to go into.`, `Switch ${project} to one.`);
    }
    const remote = remoteOf(worktree, base);
    requireGh();
    if (!work.changes.length)
      throw new Refusal('nothing_to_merge', `${agent.name} has no work for a pull request.`, 'Give it some.');
    // What the user carried over or `setup` made stays out of the commit.
    const alone = mergeTrees(repo, { base: work.base, ours: work.history, theirs: work.tree }, 'theirs');
    const submodules = submodulePaths(repo, work.tree);
    const isNestedRepo = (change: Change): boolean => isGitlink(change.to) && !submodules.has(change.path);
    const uncommitted = treeChanges(repo, treeOfCommit(repo, head) ?? head, alone.tree).filter(
      (change) => !isNestedRepo(change),
    );
    if (uncommitted.length) requireIdentity(worktree);
    if (isReal) exportBlobs(repo, uncommitted);
    const files = [
      ...work.changes.map((change): PlanFile => {
        if (isNestedRepo(change)) return { action: 'keep', path: change.path, root: path, note: 'a nested repo' };
        return { action: actionOf(change), path: change.path, root: path };
      }),
      ...work.skipped.map((skip): PlanFile => ({ action: 'keep', path: skip.path, root: path, note: skip.why })),
    ];
    const marked = markedFiles(repo, work).filter(({ isOurs }) => isOurs || !force);
    const pushedAt = Number(
      ask(path, ['log', '-1', '--no-show-signature', '--format=%ct', `refs/remotes/${remote.remote}/${branch}`, '--']),
    );
    return {
      ...{ worktree, cwd: path, branch, base, head, uncommitted, files, ...remote },
      message: message ?? draftMessage(agent, pushedAt * 1000),
      warnings: unpushedWarnings(path, remote.remote, work.forkedAt),
      blocked: markersProblem(agent, marked) ?? entangledProblem(agent, project, force ? [] : alone.conflicts),
      fingerprint: fingerprintOf(work.changes),
    };
  });
}

/** Checkpoints before and after keep whatever a hook changes. Returns the branch's tip, and adds to the warnings. */
function commitOnBranch(
  agent: AgentPaths,
  { worktree, head, uncommitted, message, warnings }: PullRequestPreview,
): string {
  if (!uncommitted.length) return head;
  requireIndexUnlocked(worktree);
  return withRecording(agent, (recording) => {
    const before = takeCheckpoint(recording, { kind: 'safety', subject: 'safety] before merge --pr' });
    const end = commitChanges(worktree, { head, changes: uncommitted, message });
    if (!(end instanceof Refusal))
      changeIndex(agent, worktree, [
        ...new Map([...uncommitted, ...end.hookChanges].map((change) => [change.path, change])).values(),
      ]);
    const after = takeCheckpoint(recording, { kind: 'manual', subject: 'manual] after merge --pr' });
    const tree = targetTree(agent, worktree);
    const edited = before.trees
      .slice(1)
      .flatMap(({ tree: id }, at) => treeChanges(tree, id, after.trees[at + 1]?.tree ?? id).map(({ path }) => path));
    const wayBack = `\`mission-control rollback ${agent.name} ${checkpointId(before)} --files-only\` takes that back.`;
    const note = edited.length ? [`A git hook changed ${listSome(edited)} in its worktree. ${wayBack}`] : [];
    if (end instanceof Refusal)
      throw new Refusal(end.code, [end.message, ...note, 'Nothing was pushed.'].join('\n'), end.hint);
    warnings.push(...note);
    return end.commit;
  });
}

async function push({ cwd, remote, branch }: PullRequestPreview, commit: string, force = false): Promise<void> {
  const args = [
    'push',
    '--no-follow-tags',
    ...(force ? ['--force-with-lease'] : []),
    '--',
    remote,
    `${commit}:refs/heads/${branch}`,
  ];
  const { ok, output } = await remoteGit(cwd, args, PUSH_TIMEOUT_MS, { withHooks: true });
  if (ok) return;
  const lines = lastLines(output, 30)
    .filter((line) => !line.startsWith('hint:'))
    .slice(-10);
  const isBehind = /non-fast-forward|fetch first|stale info/.test(output);
  throw new Refusal(
    'push_rejected',
    [
      `The push of ${branch} to ${remote} was rejected, or failed. The work is committed on that branch.`,
      ...lines.map((line) => `  ${line}`),
    ].join('\n'),
    isBehind
      ? `${remote} has other commits there. Have the agent pull them; or, as after a rollback, replace those that you have fetched with --force.`
      : 'Mend what it reports, then try again.',
  );
}

/** Where the branch has an open pull request, the push updates that. */
export function sendPullRequest(
  agent: AgentPaths,
  options: PullRequestOptions,
  { progress }: OperationContext,
  approved?: Plan,
): Promise<PullRequestResult> {
  return exclusively(agent, async () => {
    requireFinished(agent);
    const preview = previewPullRequest(agent, options, true);
    requireApproved(approved, preview);
    // First, so that a gh that cannot work stops it before anything is pushed.
    progress('Asking gh for an open pull request');
    const existing = await findPullRequest(preview);
    progress('Committing');
    const commit = commitOnBranch(agent, preview);
    progress(`Pushing ${preview.branch} to ${preview.remote}`);
    await push(preview, commit, options.force);
    const url =
      existing ??
      (await createPullRequest(preview, options.message ?? draftMessage(agent, 0)).catch((error) => {
        const { code, message, hint } = problemOf(error);
        throw new Refusal(
          code,
          `${preview.branch} is pushed to ${preview.remote}, and has no pull request yet. ${message}`,
          hint,
        );
      }));
    withRecording(agent, (recording) => logOperation(recording, { event: 'merge', message: `pushed to ${url}` }));
    return { ...preview, url, isNew: !existing, commit };
  });
}
