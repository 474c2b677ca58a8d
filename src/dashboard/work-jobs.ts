import { lineTurns } from '../core/operations/line-turns';
import { reviewWork } from '../core/operations/review';
import { logError } from '../data/os/debug-log';
import { AgentPaths } from '../data/store/paths';
import { problemOf } from '../domain/refusal';
import type { FileRef, ReviewedFile, WorkSummary } from '../domain/review';

/** What the dashboard asks of its `work-reader` process. With `file` it asks for that file's turns alone. */
export interface WorkJob {
  root: string;
  agent: string;
  withFiles?: boolean;
  file?: FileRef;
}

export interface WorkAnswer {
  summary?: WorkSummary;
  files?: ReviewedFile[];
  turns?: (number | null)[];
  problem?: string;
}

export function answerWorkJob({ root, agent: name, withFiles, file }: WorkJob): WorkAnswer {
  const agent = new AgentPaths(root, name);
  try {
    if (file) return { turns: lineTurns(agent, file) };
    const { summary, files } = reviewWork(agent);
    return withFiles ? { summary, files } : { summary };
  } catch (error) {
    logError(`reading the work of ${name}`, error);
    const { message, hint } = problemOf(error);
    return { problem: `${message} ${hint}` };
  }
}
