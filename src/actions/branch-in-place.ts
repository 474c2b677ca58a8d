import { branchAtRequest, branchHere, requireNewBranch } from '../core/restore/branch-in-place';
import { interruptAndRestore, planRollback, type RestoreRequest } from '../core/restore/rollback';
import type { AgentPaths } from '../data/store/paths';
import type { Point } from '../domain/checkpoint';
import type { Plan } from '../domain/plan';
import { pointName } from '../domain/timeline';
import type { Context, Result } from './action';
import { command } from './inputs';
import { restorePlan, restoreResult } from './restore-wording';

interface InPlace {
  agent: AgentPaths;
  name: string;
  /** Without one, the agent stays where it stands. */
  turn: Point | undefined;
  keepConflicts: boolean;
  force: boolean;
}

function requestAt({ agent, name, keepConflicts, force }: InPlace, point: Point, { cwd }: Context): RestoreRequest {
  return branchAtRequest(agent, name, point, { only: [], keep: [], keepConflicts, force, cwd });
}

export function planInPlace(input: InPlace, context: Context): Plan {
  const { agent, name, turn } = input;
  const title = `Move ${agent.name} onto a new branch ${name}`;
  if (turn !== undefined) {
    return restorePlan(
      `${title}, at ${pointName(turn)}?`,
      planRollback(requestAt(input, turn, context), context.harnesses),
    );
  }
  requireNewBranch(agent, name);
  return { title: `${title}?`, lines: ['No file changes.'], files: [] };
}

export async function branchInPlace(input: InPlace, context: Context, approved?: Plan): Promise<Result> {
  const { agent, name, turn } = input;
  const message = `${agent.name} is on the new branch ${name}.`;
  if (turn !== undefined) {
    return restoreResult(message, await interruptAndRestore(() => requestAt(input, turn, context), context, approved));
  }
  await branchHere(agent, name);
  return { message, data: { agent: agent.name }, next: [command('log', agent.name)] };
}
