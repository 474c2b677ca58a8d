import { logError } from '../../data/os/debug-log';
import { readText, stampOf, statOf, writePrivate } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { ReaderState } from './agent-reader';

/** The recorder saves what a reader would make of the agent's files, so that one with no cache reads only what is newer. */

/** Set by the build to a digest of the source, so no build ever reads the summary of another. */
declare const BUILD_ID: string;

const EVERY_BYTES = 32_768;

/** It needs no validation: this build wrote it in one step, and the reader checks each part against its file. */
export function readSavedSummary(agent: AgentPaths): ReaderState | undefined {
  try {
    const [build, body = ''] = readText(agent.file('summary.cache'))?.split('\n') ?? [];
    if (build !== BUILD_ID) return undefined;
    const saved: ReaderState = JSON.parse(body);
    // The workspace may be a copy, whose log is another file with the same bytes.
    if (saved.log.stamp !== stampOf(statOf(agent.audit))) saved.log.stamp = '';
    return saved;
  } catch (error) {
    logError("reading an agent's summary", error);
    return undefined;
  }
}

/** For a log that has just grown from one size to another. A short log is read faster than a summary is written. */
export function isSummaryDue(from: number, to: number, isAtRest: boolean): boolean {
  return to >= EVERY_BYTES && (isAtRest || Math.floor(from / EVERY_BYTES) < Math.floor(to / EVERY_BYTES));
}

export function saveSummary(agent: AgentPaths, state: ReaderState): void {
  try {
    writePrivate(agent.file('summary.cache'), `${BUILD_ID}\n${JSON.stringify(state)}`);
  } catch (error) {
    logError("saving an agent's summary", error);
  }
}
