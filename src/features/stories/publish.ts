import { existsSync } from 'node:fs';
import { orLog } from '../../data/os/debug-log';
import { writePrivate } from '../../data/os/files';
import type { Run, Story } from '../../domain/pipeline/run';
import { oneLine } from '../../domain/text';
import { ensureRunTasks, type RunReport, reportRun } from '../automation/runs';
import { Store } from '../automation/store';
import { moveBranch, newestBranch, setAside } from './branches';
import { notifyOfSkips } from './notify';
import { addPatterns, patternsPath } from './patterns';
import { retroText, summaryOf } from './retro';
import { runFile } from './store';

/** These update the goal, its tasks, the branches and the retro from run.json. Each is safe to repeat. */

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
