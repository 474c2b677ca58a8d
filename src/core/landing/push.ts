import { hasHook } from '../../data/git/hooks';
import { pushCommits } from '../../data/git/push';
import { reachOf } from '../../data/git/reach';
import { withoutCredentials } from '../../data/git/remotes';
import { Settings } from '../../data/git/settings';
import type { Target } from '../../domain/agent';
import type { Suite } from '../../domain/check';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import type { LandingContext } from './context';
import { type Outgoing, runPrePush } from './hooks';

export function hasPrePush(repo: Target): boolean {
  return hasHook(repo, new Settings(repo.project), ['pre-push']);
}

/** Runs the user's pre-push hook on the commit, and pushes it if the remote's branch is still where it was seen. */
export async function pushBranch(
  repo: Target,
  outgoing: Outgoing,
  suite: Suite,
  context: LandingContext,
): Promise<void> {
  const { remote, branch, commit, from } = outgoing;
  const name = withoutCredentials(remote);
  if (hasPrePush(repo)) await runPrePush({ repo, branch, suite, fetched: outgoing.fetched }, outgoing, context);
  context.progress(`Pushing ${branch} to ${name}`);
  const updates = [{ commit, ref: `refs/heads/${branch}`, from }];
  const { ok, output } = await pushCommits({ repo: repo.project, remote, updates }, reachOf(context));
  if (ok) return;
  const lines = lastLines(output, 30).filter((line) => !line.startsWith('hint:'));
  throw new Refusal(
    'push_rejected',
    [`The push of ${branch} to ${name} was rejected, or failed.`, ...lines.slice(-10)].join('\n  '),
    output.includes('stale info')
      ? 'Someone pushed there meanwhile. Try again.'
      : 'Mend what it reports, then try again.',
  );
}
