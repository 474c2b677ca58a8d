import { hash } from 'node:crypto';
import { dirname } from 'node:path';
import { orLog } from '../../data/os/debug-log';
import { makeFolder, readText, stampOf, statOf, writePrivate } from '../../data/os/files';
import { cacheFolder, slugOf } from '../../data/os/user-folders';
import type { TailState } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import type { AgentView } from '../../domain/agent-view';
import type { ProcessRef } from '../../domain/process';
import type { Summary } from '../../domain/summary';

/** What readers made of agents' files: a whole fleet in the user's cache, and each agent as its recorder last saw it. */

export type SpecFacts = Pick<
  AgentView,
  'harness' | 'targets' | 'project' | 'worktree' | 'isManaged' | 'base' | 'request' | 'port'
>;

/** What a reader knows of an agent's files. It can be saved, and taken up by a later process. */
export interface ReaderState {
  log: TailState<Summary>;
  specStamp: string;
  spec: SpecFacts;
  saved?: { stamp: string; beyondLog: Partial<AgentState>; older: ProcessRef[] };
  seen?: { stamp: string; turn: number };
}

/** Raise it whenever the same files come to read as another `ReaderState`. A cache of another version is passed over. */
export const CACHE_VERSION = 3;

const SUMMARY_EVERY_BYTES = 32_768;

function header(body: string): string {
  return `${CACHE_VERSION} ${hash('sha1', body)}`;
}

/** Skips validation: the header proves that the file is whole, and the reader checks each part against its source. */
function load<T>(path: string): T | undefined {
  return orLog(`reading ${path}`, () => {
    const [first, body] = readText(path)?.split('\n') ?? [];
    return body && first === header(body) ? JSON.parse(body) : undefined;
  });
}

function save(path: string, value: unknown): void {
  // Without a cache the next start is only slower.
  orLog(`saving ${path}`, () => {
    const body = JSON.stringify(value);
    makeFolder(dirname(path), 0o700);
    writePrivate(path, `${header(body)}\n${body}`);
  });
}

export function loadFleetCache(root: string): Map<string, ReaderState> {
  return new Map(load<[string, ReaderState][]>(cacheFolder(`${slugOf(root)}.json`)));
}

export function saveFleetCache(root: string, states: [string, ReaderState][]): void {
  save(cacheFolder(`${slugOf(root)}.json`), states);
}

export function loadSummary(agent: AgentPaths): ReaderState | undefined {
  const saved = load<ReaderState>(agent.file('summary.cache'));
  // The workspace may be a copy, whose log is another file with the same bytes.
  if (saved && saved.log.stamp !== stampOf(statOf(agent.audit))) saved.log.stamp = '';
  return saved;
}

export function saveSummary(agent: AgentPaths, state: ReaderState): void {
  save(agent.file('summary.cache'), state);
}

/** For a log that has just grown from one size to another. A short log is read faster than a summary is written. */
export function isSummaryDue(from: number, to: number, isAtRest: boolean): boolean {
  const part = (bytes: number): number => Math.floor(bytes / SUMMARY_EVERY_BYTES);
  return part(to) > 0 && (isAtRest || part(from) < part(to));
}
