import { type CommitDraft, makeCommit, makeSignedCommit } from '../../data/git/commit';
import { changedPaths } from '../../data/git/commits';
import { COMMIT_HOOKS, hasHook } from '../../data/git/hooks';
import { keepCommit } from '../../data/git/kept-objects';
import { Settings } from '../../data/git/settings';
import { orLog } from '../../data/os/debug-log';
import { runAtTerminal } from '../../data/os/terminal-command';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type CheckResult, failureText, type Suite } from '../../domain/check';
import { errorCode, Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import type { Candidate } from '../checkout/candidate';
import { whileChecking } from '../checks/check-agent';
import { checkCandidate } from '../checks/check-candidate';
import { readState } from '../fleet/state';
import type { LandingContext } from './context';
import { type HookPlace, runCommitHooks } from './hooks';

/** The slow part of a landing, in which nothing changes for anyone: hooks, signing and checks. */

/** What would land in one repo. */
export interface Proposal {
  candidate: Candidate & { repo: Target };
  /** The commit to make of it, if any. */
  draft?: CommitDraft;
}

export interface Proof {
  /** Its `setup` also prepares the copy for hooks. */
  suite: Suite;
  check: boolean;
}

export class ChecksFailed extends Refusal {
  readonly result: CheckResult;
  readonly worktree: Target;

  constructor({ name }: AgentPaths, { candidate, draft }: Proposal, result: CheckResult) {
    const what = draft ? 'commit' : 'merged result';
    const headline = `The checks ${result.isConclusive ? 'fail on' : 'give no verdict on'} the ${what} of ${name} in ${candidate.repo.project}: ${failureText(result)} Nothing was changed.`;
    const alone = draft ? ' The commit is checked alone, so commit first whatever it needs of yours.' : '';
    super(
      'checks_failed',
      [headline, ...lastLines(result.output, 20)].join('\n  '),
      result.isConclusive
        ? `\`mission-control merge ${name} --check ${draft ? '--commit ' : ''}--resolve\` gives it your side and the failure.${alone}`
        : 'Mend what it reports, then try again.',
    );
    this.result = result;
    this.worktree = candidate.repo;
  }
}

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
async function commitAsUser(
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

/** While `work` runs, the agent's card shows that, and `check --cancel` ends it. */
export function whileLanding<T>(
  agent: AgentPaths,
  context: LandingContext,
  work: (context: LandingContext) => Promise<T>,
): Promise<T> {
  const progress = (text: string): void => context.progress(`${text}, to land ${agent.name}`);
  const { root, stop, atTerminal } = context;
  return whileChecking(agent, readState(agent).head, { root, stop, progress }, (within) =>
    work({ ...within, atTerminal }),
  );
}

/** Makes each proposal's commit, and checks what the hooks have left of it. It throws unless all of them pass. */
export function prove(
  agent: AgentPaths,
  proposals: readonly Proposal[],
  { suite, check }: Proof,
  outer: LandingContext,
): Promise<(MadeCommit | undefined)[]> {
  return whileLanding(agent, outer, async (context) => {
    async function requirePass(proposal: Proposal, made?: MadeCommit): Promise<void> {
      if (!check) return;
      const candidate = {
        ...proposal.candidate,
        ...(made && { tree: made.tree, head: { commit: made.commit, tree: made.tree } }),
      };
      const result = await checkCandidate(candidate, suite, 'passes', context);
      if (!result.passed) throw new ChecksFailed(agent, proposal, result);
    }
    const commits: (MadeCommit | undefined)[] = [];
    for (const proposal of proposals) {
      const { candidate, draft } = proposal;
      const place = { repo: candidate.repo, branch: candidate.branch, suite, fetched: candidate.fetched };
      const made = await (draft && commitAsUser(agent, place, draft, context))?.catch(async (error) => {
        // Work that breaks the build fails the checks, whether or not there are hooks.
        if (errorCode(error) === 'setup_failed') await requirePass(proposal);
        throw error;
      });
      await requirePass(proposal, made);
      commits.push(made);
    }
    context.stop?.throwIfAborted();
    return commits;
  });
}
