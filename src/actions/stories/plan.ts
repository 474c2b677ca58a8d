import { STORY_GLYPHS, storyCounts, storyView } from '../../domain/pipeline/story-view';
import type { Plan } from '../../domain/plan';
import { oneLine } from '../../domain/text';
import { plannedOrder } from '../../features/stories/definition';
import { hasWork, type RunRequest } from '../../features/stories/draft';
import { taskTitle } from '../../features/stories/publish';
import { previewRun } from '../../features/stories/start';
import type { Context } from '../action';

export function planRun(request: RunRequest, context: Context): Plan {
  const { draft, blocked, findings } = previewRun(request, context);
  const { title, stories, settings, warnings } = draft;
  const { project, checks, ladder, reviewer } = settings;
  const order = plannedOrder(stories);
  const inOrder = stories.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  const lines = [
    settings.from ? 'An agent writes up to 6 stories first.' : `${storyCounts(stories)}, in this order:`,
    ...inOrder.map((story) => `  ${STORY_GLYPHS[story.status]} ${oneLine(taskTitle(story), 110)}`),
    ...Object.entries(checks).flatMap(([check, line]) => (line ? [`The ${check} check: ${line}`] : [])),
    `Ladder: ${ladder.join(', ')}.${reviewer ? ` Reviewer: ${reviewer}.` : ''}`,
    ...findings.recommendations.slice(-1),
    ...warnings,
  ];
  const views = stories.map((story) => storyView(null, story));
  const data = { title, target: project, checks, ladder, reviewer, order, warnings, ...findings, stories: views };
  return { title: `Run "${title}" on ${project}?`, lines, files: [], blocked, nothingToDo: !hasWork(draft), data };
}
