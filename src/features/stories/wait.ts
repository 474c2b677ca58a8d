import type { OperationContext } from '../../core/runtime/context';
import { stampOf, statOf } from '../../data/os/files';
import { waitUntil } from '../../data/os/waiting';
import type { Run } from '../../domain/pipeline/run';
import { reviveRunner } from '../automation/runner/presence';
import { summaryOf } from './retro';
import { isLive, requireRun, runFile } from './store';

/** Gives the run once it has ended. Meanwhile it reports progress, and restarts a runner that was killed. */
export async function waitForRun(id: string, { root, progress }: OperationContext): Promise<Run> {
  let seen = '';
  let polls = 0;
  const hasEnded = (): boolean => {
    if (!isLive(root, id)) return true;
    if (++polls % 20 === 0) reviveRunner(root);
    const stamp = stampOf(statOf(runFile(root, id, 'run.json')));
    if (stamp === seen) return false;
    seen = stamp;
    const run = requireRun(root, id);
    progress(`Goal ${id}: ${summaryOf(run)} ${run.open.map(({ name }) => name).join(', ')}`.trim());
    return false;
  };
  await waitUntil(hasEnded, Number.POSITIVE_INFINITY, 100);
  return requireRun(root, id);
}
