import type { CommitDraft } from '../../data/git/commit';
import { changedPaths, treeOf } from '../../data/git/commits';
import type { Origin } from '../../data/git/copy-repo';
import { hookCommand, prePushInput } from '../../data/git/hooks';
import { withoutCredentials } from '../../data/git/remotes';
import type { CommandResult } from '../../data/os/run-command';
import { configPath } from '../../data/store/config';
import type { Target } from '../../domain/agent';
import type { Suite } from '../../domain/check';
import { Refusal } from '../../domain/refusal';
import { lastLines, listSome } from '../../domain/text';
import { type Candidate, readSurroundings } from '../checkout/candidate';
import { fitForHooks } from '../checkout/copy-hooks';
import { setupFailure } from '../checkout/prepare-worktree';
import type { PreparedCopy } from '../checkout/prepared-copy';
import { among } from '../checkout/provided';
import { withCopy } from '../checks/copy-pool';
import { hookVariables } from './checkout-hooks';
import type { LandingContext } from './context';

/** Runs the user's git hooks in a prepared copy: away from their checkout, and under no agent's lock. */

/** Where they run: on a branch of this name, in a copy of this repo that the suite's `setup` has prepared. */
export interface HookPlace {
  repo: Target;
  branch: string | undefined;
  suite: Suite;
  fetched?: Candidate['fetched'];
}

interface Loaded {
  copy: PreparedCopy;
  origin: Origin;
  included: string[];
  run(argv: string[]): Promise<CommandResult>;
}

const LACKS_SOMETHING = /not found|No such file|Cannot find|No module named|ENOENT|not installed|missing packages/i;

function withLoaded<T>(
  { repo, branch, suite, fetched }: HookPlace,
  files: Pick<Candidate, 'tree' | 'head'>,
  context: LandingContext,
  work: (loaded: Loaded) => Promise<T>,
): Promise<T> {
  return withCopy(repo, suite, context, async (copy) => {
    const candidate = { ...files, repo, branch, fetched };
    const around = readSurroundings(candidate, suite);
    const { origin, included } = around;
    if (!origin) throw new Error(`${repo.commonDir} is gone`);
    const failure = await copy.load(candidate, around);
    if (failure) throw setupFailure(context.root, suite.setup ?? '', failure);
    const env = hookVariables();
    return work({ copy, origin, included, run: (argv) => copy.run({ argv, env, foreground: true }, true) });
  });
}

function refused(code: string, headline: string, { output }: CommandResult, root: string): Refusal {
  const provide = ` Hooks run in a scratch copy of the commit. If one needs installed packages or ignored files, put a "setup" command such as "npm ci" in ${configPath(root)}, or name the files in .worktreeinclude.`;
  return new Refusal(
    code,
    [headline, ...lastLines(output, 20).map((line) => `  ${line}`)].join('\n'),
    `Mend what it reports, then try again.${LACKS_SOMETHING.test(output) ? provide : ''}`,
  );
}

/** Commits the draft in a copy, and gives it as the hooks have left it. The user's repo then has its tree. */
export function runCommitHooks(place: HookPlace, draft: CommitDraft, context: LandingContext): Promise<CommitDraft> {
  const { repo, branch } = place;
  const [parent = '', merged] = draft.parents;
  const head = { commit: parent, tree: treeOf(repo.project, parent) };
  return withLoaded(place, { tree: draft.tree, head }, context, async ({ copy, origin, included, run }) => {
    const { lent } = fitForHooks(copy, origin);
    // What `setup` did to HEAD or to tracked files is no part of the commit.
    copy.repo.setHead(copy.commit, branch);
    copy.repo.checkOut();
    copy.repo.setHead(parent, branch);
    if (merged) copy.repo.writeFile('MERGE_HEAD', `${merged}\n`);
    context.progress('Running your commit hooks');
    const command = copy.repo.commitCommand(draft.message);
    let end = await run(command);
    // Many a formatter mends a file and then refuses, so that you look at it.
    if (end.exitCode === 1 && copy.repo.stageEdits(draft.tree) !== draft.tree) end = await run(command);
    // git ends with 1 when a hook does not agree, and with 128 for a failure of its own.
    if (end.exitCode === 1)
      throw refused('hook_refused', 'A git hook refused the commit. Nothing was changed.', end, context.root);
    if (end.exitCode !== 0)
      throw refused('commit_failed', 'git could not commit. Nothing was changed.', end, context.root);
    const made = copy.repo.lastCommit();
    const added = changedPaths(copy.repo.path, draft.tree, made.tree).filter(among([...included, ...lent]));
    if (added.length) {
      const message = `A git hook added ${listSome(added)} to the commit, which is yours and not the agent's. Nothing was changed.`;
      throw new Refusal('hook_refused', message, 'Have git ignore that again, then try again.');
    }
    if (made.parents[0] !== parent) {
      const message = 'A git hook made commits of its own, or moved to another. Nothing was changed.';
      throw new Refusal('hook_refused', message, 'Merge without --commit or --pr, and commit it yourself.');
    }
    if (made.tree === head.tree && !merged)
      throw refused('hook_refused', 'Your git hooks left nothing to commit. Nothing was changed.', end, context.root);
    copy.repo.send(repo, made.tree, draft.tree);
    return { ...made, parents: draft.parents };
  });
}

export interface Outgoing {
  remote: string;
  /** Each place that the remote pushes to. */
  urls: string[];
  branch: string;
  commit: string;
  /** Where the remote's branch is now, if it has one. */
  from: string | null;
  fetched?: Candidate['fetched'];
}

export function runPrePush(place: HookPlace, outgoing: Outgoing, context: LandingContext): Promise<void> {
  const { remote, urls, branch, commit, from } = outgoing;
  const tree = treeOf(place.repo.project, commit);
  const input = prePushInput(branch, branch, commit, from);
  return withLoaded(place, { tree, head: { commit, tree } }, context, async ({ copy, origin, run }) => {
    const { hooks } = fitForHooks(copy, origin, true);
    context.progress('Running your pre-push hook');
    for (const url of urls) {
      const end = await run(hookCommand(hooks, origin.settings, 'pre-push', input, [remote, url]));
      const headline = `Your pre-push hook refused to send ${branch} to ${withoutCredentials(remote)}. Nothing was pushed.`;
      if (end.exitCode !== 0) throw refused('push_rejected', headline, end, context.root);
    }
  });
}
