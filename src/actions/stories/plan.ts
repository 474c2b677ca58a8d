import { STORY_GLYPHS, storyCounts, storyView } from '../../domain/pipeline/story-view';
import type { Plan } from '../../domain/plan';
import { oneLine } from '../../domain/text';
import { previewRun } from '../../features/stories/control';
import { plannedOrder } from '../../features/stories/definition/picking';
import { hasWork } from '../../features/stories/definition/steps';
import type { RunRequest } from '../../features/stories/draft';
import { patternsPath } from '../../features/stories/patterns';
import { taskTitle } from '../../features/stories/publish';
import type { Context } from '../action';

export function planRun(request: RunRequest, context: Context): Plan {
  const { draft, blocked, findings } = previewRun(request, context);
  const { title, stories, settings, warnings, leftOut } = draft;
  const { project, checks, ladder, reviewer, parallel } = settings;
  const patternsFile = patternsPath(context.root, project);
  const order = plannedOrder(stories);
  const inOrder = stories.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  const lines = [
    settings.from ? 'An agent writes the stories first.' : `${storyCounts(stories)}, in this order:`,
    ...inOrder.map((story) => `  ${STORY_GLYPHS[story.status]} ${oneLine(taskTitle(story), 110)}`),
    ...leftOut.map((story) => `  Left out, as ${story.why}: ${oneLine(taskTitle(story), 100)}`),
    ...Object.entries(checks).flatMap(([check, line]) => (line ? [`The ${check} check: ${line}`] : [])),
    `Ladder: ${ladder.join(', ')}.${reviewer ? ` Reviewer: ${reviewer}.` : ''}`,
    ...(parallel > 1 ? [`Up to ${parallel} stories at once.`] : []),
    ...(settings.temporal ? [`Its commits, and yours that they stand on, travel through ${settings.remote}.`] : []),
    ...(settings.push ? [`At its end, it pushes its branch to ${settings.remote}, which cannot be undone.`] : []),
    ...findings.recommendations.slice(-1),
    ...(findings.patterns.length ? [`Its patterns come from ${patternsFile}.`] : []),
    ...warnings,
  ];
  const views = stories.map((story) => storyView(null, story));
  const data = {
    title,
    target: project,
    checks,
    ladder,
    reviewer,
    parallel,
    order,
    leftOut,
    warnings,
    ...findings,
    patternsFile,
    stories: views,
  };
  return { title: `Run "${title}" on ${project}?`, lines, files: [], blocked, nothingToDo: !hasWork(draft), data };
}
