import { addCost, asideBranch, type Run, type Stage, type StageRecord, type Story } from './run';

export const STORY_GLYPHS: Record<Story['status'], string> = { pending: '◌', running: '●', passed: '✓', skipped: '▲' };

/** One story, as `goal show` and the Work screen give it. */
export interface StoryView extends Omit<Story, 'work'> {
  stage: Stage | null;
  /** The harness at work, or else the last implementer. */
  harness: string | null;
  /** The agent of its current or last stage. */
  agent: string | null;
  cost: number | null;
  ms: number;
  /** The branch that holds a skipped story's commits, once the run has ended. */
  setAside: string | null;
}

function lastImplementer({ stages }: Story): StageRecord | undefined {
  return stages.findLast(({ stage }) => stage === 'implement');
}

export function storyView(run: Run | null, story: Story): StoryView {
  const { work, ...shown } = story;
  const { stages, status } = story;
  const active = status === 'running' ? run?.active : null;
  const isAside = run && run.status !== 'active' && work && work.commit !== work.base;
  return {
    ...shown,
    attempts: story.attempts + (status === 'running' && !work?.isRecheck ? 1 : 0),
    stage: active?.stage ?? stages.at(-1)?.stage ?? null,
    harness: active?.harness ?? lastImplementer(story)?.harness ?? null,
    agent: active?.agent ?? stages.findLast(({ agent }) => agent)?.agent ?? null,
    cost: stages.reduce<number | null>((sum, { cost }) => addCost(sum, cost), null),
    ms: stages.reduce((sum, { ms }) => sum + ms, 0),
    setAside: isAside ? asideBranch(run, story) : null,
  };
}

/** `2 passed, 1 skipped`. */
export function storyCounts(stories: readonly Pick<Story, 'status'>[]): string {
  const counts = (['passed', 'skipped', 'running', 'pending'] as const).flatMap((status) => {
    const count = stories.filter((story) => story.status === status).length;
    return count ? [`${count} ${status}`] : [];
  });
  return counts.join(', ') || 'no stories yet';
}
