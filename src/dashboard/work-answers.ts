import { setPriority } from 'node:os';
import { turnResults } from '../core/checks/check-history';
import { type Follower, withBehind } from '../core/fleet/behind';
import { foretellConflicts } from '../core/landing/conflicts';
import { lineTurns, reviewWork } from '../core/work/review';
import { logError } from '../data/os/debug-log';
import { connectToParent } from '../data/os/rpc';
import { LoadedAgent } from '../data/store/loaded-agent';
import { AgentPaths } from '../data/store/paths';
import type { TurnResults } from '../domain/check';
import type { Conflict } from '../domain/conflict';
import { problemOf, problemText } from '../domain/refusal';
import type { FileRef, ReviewedFile, WorkSummary } from '../domain/review';

/** What the dashboard asks of a `work-reader` process. */
export type WorkQuery = { root: string } & (
  | { read: 'summary' | 'diff' | 'files' | 'results'; agent: string }
  | { read: 'turns'; agent: string; file: FileRef }
  | { read: 'behind'; agents: Follower[] }
  | { read: 'conflicts' }
);

export interface WorkAnswer {
  summary?: WorkSummary;
  files?: ReviewedFile[];
  turns?: (number | null)[];
  results?: TurnResults;
  conflicts?: Conflict[];
  behind?: (number | null)[];
  problem?: string;
}

const LOW_PRIORITY = 19;

function answer(query: WorkQuery): WorkAnswer {
  if (query.read === 'conflicts') {
    // Nobody waits for this, so the agents and the keys come first.
    setPriority(LOW_PRIORITY);
    return { conflicts: foretellConflicts(query.root).conflicts };
  }
  if (query.read === 'behind') return { behind: withBehind(query.agents).map(({ behind }) => behind) };
  const agent = new LoadedAgent(new AgentPaths(query.root, query.agent));
  if (query.read === 'turns') return { turns: lineTurns(agent, query.file) };
  if (query.read === 'results') return { results: Object.fromEntries(turnResults(agent)) };
  const { summary, files } = reviewWork(agent, { findsMerged: query.read !== 'diff' });
  return query.read === 'summary' ? { summary } : { summary, files };
}

function read(query: WorkQuery): WorkAnswer {
  try {
    return answer(query);
  } catch (error) {
    logError(`reading the ${query.read} for the dashboard`, error);
    return { problem: problemText(problemOf(error)) };
  }
}

/** It ends when the dashboard lets go of it, after the query at hand, so no scratch folder is left behind. */
export function answerDashboard(): void {
  connectToParent({ read });
}
