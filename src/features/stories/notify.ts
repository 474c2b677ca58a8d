import { startNotifyCommand } from '../../data/os/notify-command';
import { configOrDefaults } from '../../data/store/config';
import type { Run } from '../../domain/pipeline/run';
import { summaryOf } from './retro';

function notify(root: string, { id }: Run, status: 'done' | 'error' | 'waiting', detail: string): void {
  const { command } = configOrDefaults(root).notify;
  if (command) startNotifyCommand(root, command, { agent: `goal-${id}`, goal: id, status, detail });
}

/** For each story that has just used up its attempts. */
export function notifyOfSkips(root: string, run: Run, before: Run): void {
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
