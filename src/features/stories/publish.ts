import { existsSync } from 'node:fs';
import { orLog } from '../../data/os/debug-log';
import { writePrivate } from '../../data/os/files';
import { startNotifyCommand } from '../../data/os/notify-command';
import { configOrDefaults } from '../../data/store/config';
import type { Run, Story } from '../../domain/pipeline/run';
import { oneLine } from '../../domain/text';
import { ensureRunTasks, type RunReport, reportRun } from '../automation/runs';
import { Store } from '../automation/store';
import { moveBranch, newestBranch, setAside } from './branches';
import { addPatterns, patternsPath } from './patterns';
import { retroText, summaryOf } from './retro';
import { runFile } from './store';

/** Updates the goal, its tasks, the branches and the retro from run.json, which is safe to repeat, and tells the user. */

const TASK_STATUS = { pending: 'pending', running: 'in_progress', passed: 'completed', skipped: 'pending' } as const;

export function taskTitle({ id, title }: Pick<Story, 'id' | 'title'>): string {
  return oneLine(`${id}: ${title}`);
}

export function publishGoal(root: string, run: Run): void {
  const id = Number(run.id);
  const { goals, tasks } = new Store(root).read();
  const goal = goals.items.find((other) => other.id === id);
  if (!goal || goal.status === 'archived') return;
  const isNew = goal.tasks.length < run.stories.length;
  const ids = isNew ? ensureRunTasks(root, id, run.stories.map(taskTitle)).tasks : goal.tasks;
  const known = new Map(tasks.items.map((task) => [task.id, task.status]));
  const moves = run.stories.flatMap((story, at): NonNullable<RunReport['tasks']> => {
    const [task, status] = [ids[at], TASK_STATUS[story.status]];
    const was = isNew ? 'pending' : known.get(task ?? 0);
    if (task === undefined || !was || (was === status && status !== 'in_progress')) return [];
    return [{ id: task, status, agent: run.open.find((step) => step.story === story.id)?.name }];
  });
  const evidence = run.stories.map((story) => ({
    criterion: story.id,
    holds: story.status === 'passed',
    detail: story.status,
  }));
  const status = run.status === 'cancelled' ? 'failed' : run.status;
  reportRun(root, id, { status, reason: oneLine(summaryOf(run)), evidence, tasks: moves });
}

function notify(root: string, { id }: Run, status: 'done' | 'error' | 'waiting', detail: string): void {
  const { command } = configOrDefaults(root).notify;
  if (command) startNotifyCommand(root, command, { agent: `goal-${id}`, goal: id, status, detail });
}

/** For each story that has just used up its attempts. */
function notifyOfSkips(root: string, run: Run, before: Run): void {
  for (const [at, { id, status, attempts, verdict }] of run.stories.entries()) {
    if (status === 'skipped' && attempts > (before.stories[at]?.attempts ?? 0))
      notify(root, run, 'waiting', `Story ${id} of goal ${run.id} needs a person: ${verdict?.split('\n')[0]}`);
  }
}

/** Whoever cancels a run knows of that. */
export function notifyOfEnd(root: string, run: Run): void {
  if (run.status === 'cancelled') return;
  notify(
    root,
    run,
    run.status === 'satisfied' ? 'done' : 'error',
    `Goal ${run.id} is ${run.status}: ${summaryOf(run)}`,
  );
}

export function publishStep(root: string, run: Run, before: Run): void {
  publishGoal(root, run);
  setAside(run, before);
  if (run.head !== before.head) moveBranch(run);
  // The user may be editing that file. The run has them too, and must go on.
  orLog('adding patterns', () => {
    addPatterns(
      root,
      run.settings.project,
      run.patterns.filter((pattern) => !before.patterns.includes(pattern)),
    );
  });
  notifyOfSkips(root, run, before);
}

export function publishEnd(root: string, run: Run): void {
  writePrivate(runFile(root, run.id, 'retro.md'), retroText(run, patternsPath(root, run.settings.project)));
  publishGoal(root, run);
  if (!existsSync(run.settings.project)) return;
  setAside(run);
  // Whoever had the branch checked out may have left it by now.
  if (newestBranch(run).branch !== run.branch) moveBranch(run);
}
