import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../../domain/events';
import { type Operation, OperationSchema } from '../../domain/operation';
import { logError } from '../os/debug-log';
import { refuseNewer } from '../os/documents';
import { appendLines, orElse, stampOf, statOf } from '../os/files';
import { textLines } from '../os/lines';
import { withLock } from '../os/lock';

export function operationLogPath(root: string): string {
  return join(root, 'operations.jsonl');
}

/** The operations whose `field` is one of `values`. */
interface OperationFilter {
  field: 'id' | 'agent' | 'agentId';
  values: readonly string[];
}

/** Where each line that holds `text` begins. A long log is searched far quicker than it is parsed. */
function linesWith(bytes: Buffer, text: string): number[] {
  const starts: number[] = [];
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1))
    starts.push(bytes.lastIndexOf('\n', at) + 1);
  return starts;
}

/** One command looks into the log many times. */
let last: { stamp: string; bytes: Buffer; found: Map<string, number[]> } | undefined;

function linesOf(path: string, filter: OperationFilter | undefined): string[] {
  const stamp = `${path} ${stampOf(statOf(path))}`;
  if (last?.stamp !== stamp)
    last = { stamp, bytes: orElse(() => readFileSync(path), Buffer.alloc(0)), found: new Map() };
  const { bytes, found } = last;
  if (!filter) return textLines(bytes);
  const texts = filter.values.map((value) => `${filter.field}":${JSON.stringify(value)}`);
  for (const text of texts) if (!found.has(text)) found.set(text, linesWith(bytes, text));
  // We add nothing after a line of a newer version, so the last line tells whether to refuse the log.
  const starts = new Set([...texts.flatMap((text) => found.get(text) ?? []), bytes.lastIndexOf('\n', -2) + 1]);
  return [...starts]
    .sort((a, b) => a - b)
    .flatMap((start) => textLines(bytes.subarray(start, bytes.indexOf('\n', start) + 1 || undefined)));
}

function parseLine(path: string, line: string): Operation[] {
  const value = parseJson(line);
  refuseNewer(path, value);
  const result = v.safeParse(OperationSchema, value);
  // A crash cut the line short. Its operation was never reported, and its journal adds it again.
  if (!result.success) logError(`reading ${path}`, `a damaged line: ${line.slice(0, 200)}`);
  return result.success ? [result.output] : [];
}

/** The workspace's operations, oldest first. */
export function readOperationLog(root: string, filter?: OperationFilter): Operation[] {
  const path = operationLogPath(root);
  const isWanted = (operation: Operation): boolean => !filter || filter.values.includes(operation[filter.field]);
  return linesOf(path, filter)
    .flatMap((line) => parseLine(path, line))
    .filter(isWanted);
}

/** The last `count` of them. No earlier line is parsed. */
export function readLastOperations(root: string, count: number): Operation[] {
  const path = operationLogPath(root);
  const bytes = orElse(() => readFileSync(path), Buffer.alloc(0));
  const operations: Operation[] = [];
  for (let end = bytes.length; end > 0 && operations.length < count; ) {
    const start = bytes.lastIndexOf('\n', end - 1) + 1;
    operations.unshift(...textLines(bytes.subarray(start, end)).flatMap((line) => parseLine(path, line)));
    end = start - 1;
  }
  return operations;
}

export function hasOperation(root: string, id: string): boolean {
  return readOperationLog(root, { field: 'id', values: [id] }).length > 0;
}

/** Adds the operation, unless it is there already. It is on the disk when this returns. */
export function appendOperation(root: string, operation: Operation): void {
  const path = operationLogPath(root);
  withLock(path, () => {
    if (!hasOperation(root, operation.id)) appendLines(path, [JSON.stringify(operation)], true);
  });
}
