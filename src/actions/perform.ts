import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { renewOlderCopy } from '../core/harness/install/copy';
import { slimOldTrash } from '../core/lifecycle/trash/slim';
import { awaitStart } from '../core/record/checkpoint';
import { catchUp } from '../core/upkeep/finish';
import { logError, orLog } from '../data/os/debug-log';
import { tidyNotes } from '../data/store/notes';
import { tidySentPrompts } from '../data/store/sent-prompts';
import { unfinishedOperations } from '../data/store/unfinished';
import { findAgent, type Workspace } from '../data/store/workspace';
import { ruleOf } from '../domain/availability';
import type { Plan } from '../domain/plan';
import { problemOf, Refusal, refuse, usageError } from '../domain/refusal';
import { renewOlderRunner } from '../features/automation/runner/presence';
import { HARNESSES } from '../harnesses/list';
import { type Action, type Context, nameOf, type Result } from './action';
import { placeOf } from './place';

/** The one path from any front end to an action. */

export function makeContext(
  workspace: string | Workspace | undefined,
  progress: Context['progress'],
  atTerminal?: Context['atTerminal'],
): Context {
  return Object.assign(placeOf(workspace), { harnesses: HARNESSES, progress, atTerminal });
}

function parseInput(action: Action, raw: unknown): unknown {
  const result = v.safeParse(action.input, raw);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const key = String(issue.path?.[0]?.key ?? '');
  const isArgument = new RegExp(`[<[]${key}\\W`).test(action.usage);
  const label = isArgument ? key.toUpperCase() : `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const cause = key ? `${label}: ${issue.message}` : issue.message;
  throw usageError(`${cause.slice(0, 300)}.`, `For example: mission-control ${action.examples[0]}`);
}

/** undefined for a command that runs outside any workspace, as `setup` can. */
function rootIfAny(context: Context): string | undefined {
  return orLog('looking for unfinished operations', () => context.root);
}

function tidyUp(root: string): void {
  slimOldTrash(root);
  // What was typed for an agent follows it out of the trash, and goes when it is deleted for good.
  orLog('tidying the notes of removed agents', () => tidyNotes(root));
  orLog('tidying the history of prompts', () => tidySentPrompts(root));
}

/** A command that changes anything first finishes what a killed one left, and says so, whatever becomes of itself. */
async function applyChange(action: Action, input: unknown, context: Context, approved?: Plan): Promise<Result> {
  const root = rootIfAny(context);
  if (root) await renewOlderRunner(root).catch((error) => logError('replacing an older runner', error));
  const told = root ? catchUp(root, context.harnesses, (agent) => action.settlesItself?.(input, agent) === true) : [];
  try {
    const result = await action.apply(input, context, approved);
    if (root) tidyUp(root);
    return told.length ? { ...result, message: [...told, result.message].join('\n') } : result;
  } catch (error) {
    if (!told.length) throw error;
    const { code, message, hint } = problemOf(error);
    throw new Refusal(code, [...told, message].join('\n'), hint);
  }
}

export interface Prepared {
  overwrites: boolean;
  asksIfAttended: boolean;
  /** What is unfinished, and how to finish or reverse it. It only looks. */
  warnings(): string[];
  plan(): Promise<Plan | undefined>;
  apply(approved?: Plan): Promise<Result>;
}

export function prepare(action: Action, raw: unknown, context: Context): Prepared {
  const input = parseInput(action, raw);
  const rule = ruleOf(nameOf(action));
  if (rule && v.is(v.object({ agent: v.string() }), input)) {
    const agent = findAgent(context.root, input.agent);
    awaitStart(agent);
    const problem = rule(viewAgent(agent));
    if (problem) refuse(problem);
  }
  return {
    overwrites: action.effect === 'overwrites' || action.overwrites?.(input) === true,
    asksIfAttended: action.asksIfAttended?.(input) === true,
    warnings(): string[] {
      // `status` shows them among its own.
      const root = action.hidden || nameOf(action) === 'status' ? undefined : rootIfAny(context);
      return root ? unfinishedOperations(root).map(({ warning }) => warning) : [];
    },
    plan: async () => action.plan?.(input, context),
    async apply(approved): Promise<Result> {
      // `setup` renews the copy too, but as a step of its plan.
      if (action.effect !== 'reads' && nameOf(action) !== 'setup') renewOlderCopy();
      if (action.effect === 'reads' || action.hidden) return action.apply(input, context, approved);
      return applyChange(action, input, context, approved);
    },
  };
}
