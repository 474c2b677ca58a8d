import { anyExit, userGit } from '../../data/git/git';
import { writePrivate } from '../../data/os/files';
import { asideBranch, type Run, type Story } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';
import { oneLine } from '../../domain/text';
import { ensureRunTasks, type RunReport, reportRun } from '../automation/runs';
import { Store } from '../automation/store';
import { retroText, summaryOf } from './retro';
import { runFile } from './store';
import { isAncestor } from './worktree';

/** These update the goal, its tasks, the branches and the retro from run.json. Each is safe to repeat. */

const TASK_STATUS = { pending: 'pending', running: 'in_progress', passed: 'completed', skipped: 'pending' } as const;

export function taskTitle({ id, title }: Story): string {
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
    return [{ id: task, status, agent: status === 'in_progress' ? run.active?.agent : undefined }];
  });
  const evidence = run.stories.map((story) => ({
    criterion: story.id,
    holds: story.status === 'passed',
    detail: story.status,
  }));
  const status = run.status === 'cancelled' ? 'failed' : run.status;
  reportRun(root, id, { status, reason: oneLine(summaryOf(run)), evidence, tasks: moves });
}

export function branchTip({ settings, branch }: Run): string {
  return userGit(settings.project)(['rev-parse', '-q', '--verify', `refs/heads/${branch}`], { allow: anyExit }).text;
}

/** Fast-forwards the run's branch, unless someone has it checked out. */
export function moveBranch(run: Run): void {
  const { branch, head, settings } = run;
  const git = userGit(settings.project);
  const tip = branchTip(run);
  if (tip === head) return;
  if (tip && !isAncestor(git, tip, head)) {
    const hint = `Keep them on another branch, then run \`git branch -f ${branch} ${head.slice(0, 12)}\`.`;
    throw new Refusal('branch_moved', `${branch} has commits that the run did not make.`, hint);
  }
  const { code, stderr } = git(['branch', '-q', '-f', '--no-track', branch, head], { allow: anyExit });
  if (code)
    throw new Refusal('branch_busy', `${branch} could not be moved: ${stderr}`, 'Check out another branch there.');
}

function asideCommit({ status, work }: Story): string | undefined {
  return status !== 'running' && work && work.commit !== work.base ? work.commit : undefined;
}

/** Keeps a ref to the commits of each story that has not passed, and deletes it once the story has. */
export function setAside(run: Run, before?: Run): void {
  const updates = run.stories.flatMap((story, at) => {
    const earlier = before?.stories[at];
    const ref = (): string => `refs/heads/${asideBranch(run, story)}`;
    const commit = asideCommit(story);
    if (commit && (!earlier || commit !== asideCommit(earlier))) return [`update ${ref()} ${commit}\n`];
    const wasAside = story.stages.some(({ attempt }) => attempt === 0) || run.lease > 0;
    return story.status === 'passed' && earlier?.status !== 'passed' && wasAside ? [`delete ${ref()}\n`] : [];
  });
  if (updates.length) userGit(run.settings.project)(['update-ref', '--stdin'], { input: updates.join('') });
}

export function publishEnd(root: string, run: Run): void {
  writePrivate(runFile(root, run.id, 'retro.md'), retroText(run));
  publishGoal(root, run);
  setAside(run);
}
