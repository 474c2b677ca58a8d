import type { Run, Story } from '../../../domain/pipeline/run';
import { newWork, withStory } from './work';

/** Which stories run, and when one joins the run's branch. */

const MOST_PATTERNS = 20;

export function runningStories({ stories }: Run): Story[] {
  return stories.filter(({ status }) => status === 'running');
}

function passedIds(stories: readonly Story[]): Set<string> {
  return new Set(stories.filter(({ status }) => status === 'passed').map(({ id }) => id));
}

/** The pending story of the lowest priority number, then position, whose dependencies have passed and whose wave has come. */
export function firstReady(stories: readonly Story[]): Story | undefined {
  const passed = passedIds(stories);
  const running = Math.min(...stories.flatMap(({ status, wave }) => (status === 'running' ? (wave ?? []) : [])));
  const ready = stories.filter(
    ({ status, dependsOn, wave = running }) =>
      status === 'pending' && wave <= running && dependsOn.every((id) => passed.has(id)),
  );
  const rank = ({ priority }: Story): number => priority ?? Number.MAX_VALUE;
  return ready.find(({ work }) => work) ?? ready.toSorted((a, b) => rank(a) - rank(b))[0];
}

/** The order in which the stories would run if all of them passed. */
export function plannedOrder(stories: readonly Story[]): string[] {
  const left = stories.map((story) => ({ ...story }));
  const order: string[] = [];
  for (let story = firstReady(left); story; story = firstReady(left)) {
    story.status = 'passed';
    order.push(story.id);
  }
  return order;
}

export function begunCount({ stories }: Run): number {
  return stories.filter(({ stages, status }) => stages.length || status === 'running').length;
}

/** A skipped story with only tests is checked again if those failed at first: a later story may have made them pass. */
function needsRecheck({ head }: Run, { status, work }: Story): boolean {
  if (status !== 'skipped' || !work?.tests || work.isRecheck || work.conflicts.length) return false;
  return work.commit !== work.tests || ((work.wasRed || work.hasCode) && head !== work.base);
}

function freeSlot(run: Run): number {
  const taken = new Set(runningStories(run).map(({ slot }) => slot));
  let slot = 0;
  while (taken.has(slot)) slot++;
  return slot;
}

function skipUnreachable(run: Run): Run {
  const passed = passedIds(run.stories);
  const skip = (story: Story): Story => {
    const unmet = story.dependsOn.filter((id) => !passed.has(id)).join(', ');
    return { ...story, status: 'skipped', verdict: `It depends on ${unmet}, which did not pass.` };
  };
  return { ...run, stories: run.stories.map((story) => (story.status === 'pending' ? skip(story) : story)) };
}

/** Starts stories until `parallel` of them run. Skipped ones are rechecked alone, once nothing else can run. */
export function startStories(before: Run): Run {
  const { parallel, maxStories } = before.settings;
  let run = before;
  let ready = firstReady(run.stories);
  while (ready && runningStories(run).length < parallel && (ready.work || begunCount(run) < maxStories)) {
    run = withStory(run, { ...ready, status: 'running', slot: freeSlot(run), work: ready.work ?? newWork(run.head) });
    ready = firstReady(run.stories);
  }
  if (runningStories(run).length) return run;
  const again = run.stories.find((story) => needsRecheck(run, story));
  if (!again?.work) return ready ? run : skipUnreachable(run);
  const work = { ...again.work, stage: 'recheck', isRecheck: true, begunAt: null } as const;
  return withStory(run, { ...again, status: 'running', slot: 0, work });
}

/**
 * A story passes only here. The judge has approved it, and it sits on the run's head, so the checks have passed on the
 * very commit that becomes the new head. The head stays while another story is being put on top of it.
 */
export function landApproved(run: Run): Run {
  const story = runningStories(run).find(({ work }) => work?.stage === 'join' && work.base === run.head);
  if (!story?.work || run.open.some(({ stage }) => stage === 'join')) return run;
  const { commit, isRecheck, patterns: learned } = story.work;
  const patterns = [...new Set([...learned, ...run.patterns])].slice(0, MOST_PATTERNS);
  const attempts = story.attempts + (isRecheck ? 0 : 1);
  return withStory({ ...run, head: commit, patterns }, { ...story, status: 'passed', attempts, work: null });
}
