import type { Run, RunSettings, Story } from '../../../domain/pipeline/run';
import { advance } from './steps';
import { dropping } from './work';

export function hasWork({ stories, settings }: Pick<Run, 'stories' | 'settings'>): boolean {
  return stories.length ? stories.some(({ status }) => status !== 'passed') : settings.from !== null;
}

/** Ends a run that has no step left, or that was cancelled. A story that was under way keeps its place. */
export function conclude(run: Run, now: number): Run {
  const stories = run.stories.map(
    (story): Story => (story.status === 'running' ? { ...story, status: 'pending' } : story),
  );
  const ending = hasWork(run) ? 'failed' : 'satisfied';
  const status = run.status === 'cancelled' ? run.status : run.stop ? 'blocked' : ending;
  return { ...run, stories, status, open: [], waitsUntil: null, endedAt: now };
}

interface Reopening {
  settings: Partial<RunSettings>;
  /** Where the branch stands, which a person may have added to. */
  head: string;
  retrySkipped: boolean;
  now: number;
}

export function reopen(run: Run, { settings, head, retrySkipped, now }: Reopening): Run {
  const retry = (story: Story): Story => ({
    ...dropping(story, story.work?.commit),
    status: 'pending',
    attempts: 0,
    author: null,
    work: null,
  });
  const stories = run.stories.map((story) => (story.status === 'skipped' && retrySkipped ? retry(story) : story));
  const fresh = { status: 'active', lease: run.lease + 1, errors: 0, stop: null, pushed: null, endedAt: null } as const;
  return advance({ ...run, ...fresh, limited: {}, settings: { ...run.settings, ...settings }, head, stories }, now);
}
