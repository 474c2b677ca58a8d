import type { RequestPlan } from '../core/landing/request-plan';
import { withoutCredentials } from '../data/git/remotes';

/** All that a pull request sends, and where to, in words and as data. */

function subjectsOf({ commit: { own, isNeeded }, message }: RequestPlan): string[] {
  return [...own.map(({ subject }) => subject), ...(isNeeded ? message.split('\n', 1) : [])];
}

export function requestLines(request: RequestPlan, replaces = false): string[] {
  const { destination, place, branch, commit, text, message } = request;
  const { remote, urls, headRepo } = destination;
  const where = headRepo && urls.length === 1 ? headRepo : urls.map(withoutCredentials).join(' and ');
  const over = replaces && branch.existing ? ', in place of what we pushed before' : '';
  const subjects = subjectsOf(request);
  const indented = (lines: string): string[] => (lines ? lines.split('\n').map((line) => `    ${line}`) : []);
  const details = commit.isNeeded ? message.split('\n').slice(1).join('\n').trim() : '';
  const open = branch.existing?.request;
  return [
    subjects.length
      ? `Pushes ${branch.name} to ${remote} (${where})${over}, with:`
      : `${branch.name} on ${remote} has all of it already.`,
    ...subjects.map((subject) => `  “${subject}”`),
    // A new request's body repeats this.
    ...(open || !text.body.includes(details) ? indented(details) : []),
    ...(open
      ? [`That updates ${open}`]
      : [
          `Opens a ${text.draft ? 'draft ' : ''}pull request into ${place.base} of ${place.repo ?? destination.baseRemote}:`,
          `  “${text.title}”`,
          ...indented(text.body),
        ]),
  ];
}

export function requestFacts(request: RequestPlan): Record<string, unknown> {
  const { destination, place, text } = request;
  const { repo = null, branch, base } = place;
  return { remote: destination.remote, repo, branch, base, commits: subjectsOf(request), ...text };
}
