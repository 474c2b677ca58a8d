import { orLog } from '../../data/os/debug-log';
import { readText, stampOf, statOf, writePrivate } from '../../data/os/files';
import type { AgentPaths } from '../../data/store/paths';
import type { ReaderState } from './agent-reader';

/** The recorder saves what a reader would make of the agent's files, so that one with no cache reads only what is newer. */

/** The format of a `ReaderState`, here and in the fleet's cache. Raise it whenever the same files come to read as another. */
export const CACHE_VERSION = 1;

const EVERY_BYTES = 32_768;

/** It needs no validation: it was written in one step, and the reader checks each part against its file. */
export function readSavedSummary(agent: AgentPaths): ReaderState | undefined {
  return orLog("reading an agent's summary", () => {
    const [version, body = ''] = readText(agent.file('summary.cache'))?.split('\n') ?? [];
    if (Number(version) !== CACHE_VERSION) return undefined;
    const saved: ReaderState = JSON.parse(body);
    // The workspace may be a copy, whose log is another file with the same bytes.
    if (saved.log.stamp !== stampOf(statOf(agent.audit))) saved.log.stamp = '';
    return saved;
  });
}

/** For a log that has just grown from one size to another. A short log is read faster than a summary is written. */
export function isSummaryDue(from: number, to: number, isAtRest: boolean): boolean {
  return to >= EVERY_BYTES && (isAtRest || Math.floor(from / EVERY_BYTES) < Math.floor(to / EVERY_BYTES));
}

export function saveSummary(agent: AgentPaths, state: ReaderState): void {
  orLog("saving an agent's summary", () =>
    writePrivate(agent.file('summary.cache'), `${CACHE_VERSION}\n${JSON.stringify(state)}`),
  );
}
