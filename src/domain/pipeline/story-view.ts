import { addCost, asideBranch, droppedBranches, type Run, type Stage, type Story } from './run';

export const STORY_GLYPHS: Record<Story['status'], string> = { pending: '◌', running: '●', passed: '✓', skipped: '▲' };

/** One story, as `goal show` and the Work screen give it. */
export interface StoryView extends Omit<Story, 'work' | 'slot' | 'author'> {
  stage: Stage | null;
  /** The harness at work, or else the one that wrote its code. */
  harness: string | null;
  /** The agent of its current or last stage. */
  agent: string | null;
  cost: number | null;
  ms: number;
  /** The branch that holds a skipped story's commits, once the run has ended. */
  setAside: string | null;
  /** The branches that hold work which was refused or given up. */
  dropped: string[];
}

/** Where no author is noted, as after a fresh start, the last implementer stands in. */
export function authorOf({ author, stages }: Story): string | null {
  return author ?? stages.findLast(({ stage, failure }) => stage === 'implement' && !failure)?.harness ?? null;
}

export function storyView(run: Run | null, story: Story): StoryView {
  const { work, slot: _slot, author: _author, ...shown } = story;
  const { id, stages, status } = story;
  const open = status === 'running' ? run?.open.find((step) => step.story === id) : undefined;
  const atWork = open?.stage === 'join' || open?.stage === 'recheck' ? undefined : open;
  const isAside = run && run.status !== 'active' && work && work.commit !== work.base;
  return {
    ...shown,
    attempts: story.attempts + (status === 'running' && !work?.isRecheck ? 1 : 0),
    stage: (status === 'running' ? work?.stage : stages.at(-1)?.stage) ?? null,
    harness: atWork?.harness ?? authorOf(story),
    agent: atWork?.name ?? stages.findLast(({ agent }) => agent)?.agent ?? null,
    cost: stages.reduce<number | null>((sum, { cost }) => addCost(sum, cost), null),
    ms: stages.reduce((sum, { ms }) => sum + ms, 0),
    setAside: isAside ? asideBranch(run, story) : null,
    dropped: run ? droppedBranches(run, story) : [],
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
