import { viewAgent } from '../../core/agent/agent-reader';
import type { OperationContext } from '../../core/operations/context';
import { stopAgent } from '../../core/runtime/control';
import { userGit } from '../../data/git/git';
import { killProcessTree } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { addCost, type Run, type RunSettings } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';
import { ensureRunner } from '../automation/runner/presence';
import { Store } from '../automation/store';
import { conclude, next, reopen } from './definition';
import { remarksOnServer, requireHarnesses } from './draft';
import { branchTip, moveBranch, publishEnd, publishGoal } from './publish';
import type { RunWithRemarks } from './start';
import { agentsOfStep, costOfAgents } from './steps/agent';
import { isLive, markLive, requireRun, saveRun, withRunLock } from './store';
import { isAncestor } from './worktree';

const GRACE_MS = 10_000;
const TEMPORAL_MS = 60_000;

function isOpen({ status }: Run): boolean {
  return status === 'active' || status === 'blocked';
}

export async function cancelRun(id: string, context: OperationContext): Promise<RunWithRemarks> {
  const { root, progress } = context;
  requireRun(root, id);
  const before = withRunLock(root, id, () => {
    const run = requireRun(root, id);
    if (isOpen(run))
      publishGoal(root, saveRun(root, conclude({ ...run, status: 'cancelled', stop: null }, Date.now())));
    return run;
  });
  if (!isOpen(before)) return { run: before, remarks: ['It had ended already.'] };
  const step = next(before);
  const agents = step && !before.settings.temporal ? agentsOfStep(root, before.uid, step.name) : [];
  progress('Ending its agents and checks');
  await Promise.all([
    ...agents.filter((agent) => viewAgent(agent).status !== 'done').map(stopAgent),
    killProcessTree({ tag: before.uid, roots: [], graceMs: GRACE_MS }),
  ]);
  // Only the run's engine can tell Temporal, and the runner starts one if none is alive.
  if (isLive(root, id)) ensureRunner(root);
  await waitUntil(() => !isLive(root, id), before.settings.temporal ? TEMPORAL_MS : GRACE_MS);
  const run = withRunLock(root, id, () => {
    const current = requireRun(root, id);
    if (current.status === 'active') return current;
    const paid = saveRun(root, { ...current, cost: addCost(current.cost, costOfAgents(agents)) });
    publishEnd(root, paid);
    return paid;
  });
  return { run, remarks: [] };
}

interface ResumeRequest {
  maxStories?: number;
  maxCost?: number;
  retrySkipped: boolean;
}

/** Commits that a person added to the branch are built on. */
function headFor(run: Run): string {
  const tip = branchTip(run);
  return tip && isAncestor(userGit(run.settings.project), run.head, tip) ? tip : run.head;
}

export async function resumeRun(
  id: string,
  request: ResumeRequest,
  context: OperationContext,
): Promise<RunWithRemarks> {
  const { root } = context;
  const { maxStories, maxCost, retrySkipped } = request;
  const limits: Partial<RunSettings> = { ...(maxStories && { maxStories }), ...(maxCost && { maxCost }) };
  const { temporal } = requireRun(root, id).settings;
  if (new Store(root).read().goals.items.some((goal) => goal.id === Number(id) && goal.status === 'archived'))
    throw new Refusal('not_a_run', `Goal ${id} is archived.`, 'Start a new run with `mission-control goal run`.');
  const remarks = await remarksOnServer(root, temporal);
  const run = withRunLock(root, id, () => {
    const before = requireRun(root, id);
    const { status, pushed } = before;
    if (status === 'active' && (Object.keys(limits).length || retrySkipped))
      throw new Refusal('busy', `Goal ${id} is under way.`, 'Cancel it first, then resume it with these flags.');
    if ((status === 'satisfied' || (status === 'failed' && !retrySkipped)) && pushed?.ok !== false) {
      remarks.push('It has ended, and nothing is left to resume.');
      return before;
    }
    const after = status === 'active' ? before : reopen(before, { limits, head: headFor(before), retrySkipped });
    requireHarnesses(after.settings, context);
    if (status !== 'active') moveBranch(after);
    markLive(root, id);
    publishGoal(root, saveRun(root, after));
    return after;
  });
  if (run.status === 'active') ensureRunner(root);
  return { run, remarks };
}
