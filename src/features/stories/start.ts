import type { OperationContext } from '../../core/runtime/context';
import { freeBranchName } from '../../data/git/branches';
import { fetchedBranchNames } from '../../data/git/remotes';
import { RUN_VERSION, type Run } from '../../domain/pipeline/run';
import { type Problem, problemOf } from '../../domain/refusal';
import { prepareAutomation } from '../automation/access';
import { ensureRunner } from '../automation/runner/presence';
import { openRunGoal } from '../automation/runs';
import { moveBranch } from './branches';
import { advance, conclude, hasWork } from './definition/steps';
import { draftRun, type RunDraft, type RunRequest, remarksOnServer, requireHarnesses } from './draft';
import { addPatterns, readPatterns } from './patterns';
import { publishGoal, taskTitle } from './publish';
import { recommendations } from './retro';
import { liveIds, markLive, readableRun, runIds, saveRun, withRunLock } from './store';

const REMEMBERED_RUNS = 10;

/** The patterns and recommendations from the last runs on this project. */
function earlierFindings(root: string, { settings }: RunDraft): Pick<Run, 'patterns' | 'recommendations'> {
  const runs = runIds(root)
    .slice(0, REMEMBERED_RUNS)
    .flatMap((id) => readableRun(root, id) ?? []);
  const earlier = runs.filter((run) => run.settings.project === settings.project);
  return {
    patterns: readPatterns(root, settings.project) ?? earlier[0]?.patterns ?? [],
    recommendations: recommendations(earlier.flatMap(({ stories }) => stories)),
  };
}

interface RunPreview {
  draft: RunDraft;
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

function create(root: string, draft: RunDraft): Run {
  const { warnings: _warnings, ...fields } = draft;
  const { project } = draft.settings;
  const findings = earlierFindings(root, draft);
  // An earlier release kept them only in its runs.
  if (!readPatterns(root, project)) addPatterns(root, project, findings.patterns);
  const id = String(openRunGoal(root, draft.title, draft.stories.map(taskTitle)).id);
  // Another workspace, or another machine, may have used this number.
  const names = {
    id,
    uid: crypto.randomUUID(),
    branch: freeBranchName(project, `agent-loop/${id}`, fetchedBranchNames(project)),
  };
  const blank = { lease: 0, errors: 0, endedAt: null, cost: null, stop: null, pushed: null, waitsUntil: null };
  const now = Date.now();
  const start = { version: RUN_VERSION, status: 'active', startedAt: now, head: draft.base, isProbed: false } as const;
  const fresh: Run = {
    ...fields,
    ...names,
    ...blank,
    ...findings,
    ...start,
    stages: [],
    open: [],
    limited: {},
    warnings: [],
  };
  const run = saveRun(root, hasWork(draft) ? advance(fresh, now) : conclude(fresh, now));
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
export async function startRun(draft: RunDraft, context: OperationContext): Promise<RunWithRemarks> {
  const { root } = context;
  const remarks = hasWork(draft) ? draft.warnings : ['No story is left to build, so no agent was started.'];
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
