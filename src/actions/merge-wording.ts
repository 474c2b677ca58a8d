import { basename } from 'node:path';
import { quote } from 'shell-quote';
import { isAtWork, type Landing, type LandOptions, proofOf } from '../core/landing/land';
import type { MergeResult } from '../core/landing/merge';
import type { SentRequest } from '../core/landing/pull-request';
import { planRequest, type RequestPlan } from '../core/landing/request-plan';
import type { Resolving } from '../core/landing/resolve';
import { whyNotAtRest } from '../core/landing/take-in';
import { keptBranchText, onlyCopies, onlyCopiesText, unsavedFiles } from '../core/lifecycle/remove';
import { previewMerge } from '../core/work/merge/preview';
import { withoutCredentials } from '../data/git/remotes';
import { duringScratch } from '../data/os/files';
import type { LoadedAgent } from '../data/store/loaded-agent';
import { type CheckResult, failureText } from '../domain/check';
import type { Plan, PlanFile } from '../domain/plan';
import { linesToSay, listAll, listSome, plural } from '../domain/text';
import type { Context, Result } from './action';
import { command } from './inputs';
import { fileRemarks } from './restore-wording';

/** The plan and the result of landing one agent. */

/** How many files are written, and which are left alone. */
export function tally(files: readonly PlanFile[]): { count: number; skipped: string[] } {
  const skipped = files.filter(({ action }) => action === 'keep').map(({ path }) => path);
  return { count: files.length - skipped.length, skipped };
}

export function uncommittedText(count: number): string {
  return count ? `Changes ${plural(count, 'file')} there, and commits nothing.` : 'There is nothing to change.';
}

function subjectOf(message: string): string {
  return `“${message.split('\n')[0]}”`;
}

function stepLines(agent: LoadedAgent, options: LandOptions, middle: string[]): string[] {
  const { check, rm, pr, commit, resolve } = options;
  const commands = check ? proofOf(agent, options).suite.commands.map((line) => `\`${line}\``) : [];
  const checked = pr || commit ? 'the commit' : 'the merged result';
  const otherwise = resolve ? ` If not, ${agent.name} gets your side and the failure.` : '';
  const isBusy = isAtWork(agent);
  return [
    ...(isBusy ? [`${agent.name} is still at work, so its files may be half done. --wait waits for it.`] : []),
    ...middle,
    ...(rm ? [`Then moves ${agent.name} to the trash${isBusy ? ', if it is done by then' : ''}.`] : []),
    ...(rm ? onlyCopiesText(agent.name, onlyCopies(unsavedFiles(agent))) : []),
    ...(check ? [`Only if ${checked} passes ${listAll(commands, 'and')}.${otherwise}`] : []),
  ];
}

function subjectsOf({ commit: { own, isNeeded }, message }: RequestPlan): string[] {
  return [...own.map(({ subject }) => subject), ...(isNeeded ? message.split('\n', 1) : [])];
}

