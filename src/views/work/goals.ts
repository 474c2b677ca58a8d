import { type Evidence, type Goal, isLiveGoal } from '../../domain/automation/items';
import { progressText } from '../../domain/automation/words';
import type { FeedData } from '../../domain/feed';
import type { StoryView } from '../../domain/pipeline/story-view';
import { itemLine, statusSpan } from '../board/marks';
import { confirming, type List, liveFirst, paragraphs, prose, type Row, tally, visiting } from '../board/rows';
import { gap, type Line, type Span, span } from '../parts/line';
import { isStalled, runActs } from './runs';
import { storyRow } from './stories';

function evidenceLines({ criterion, holds, detail }: Evidence, width: number): Line[] {
  const mark = holds ? span('✓ ', 'good') : span('· ', 'faint');
  return prose(`${criterion}: ${detail}`, width - 2).map((line, at) => [at ? gap(2) : mark, ...line]);
}

function goalDetail(goal: Goal, width: number): Line[] {
  const { title, status, reason, evidence, lastCheck } = goal;
  return paragraphs(
    [
      ...prose(title, width, 'strong'),
      ...prose(reason ? `${status}: ${reason}` : status, width, statusSpan(goal).tone),
    ],
    evidence.flatMap((one) => evidenceLines(one, width)),
    prose(lastCheck?.output && `The check last printed:\n${lastCheck.output}`, width, 'faint'),
  );
}

function goalRow(goal: Goal, acts: Row['acts']): Row {
  const { id, title, reason, agent } = goal;
  const facts = (): Span[] => [span(reason, 'faint'), span(progressText(goal)), statusSpan(goal)];
  return {
    key: `goal ${id}`,
    title: `Goal ${id}`,
    line: (_, width) => itemLine(goal, [span(title)], facts(), width),
    detail: (_, width) => goalDetail(goal, width),
    acts: {
      ...acts,
      agent: visiting(agent),
      remove: confirming('archive', { action: 'goal archive', input: { id, rm: goal.run } }),
    },
  };
}

export function goalList(data: FeedData): List {
  const shown = data.automation.goals.filter(({ status }) => status !== 'archived');
  const goals = liveFirst(shown, isLiveGoal);
  const { hasRunner } = data.automation;
  const rows = goals.flatMap((goal) => {
    const stories = data.stories[goal.id] ?? [];
    const acts = runActs(goal, stories, hasRunner);
    if (!isStalled(goal, hasRunner))
      return [goalRow(goal, acts), ...stories.map((story) => storyRow(goal.id, story, acts))];
    const atRest = stories.map(
      (story): StoryView => (story.status === 'running' ? { ...story, status: 'pending' } : story),
    );
    const stalled: Goal = { ...goal, status: 'blocked', reason: 'Nothing drives it. r resumes it.' };
    return [goalRow(stalled, acts), ...atRest.map((story) => storyRow(goal.id, story, acts))];
  });
  return { title: 'Goals', summary: tally(goals), empty: 'No goals. N adds one.', rows };
}
