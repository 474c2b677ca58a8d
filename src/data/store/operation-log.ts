import { closeSync, fsyncSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { type Operation, OperationSchema } from '../../domain/operation';
import { logError } from '../os/debug-log';
import { appendLines, orElse } from '../os/files';
import { textLines } from '../os/lines';
import { withLock } from '../os/lock';
import { refuseNewer } from './documents';

export function operationLogPath(root: string): string {
  return join(root, 'operations.jsonl');
}

/** Every operation of the workspace, oldest first. */
export function readOperationLog(root: string): Operation[] {
  const path = operationLogPath(root);
  return textLines(orElse(() => readFileSync(path), Buffer.alloc(0))).flatMap((line) => {
    const value = parseJson(line);
    refuseNewer(path, value);
    const result = v.safeParse(OperationSchema, value);
    // A crash cut the line short. Its operation was never reported, and its journal adds it again.
    if (!result.success) logError(`reading ${path}`, `a damaged line: ${line.slice(0, 200)}`);
    return result.success ? [result.output] : [];
  });
}

/** Adds the operation, unless it is there already. It is on the disk when this returns. */
export function appendOperation(root: string, operation: Operation): void {
  const path = operationLogPath(root);
  withLock(path, () => {
    if (readOperationLog(root).some(({ id }) => id === operation.id)) return;
    appendLines(path, [JSON.stringify(operation)]);
    const fd = openSync(path, 'r');
    try {
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
  });
}
