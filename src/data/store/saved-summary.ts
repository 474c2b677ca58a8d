import { parseJson } from '../../domain/events';
import type { Summary } from '../../domain/summary';
import { logError } from '../os/debug-log';
import { readText, writePrivate } from '../os/files';
import { AuditTail, type TailState } from './audit-tail';
import type { AgentPaths } from './paths';
import { summaryFold } from './summary-fold';

/** The recorder keeps a summary of the log beside it, so that a reader with no cache has only the log's end to read. */

/** Set by the build to a digest of the source, so no build ever reads the summary of another. */
declare const BUILD_ID: string;

const EVERY_BYTES = 32_768;

/** It needs no validation: this build wrote it in one step, and `AuditTail` checks that it fits the log. */
export function readSavedSummary(agent: AgentPaths): TailState<Summary> | undefined {
  try {
    const [build, body = ''] = readText(agent.file('summary.cache'))?.split('\n') ?? [];
    return build === BUILD_ID ? (parseJson(body) as TailState<Summary> | undefined) : undefined;
  } catch (error) {
    logError("reading a log's summary", error);
    return undefined;
  }
}

/** For a log that has just grown from one size to another. Most calls do nothing. */
export function renewSavedSummary(agent: AgentPaths, from: number, to: number): void {
  if (Math.floor(from / EVERY_BYTES) === Math.floor(to / EVERY_BYTES)) return;
  try {
    const tail = new AuditTail(agent.audit, summaryFold, readSavedSummary(agent));
    tail.refresh();
    writePrivate(agent.file('summary.cache'), `${BUILD_ID}\n${JSON.stringify({ ...tail.state, stamp: '' })}`);
  } catch (error) {
    logError("saving a log's summary", error);
  }
}
