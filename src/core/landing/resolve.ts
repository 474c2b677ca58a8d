import type { AgentPaths } from '../../data/store/paths';
import type { Target } from '../../domain/agent';
import type { CheckResult } from '../../domain/check';
import { type Problem, problemOf } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import type { Harnesses } from '../harness/harness';
import { deliver } from '../runtime/send';
import { failureReport, OUR_WORDS } from '../runtime/send-failure';
import { takeIn } from './take-in';

/** Hands a conflict, or a failure of the merged result, to the agent. */

export interface Resolving {
  conflicts: string[];
  /** What the agent is asked to do. */
  prompt: string;
  /** Why that could not be sent. */
  unsent?: Problem;
}

function promptFor(path: string, conflicts: readonly string[], failure: CheckResult | undefined): string {
  const opening = `${OUR_WORDS} The project has changed, and its changes are now merged into your files in ${path}. Read a file again before you edit it.`;
  if (!conflicts.length) return failure ? `${opening} With both together, ${failureReport(failure)}` : opening;
  return [
    opening,
    `They conflict with your work in: ${listSome(conflicts, 100)}.`,
    "Between git's conflict markers, HEAD is your side and theirs-side is the project's. A file without markers is binary, or one side deleted or moved it.",
    'Resolve each conflict so that both changes work, and remove every marker. You need not commit.',
  ].join('\n');
}

export function askToResolve(
  agent: AgentPaths,
  { path }: Target,
  conflicts: string[],
  harnesses: Harnesses,
  failure?: CheckResult,
): Resolving {
  const resolving = { conflicts, prompt: promptFor(path, conflicts, failure) };
  try {
    deliver(agent, harnesses, { text: resolving.prompt });
    return resolving;
  } catch (error) {
    return { ...resolving, unsent: problemOf(error) };
  }
}

/** `failure` is that of the checks on the merged result, where that is what needs mending. */
export async function handToAgent(
  agent: AgentPaths,
  worktree: Target,
  harnesses: Harnesses,
  failure?: CheckResult,
): Promise<Resolving> {
  const { conflicts } = await takeIn(agent, { worktree, label: `took in ${worktree.project}, to resolve` });
  return askToResolve(agent, worktree, conflicts, harnesses, failure);
}