/** All that a pull request sends, and where to. */
function requestLines(request: RequestPlan, replaces = false): string[] {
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

function requestFacts(request: RequestPlan): Record<string, unknown> {
  const { destination, place, text } = request;
  const { repo = null, branch, base } = place;
  return { remote: destination.remote, repo, branch, base, commits: subjectsOf(request), ...text };
}

function pullRequestPlan(agent: LoadedAgent, options: LandOptions, context: Context): Promise<Plan> {
  return duringScratch(async (scratch) => {
    const request = await planRequest(agent, options, scratch, context);
    const { files, warnings, blocked, fingerprint, message } = request;
    const { skipped } = tally(files);
    return {
      title: `Push the work of ${agent.name} for a pull request?`,
      lines: [...stepLines(agent, options, requestLines(request, options.force)), ...warnings],
      files,
      closing: 'A push cannot be undone. Your checkout is not touched.',
      blocked,
      fingerprint,
      data: { skipped, commitMessage: message, ...requestFacts(request), atWork: isAtWork(agent) },
    };
  });
}

export async function landingPlan(agent: LoadedAgent, options: LandOptions, context: Context): Promise<Plan> {
  if (options.pr) return pullRequestPlan(agent, options, context);
  const { name } = agent;
  const { files, warnings, blocked, fingerprint, projects, commits, conflicted } = previewMerge(agent, options);
  const { count, skipped } = tally(files);
  const data = { skipped, commitMessage: commits[0]?.message, atWork: isAtWork(agent) };
  if (options.resolve && conflicted) {
    return {
      title: `Hand the conflict to ${name}?`,
      lines: [
        `Brings the side of ${conflicted.project} into its worktree, and asks it to resolve the conflict.`,
        'Nothing is merged yet.',
      ],
      files,
      closing: 'Its worktree is saved first: undo takes this back.',
      blocked: whyNotAtRest(agent),
      fingerprint,
      data: { ...data, resolving: true },
    };
  }
  const committing = commits.map(
    ({ branch = 'a detached HEAD', paths, message }) =>
      `Commits ${plural(paths.length, 'file')} on ${branch}: ${subjectOf(message)}`,
  );
  return {
    title: options.commit
      ? `Land ${name} in ${projects.map((path) => basename(path)).join(' and ')}?`
      : `Merge ${name} into ${projects.join(' and ')}?`,
    lines: [...stepLines(agent, options, committing.length ? committing : [uncommittedText(count)]), ...warnings],
    files,
    closing: 'The checkout is saved first: undo takes this back.',
    blocked,
    fingerprint,
    nothingToDo: count === 0 && !options.rm,
    data,
  };
}

function mergeResult(name: string, merge: MergeResult, rm: boolean): Result {
  const { files, warnings, projects, operations, hasWork, commits } = merge;
  const { count, skipped } = tally(files);
  const [project = '', place] = [projects[0], projects.join(' and ')];
  const [commit = null] = operations.flatMap(({ effect }) => (effect.type === 'merge' && effect.commit?.to) || []);
  const nothing = hasWork ? `${place} already has the work of ${name}.` : `${name} has no work that ${place} lacks.`;
  const unchanged = skipped.length ? `Nothing of ${name} could be brought into ${place}.` : nothing;
  const how = commit ? `committed as ${commit.slice(0, 7)} ${subjectOf(commits[0]?.message ?? '')}` : 'not committed';
  const headline = count ? `Merged ${name} into ${place}: ${plural(count, 'file')}, ${how}.` : unchanged;
  return {
    message: [headline, ...warnings, ...fileRemarks(files, 'Left out')].join('\n'),
    data: { agent: name, project, files, skipped, warnings, commit, operation: operations.at(-1)?.id ?? null },
    next: [
      quote(['git', '-C', project, commit ? 'show' : 'status']),
      ...(count ? [command('undo', name)] : []),
      ...(skipped.length || rm ? [] : [command('rm', name)]),
    ],
  };
}

function pullRequestResult(name: string, { plan, url, commit }: SentRequest): Result {
  const { files, warnings, branch, destination } = plan;
  const { skipped } = tally(files);
  const isNew = !branch.existing?.request;
  const headline =
    commit === branch.existing?.tip
      ? `${branch.name} on ${destination.remote} already has the work of ${name}. ${isNew ? 'Opened' : 'Its request is'} ${url}`
      : `Pushed ${branch.name} to ${destination.remote}, which cannot be undone, and ${isNew ? 'opened' : 'updated'} ${url}`;
  return {
    message: [headline, ...warnings, ...fileRemarks(files, 'Left out')].join('\n'),
    data: { agent: name, url, created: isNew, ...requestFacts(plan), commit, files, skipped, warnings },
    next: [quote(['gh', 'pr', 'view', '--web', url])],
  };
}

function resolvingResult(name: string, { conflicts, prompt, unsent }: Resolving, failure?: CheckResult): Result {
  const cause = failure
    ? `The checks fail on the merged result: ${failureText(failure)}`
    : `It conflicts in ${listSome(conflicts, 20)}.`;
  const asked = unsent
    ? [
        `It has your side in its worktree, but could not be asked to mend that: ${unsent.message} Tell it yourself:`,
        prompt,
      ]
    : ['It has your side in its worktree, and is asked to mend that. Merge it again when it is done.'];
  return {
    message: [`${name} is not merged yet. ${cause}`, ...asked].join('\n'),
    data: { agent: name, resolving: true, conflicts, sent: !unsent, operation: null },
    next: [...(unsent ? [] : [command('wait', name)]), command('merge', name)],
  };
}

export function landingResult(name: string, landing: Landing, { check, rm }: LandOptions): Result {
  if (landing.type === 'resolving') return resolvingResult(name, landing.resolving, landing.failure);
  const { removal, kept, wasAtWork } = landing;
  const { message, data, next } =
    landing.type === 'merged' ? mergeResult(name, landing.merge, rm) : pullRequestResult(name, landing.request);
  const [headline, ...rest] = message.split('\n');
  const lines = [
    linesToSay([headline, check && 'The checks pass.', removal && `Removed ${name}: undo brings it back.`]).join(' '),
    ...rest,
    ...(wasAtWork ? [`${name} was still at work, so its files may have been half done. --wait waits for it.`] : []),
    ...onlyCopiesText(name, removal?.onlyCopies ?? []),
    ...(removal?.keptBranches ?? []).map(keptBranchText),
    ...(kept ? [`${name} stays: ${kept.message} ${kept.hint}`] : []),
  ];
  return { message: lines.join('\n'), failed: !!kept, data: { ...data, removed: !!removal }, next };
}
