import { readHistory } from '../core/history/log';
import { stampOf, statOf } from '../data/os/files';
import { operationLogPath } from '../data/store/operation-log';
import { trashFolder } from '../data/store/trash';
import { trashRows } from '../data/store/trash-index';
import type { Source, SourceContext } from './source';

/** Follows the log of operations, and the trash. */
export class OperationsSource implements Source {
  private readonly context: SourceContext;
  private stamp: string | undefined;

  constructor(context: SourceContext) {
    this.context = context;
    context.watch(operationLogPath(context.workspace.root), () => this.poll());
  }

  /** The first frame does not wait for this, so the screen that needs it asks. */
  show(): void {
    this.poll();
  }

  poll(): void {
    const { root } = this.context.workspace;
    const stamp = [operationLogPath(root), trashFolder(root)].map((path) => stampOf(statOf(path))).join();
    if (stamp === this.stamp) return;
    const trash = trashRows(root).flatMap(({ name }) => name || []);
    this.context.publish({ operations: readHistory(root), trash });
    this.stamp = stamp;
  }
}
