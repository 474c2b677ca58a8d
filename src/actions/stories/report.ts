import { existsSync } from 'node:fs';
import { worktreePath } from '../../core/checkout/run-worktree';
import { runWorktreeName } from '../../data/store/worktree-folder';
import { type Run, unpricedTokensOf } from '../../domain/pipeline/run';
import { STORY_GLYPHS, type StoryView, storyCounts, storyView } from '../../domain/pipeline/story-view';
import { listing } from '../../domain/table';
import { formatSpend, listSome, oneLine } from '../../domain/text';
import { newestBranch } from '../../features/stories/branches';
import type { RunWithRemarks } from '../../features/stories/control';
import { conclude } from '../../features/stories/definition/steps';
import { costText, summaryOf } from '../../features/stories/retro';
import { runFile } from '../../features/stories/store';
import { waitForRun } from '../../features/stories/wait';
import type { Context, Result } from '../action';
import { withDriver } from '../automation/goals';
import { stateOf } from '../automation/shared';
import { command } from '../inputs';

function storyTable(stories: StoryView[]): string {
  const rows = stories.map(({ id, status, stage, attempts, harness, cost, title }) => [
    `${STORY_GLYPHS[status]} ${id}`,
    status,
    status === 'passed' ? '' : (stage ?? ''),
    attempts || '',
    harness ?? '',
    formatSpend(cost, 0),
    title,
  ]);
  return listing(['STORY', 'STATUS', 'STAGE', 'ATTEMPTS', 'HARNESS', 'COST', 'TITLE'], rows, '');
}

function flagText({ id, verdict, agent, setAside }: StoryView): string {
  const leads = [agent && `Last agent: ${agent}.`, setAside && `Its commits: ${setAside}.`].filter(Boolean).join(' ');
  return `${id} needs a person: ${oneLine(verdict?.split('\n')[0] ?? '')}${leads && `\n  ${leads}`}`;
}

function nextAfter({ id, status, head, base }: Run, skipped: StoryView[], isStalled: boolean): string[] {
  if (status === 'active' && !isStalled) return [command('goal', 'show', id), command('goal', 'cancel', id)];
  const landing = head === base ? [] : [command('goal', 'merge', id, '--check', '--commit')];
  if (status !== 'satisfied' && status !== 'failed') return [command('goal', 'resume', id), ...landing];
  const logs = skipped.flatMap(({ agent }) => (agent ? [command('log', agent)] : [])).slice(0, 3);
  const rest = skipped.length
    ? [...logs, command('goal', 'resume', id, '--retry-skipped')]
    : [command('goal', 'archive', id)];
  return [...landing, ...rest];
}

function stalledText({ id, settings, stories }: Run): string {
  const cause = settings.temporal
    ? 'Nothing drives it here, though its workers may go on'
    : 'Nothing drives it, as after a reboot';
  return `stalled: ${storyCounts(stories)}. ${cause}. Run \`mission-control goal resume ${id}\`.`;
}

/** A run as every one of its commands gives it: the goal's fields, and the stories. */
export function reportOf(context: Context, saved: Run, remarks: string[] = []): Result {
  const { root } = context;
  const { id, title, cost, stop, pushed, settings, leftOut, status } = saved;
  const found = stateOf(context).goals.items.find((other) => other.id === Number(id));
  const goal = found && withDriver(root, found);
  const isStalled = status === 'active' && goal?.driven === false;
  const run = isStalled ? { ...saved, stories: conclude(saved, 0).stories } : saved;
  const stories = run.stories.map((story) => storyView(run, story));
  const skipped = stories.filter((story) => story.status === 'skipped');
  const retroFile = runFile(root, id, 'retro.md');
  const retro = status !== 'active' && existsSync(retroFile) ? retroFile : null;
  const worktree = settings.temporal ? null : worktreePath(root, settings.project, runWorktreeName(run));
  const { branch } = existsSync(settings.project) ? newestBranch(run) : run;
  const dropped = stories.flatMap((story) => story.dropped);
  const lines = [
    `Goal ${id}: ${title}`,
    isStalled ? stalledText(run) : `${status}: ${summaryOf(run)}`,
    stop?.hint,
    [`Branch ${branch}`, costText(run)].filter(Boolean).join(', '),
    branch !== run.branch && `${run.branch} is behind it, since that was checked out or has commits of yours.`,
    storyTable(stories),
    ...skipped.map(flagText),
    leftOut.length > 0 &&
      `Left out: ${listSome(
        leftOut.map((story) => `${oneLine(story.id)} (${story.why})`),
        20,
      )}.`,
    dropped.length > 0 && `Work that was refused or given up is kept on ${listSome(dropped)}.`,
    ...(status === 'satisfied' ? [] : run.warnings),
    pushed?.message,
    retro && `Retro: ${retro}`,
    ...remarks,
  ];
  const engine = settings.temporal ? 'temporal' : 'runner';
  const facts = { outcome: status, engine, branch, head: run.head, worktree, cost, stop, pushed, retro };
  const more = {
    unpricedTokens: unpricedTokensOf(run),
    waitsUntil: run.waitsUntil,
    leftOut,
    warnings: [...run.warnings, ...remarks],
  };
  const data = { id: Number(id), ...goal, ...facts, ...more, stories };
  return { message: lines.filter(Boolean).join('\n'), data, next: nextAfter(run, skipped, isStalled) };
}

/** With `wait`, the report comes once the run has ended. Ctrl-C ends only the waiting. */
export async function reportAfter(context: Context, { run, remarks }: RunWithRemarks, wait: boolean): Promise<Result> {
  if (!wait) return reportOf(context, run, remarks);
  const ended = await waitForRun(run.id, context);
  return { ...reportOf(context, ended, remarks), failed: ended.status !== 'satisfied' };
}
