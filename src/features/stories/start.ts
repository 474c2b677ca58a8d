import type { OperationContext } from '../../core/operations/context';
import { userGit } from '../../data/git/git';
import { freeBranchName } from '../../data/git/worktrees';
import type { Run } from '../../domain/pipeline/run';
import { type Problem, problemOf } from '../../domain/refusal';
import { prepareAutomation } from '../automation/access';
import { ensureRunner } from '../automation/runner/presence';
import { openRunGoal } from '../automation/runs';
import { advance, conclude } from './definition';
import { type Draft, draftRun, hasWork, type RunRequest, remarksOnServer, requireHarnesses } from './draft';
import { moveBranch, publishGoal, taskTitle } from './publish';
import { recommendations } from './retro';
import { liveIds, markLive, readableRun, runIds, saveRun, withRunLock } from './store';

const REMEMBERED_RUNS = 10;

/** The patterns and recommendations from the last runs on this project. */
function earlierFindings(root: string, { settings }: Draft): Pick<Run, 'patterns' | 'recommendations'> {
  const runs = runIds(root)
    .slice(0, REMEMBERED_RUNS)
    .flatMap((id) => readableRun(root, id) ?? []);
  const earlier = runs.filter((run) => run.settings.project === settings.project);
  return {
    patterns: earlier[0]?.patterns ?? [],
    recommendations: recommendations(earlier.flatMap(({ stories }) => stories)),
  };
}

export interface RunPreview {
  draft: Draft;
  /** Why it could not start now. */
  blocked: Problem | undefined;
  findings: Pick<Run, 'patterns' | 'recommendations'>;
}

export function previewRun(request: RunRequest, context: OperationContext): RunPreview {
  const draft = draftRun(request, context);
  let blocked: Problem | undefined;
  try {
    if (hasWork(draft)) requireHarnesses(draft.settings, context);
  } catch (error) {
    blocked = problemOf(error);
  }
  return { draft, blocked, findings: earlierFindings(context.root, draft) };
}

function create(root: string, draft: Draft): Run {
  const { warnings: _warnings, ...fields } = draft;
  const { project } = draft.settings;
  const findings = earlierFindings(root, draft);
  const id = String(openRunGoal(root, draft.title, draft.stories.map(taskTitle)).id);
  // Another workspace, or another machine, may have used this number.
  const isOnRemote = (name: string): boolean =>
    userGit(project)(['for-each-ref', `refs/remotes/*/${name}`]).text !== '';
  const names = { id, uid: crypto.randomUUID(), branch: freeBranchName(project, `agent-loop/${id}`, isOnRemote) };
  const blank = { lease: 0, errors: 0, endedAt: null, cost: null, active: null, stop: null, pushed: null };
  const now = Date.now();
  const start = { version: 1, status: 'active', startedAt: now, head: draft.base } as const;
  const begun = advance({ ...fields, ...names, ...blank, ...findings, ...start });
  const run = saveRun(root, hasWork(draft) ? begun : conclude(begun, now));
  publishGoal(root, run);
  if (run.status === 'active') markLive(root, id);
  moveBranch(run);
  return run;
}

export interface RunWithRemarks {
  run: Run;
  /** Sentences for the user. */
  remarks: string[];
}

/** Starts the drafted run in the background, unless the same stories are under way already. */
export async function startRun(draft: Draft, context: OperationContext): Promise<RunWithRemarks> {
  const { root } = context;
  const remarks = hasWork(draft) ? draft.warnings : ['Every story is done already, so no agent was started.'];
  if (hasWork(draft)) requireHarnesses(draft.settings, context);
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
  return { run, remarks };
}
