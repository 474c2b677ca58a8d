import { userGit } from '../../data/git/git';
import { freeName } from '../../domain/names';
import type { Run } from '../../domain/pipeline/run';
import { STORY_GLYPHS, storyCounts, storyView } from '../../domain/pipeline/story-view';
import type { Plan } from '../../domain/plan';
import { type Problem, problemOf } from '../../domain/refusal';
import { oneLine } from '../../domain/text';
import { prepareAutomation } from '../../features/automation/access';
import { ensureRunner } from '../../features/automation/runner/presence';
import { openRunGoal } from '../../features/automation/runs';
import { advance, conclude, plannedOrder } from '../../features/stories/definition';
import { moveBranch, publishGoal, taskTitle } from '../../features/stories/publish';
import { recommendations } from '../../features/stories/retro';
import { liveIds, markLive, readableRun, runIds, saveRun, withRunLock } from '../../features/stories/store';
import type { Context, Result } from '../action';
import { type Draft, draftRun, hasWork, remarksOnServer, requireCast } from './draft';
import { reportAtEnd, reportOf } from './report';
import type { Request } from './request';

const REMEMBERED_RUNS = 10;

/** What the last runs on this project have taught. */
function lessons(root: string, { settings }: Draft): Pick<Run, 'patterns' | 'recommendations'> {
  const runs = runIds(root)
    .slice(0, REMEMBERED_RUNS)
    .flatMap((id) => readableRun(root, id) ?? []);
  const earlier = runs.filter((run) => run.settings.project === settings.project);
  return {
    patterns: earlier[0]?.patterns ?? [],
    recommendations: recommendations(earlier.flatMap(({ stories }) => stories)),
  };
}

export function planRun(request: Request, context: Context): Plan {
  const draft = draftRun(request, context);
  const { title, stories, settings, warnings } = draft;
  const { project, checks, ladder, reviewer } = settings;
  let blocked: Problem | undefined;
  try {
    if (hasWork(draft)) requireCast(settings, context);
  } catch (error) {
    blocked = problemOf(error);
  }
  const order = plannedOrder(stories);
  const inOrder = stories.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
  const learnt = lessons(context.root, draft);
  const lines = [
    settings.from ? 'An agent writes up to 6 stories first.' : `${storyCounts(stories)}, in this order:`,
    ...inOrder.map((story) => `  ${STORY_GLYPHS[story.status]} ${oneLine(taskTitle(story), 110)}`),
    ...Object.entries(checks).flatMap(([check, line]) => (line ? [`The ${check} check: ${line}`] : [])),
    `Ladder: ${ladder.join(', ')}.${reviewer ? ` Reviewer: ${reviewer}.` : ''}`,
    ...learnt.recommendations.slice(-1),
    ...warnings,
  ];
  const views = stories.map((story) => storyView(null, story));
  const data = { title, target: project, checks, ladder, reviewer, order, warnings, ...learnt, stories: views };
  return { title: `Run "${title}" on ${project}?`, lines, files: [], blocked, nothingToDo: !hasWork(draft), data };
}

function create(root: string, draft: Draft): Run {
  const { warnings: _warnings, ...fields } = draft;
  const learnt = lessons(root, draft);
  const id = String(openRunGoal(root, draft.title, draft.stories.map(taskTitle)).id);
  // Another workspace, or another machine, may have used this number.
  const isTaken = (name: string): boolean =>
    userGit(draft.settings.project)(['for-each-ref', `refs/heads/${name}`, `refs/remotes/*/${name}`]).text !== '';
  const names = { id, uid: crypto.randomUUID(), branch: freeName(`agent-loop/${id}`, isTaken) };
  const blank = { lease: 0, errors: 0, endedAt: null, cost: null, active: null, stop: null, pushed: null };
  const now = Date.now();
  const start = { version: 1, status: 'active', startedAt: now, head: draft.base } as const;
  const begun = advance({ ...fields, ...names, ...blank, ...learnt, ...start });
  const run = saveRun(root, hasWork(draft) ? begun : conclude(begun, now));
  publishGoal(root, run);
  if (run.status === 'active') markLive(root, id);
  moveBranch(run);
  return run;
}

export async function startRun(request: Request, context: Context): Promise<Result> {
  const { root } = context;
  const draft = draftRun(request, context);
  const remarks = hasWork(draft) ? draft.warnings : ['Every story is done already, so no agent was started.'];
  if (hasWork(draft)) requireCast(draft.settings, context);
  if (hasWork(draft)) remarks.push(...(await remarksOnServer(root, draft.settings.temporal)));
  prepareAutomation(context.workspace);
  const run = withRunLock(root, null, () => {
    const live = liveIds(root).flatMap((id) => readableRun(root, id) ?? []);
    const twin = live.find(({ fingerprint, status }) => fingerprint === draft.fingerprint && status === 'active');
    if (twin) remarks.push(`These stories are under way already, as goal ${twin.id}. It goes on as it was started.`);
    return twin ?? create(root, draft);
  });
  if (run.status === 'active' && !ensureRunner(root))
    remarks.push('It starts once `mission-control runner` is run outside this sandbox.');
  return request.wait ? reportAtEnd(context, run.id, remarks) : reportOf(context, run, remarks);
}
