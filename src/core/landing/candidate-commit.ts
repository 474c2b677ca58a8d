import { type CommitDraft, makeCommit, makeSignedCommit } from '../../data/git/commit';
import { changedPaths } from '../../data/git/commits';
import { COMMIT_HOOKS, hasHook } from '../../data/git/hooks';
import { keepCommit } from '../../data/git/kept-objects';
import { Settings } from '../../data/git/settings';
import { orLog } from '../../data/os/debug-log';
import { runAtTerminal } from '../../data/os/terminal-command';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import type { LandingContext } from './context';
import { type HookPlace, runCommitHooks } from './hooks';

/** Whatever lands or is pushed is first made as a commit that no branch holds. That commit is what is checked. */

export interface MadeCommit {
  commit: string;
  tree: string;
  /** The files of the work that a hook took out of it. */
  dropped: string[];
}

/** Whether a commit here runs code of the user's, or may ask them something. That never happens under a lock. */
export function needsTheUser(repo: Target): boolean {
  const settings = new Settings(repo.project);
  return settings.isOn('commit.gpgsign') || hasHook(repo, settings, COMMIT_HOOKS);
}

/** Keeps a copy, since a `git gc` deletes a commit that no branch holds, before it lands or after an undo. */
export function keepCandidate(agent: AgentPaths, repo: Target, commit: string, parent: string | undefined): void {
  orLog('keeping a copy of the commit', () => keepCommit(agent, repo, commit, parent));
}

/** Makes the commit as `git commit` would: with the user's identity, hooks and signing. */
export async function commitAsUser(
  agent: AgentPaths,
  place: HookPlace,
  draft: CommitDraft,
  context: LandingContext,
): Promise<MadeCommit> {
  const { repo } = place;
  const settings = new Settings(repo.project);
  const final = hasHook(repo, settings, COMMIT_HOOKS) ? await runCommitHooks(place, draft, context) : draft;
  const commit = settings.isOn('commit.gpgsign')
    ? await makeSignedCommit(repo.project, final, context.atTerminal ?? runAtTerminal)
    : makeCommit(repo.project, final);
  context.stop?.throwIfAborted();
  keepCandidate(agent, repo, commit, draft.parents[0]);
  if (final.tree === draft.tree) return { commit, tree: final.tree, dropped: [] };
  const changedBy = (tree: string): string[] => changedPaths(repo.project, `${draft.parents[0]}^{tree}`, tree);
  const kept = new Set(changedBy(final.tree));
  const dropped = changedBy(draft.tree).filter((path) => !kept.has(path));
  return { commit, tree: final.tree, dropped };
}
