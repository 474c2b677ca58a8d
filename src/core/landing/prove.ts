import type { CommitDraft } from '../../data/git/commit';
import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import { type CheckResult, failureText, type Suite } from '../../domain/check';
import { errorCode, Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import type { Candidate } from '../checkout/prepared-copy';
import { whileChecking } from '../checks/check-agent';
import { checkCandidate } from '../checks/check-candidate';
import { readState } from '../fleet/state';
import { commitAsUser, type MadeCommit } from './candidate-commit';
import type { LandingContext } from './context';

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
