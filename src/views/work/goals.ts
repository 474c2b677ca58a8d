import { type Evidence, type Goal, isLiveGoal } from '../../domain/automation/items';
import { progressText } from '../../domain/automation/words';
import type { FeedData } from '../../domain/feed';
import { itemLine, statusSpan } from '../board/marks';
import { confirming, type List, liveFirst, paragraphs, prose, type Row, tally, visiting } from '../board/rows';
import { gap, type Line, type Span, span } from '../parts/line';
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

function goalRow(goal: Goal): Row {
  const { id, title, reason, agent } = goal;
  const facts = (): Span[] => [span(reason, 'faint'), span(progressText(goal)), statusSpan(goal)];
  return {
    key: `goal ${id}`,
    title: `Goal ${id}`,
    line: (_, width) => itemLine(goal, [span(title)], facts(), width),
    detail: (_, width) => goalDetail(goal, width),
    acts: { agent: visiting(agent), remove: confirming('archive', { action: 'goal archive', input: { id } }) },
  };
}

export function goalList(data: FeedData): List {
  const shown = data.automation.goals.filter(({ status }) => status !== 'archived');
  const goals = liveFirst(shown, isLiveGoal);
  const rows = goals.flatMap((goal) => [
    goalRow(goal),
    ...(data.stories[goal.id] ?? []).map((story) => storyRow(goal.id, story)),
  ]);
  return { title: 'Goals', summary: tally(goals), empty: 'No goals. N adds one.', rows };
}
