import { existsSync } from 'node:fs';
import type { Run } from '../../domain/pipeline/run';
import { STORY_GLYPHS, type StoryView, storyView } from '../../domain/pipeline/story-view';
import { table } from '../../domain/table';
import { formatSpend, oneLine } from '../../domain/text';
import { summaryOf } from '../../features/stories/retro';
import type { RunWithRemarks } from '../../features/stories/start';
import { runFile } from '../../features/stories/store';
import { waitForRun } from '../../features/stories/wait';
import { runWorktreeName, worktreePath } from '../../features/stories/worktree';
import type { Context, Result } from '../action';
import { stateOf } from '../automation/workspace';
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
  return rows.length ? table([['STORY', 'STATUS', 'STAGE', 'ATTEMPTS', 'HARNESS', 'COST', 'TITLE'], ...rows]) : '';
}

function flagText({ id, verdict, agent, setAside }: StoryView): string {
  const leads = [agent && `Last agent: ${agent}.`, setAside && `Its commits: ${setAside}.`].filter(Boolean).join(' ');
  return `${id} needs a person: ${oneLine(verdict?.split('\n')[0] ?? '')}${leads && `\n  ${leads}`}`;
}

function nextAfter({ id, status }: Run, skipped: StoryView[]): string[] {
  if (status === 'active') return [command('goal', 'show', id), command('goal', 'cancel', id)];
  if (status === 'blocked' || status === 'cancelled') return [command('goal', 'resume', id)];
  const logs = skipped.flatMap(({ agent }) => (agent ? [command('log', agent)] : [])).slice(0, 3);
  return skipped.length
    ? [...logs, command('goal', 'resume', id, '--retry-skipped')]
    : [command('goal', 'archive', id)];
}

/** A run as every one of its commands gives it: the goal's fields, and the stories. */
export function reportOf(context: Context, run: Run, remarks: string[] = []): Result {
  const { root } = context;
  const { id, title, branch, cost, stop, pushed, settings } = run;
  const goal = stateOf(context).goals.items.find((other) => other.id === Number(id));
  const stories = run.stories.map((story) => storyView(run, story));
  const skipped = stories.filter(({ status }) => status === 'skipped');
  const retroFile = runFile(root, id, 'retro.md');
  const retro = run.status !== 'active' && existsSync(retroFile) ? retroFile : null;
  const worktree = settings.temporal ? null : worktreePath(root, settings.project, runWorktreeName(run));
  const lines = [
    `Goal ${id}: ${title}`,
    `${run.status}: ${summaryOf(run)}`,
    stop?.hint,
    [`Branch ${branch}`, formatSpend(cost, 0)].filter(Boolean).join(', '),
    storyTable(stories),
    ...skipped.map(flagText),
    pushed?.message,
    retro && `Retro: ${retro}`,
    ...remarks,
  ];
  const engine = settings.temporal ? 'temporal' : 'runner';
  const facts = { outcome: run.status, engine, branch, head: run.head, worktree, cost, stop, pushed, retro };
  const data = { id: Number(id), ...goal, ...facts, stories };
  return { message: lines.filter(Boolean).join('\n'), data, next: nextAfter(run, skipped) };
}

/** With `wait`, the report comes once the run has ended. Ctrl-C ends only the waiting. */
export async function reportAfter(context: Context, { run, remarks }: RunWithRemarks, wait: boolean): Promise<Result> {
  if (!wait) return reportOf(context, run, remarks);
  const ended = await waitForRun(run.id, context);
  return { ...reportOf(context, ended, remarks), failed: ended.status !== 'satisfied' };
}
