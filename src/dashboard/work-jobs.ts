import { setPriority } from 'node:os';
import { turnResults } from '../core/checks/check-history';
import { foretellConflicts } from '../core/landing/conflicts';
import { lineTurns } from '../core/work/line-turns';
import { reviewWork } from '../core/work/review';
import { logError } from '../data/os/debug-log';
import { LoadedAgent } from '../data/store/loaded-agent';
import { AgentPaths } from '../data/store/paths';
import type { TurnResults } from '../domain/check';
import type { Conflict } from '../domain/conflict';
import { problemOf, problemText } from '../domain/refusal';
import type { FileRef, ReviewedFile, WorkSummary } from '../domain/review';

/** What the dashboard asks of a `work-reader` process. */
export type WorkJob = { root: string } & (
  | { read: 'summary' | 'diff' | 'files' | 'results'; agent: string }
  | { read: 'turns'; agent: string; file: FileRef }
  | { read: 'conflicts' }
);

export interface WorkAnswer {
  summary?: WorkSummary;
  files?: ReviewedFile[];
  turns?: (number | null)[];
  results?: TurnResults;
  conflicts?: Conflict[];
  problem?: string;
}

const LOW_PRIORITY = 19;

function answer(job: WorkJob): WorkAnswer {
  if (job.read === 'conflicts') {
    // Nobody waits for this, so the agents and the keys come first.
    setPriority(LOW_PRIORITY);
    return { conflicts: foretellConflicts(job.root).conflicts };
  }
  const agent = new LoadedAgent(new AgentPaths(job.root, job.agent));
  if (job.read === 'turns') return { turns: lineTurns(agent, job.file) };
  if (job.read === 'results') return { results: Object.fromEntries(turnResults(agent)) };
  const { summary, files } = reviewWork(agent, { findsMerged: job.read !== 'diff' });
  return job.read === 'summary' ? { summary } : { summary, files };
}

export function answerWorkJob(job: WorkJob): WorkAnswer {
  try {
    return answer(job);
  } catch (error) {
    logError(`reading the ${job.read} for the dashboard`, error);
    return { problem: problemText(problemOf(error)) };
  }
}
