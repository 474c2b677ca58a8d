import { type Move, movedPath } from '../../domain/moves';
import { readableRun, runIds, saveRun, withRunLock } from './store';

/** Lets runs be resumed after their project has moved. */
export function relocateRuns(root: string, moves: readonly Move[]): void {
  for (const id of runIds(root)) {
    withRunLock(root, id, () => {
      const run = readableRun(root, id);
      const project = run && movedPath(run.settings.project, moves);
      if (project && project !== run.settings.project)
        saveRun(root, { ...run, settings: { ...run.settings, project } });
    });
  }
}
