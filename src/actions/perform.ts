import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { finishRestores } from '../core/operations/journal';
import { renewOlderCopy } from '../core/runtime/install/copy';
import { findAgent, findWorkspace, type Workspace } from '../data/store/workspace';
import type { Plan } from '../domain/plan';
import { refuse, usageError } from '../domain/refusal';
import { HARNESSES } from '../harnesses/list';
import { type Action, type Context, nameOf, type Result } from './action';

/** The one path from any front end to an action. */

export function makeContext(workspace: string | Workspace | undefined, progress: Context['progress']): Context {
  const cwd = process.cwd();
  let found: Workspace | undefined;
  const open = (): Workspace => {
    const opened = typeof workspace === 'object' ? workspace : findWorkspace(workspace, cwd);
    finishRestores(opened.root);
    return opened;
  };
  return {
    get workspace(): Workspace {
      found ??= open();
      return found;
    },
    get root(): string {
      return this.workspace.root;
    },
    cwd,
    harnesses: HARNESSES,
    progress,
  };
}

function parseInput(action: Action, raw: unknown): unknown {
  const result = v.safeParse(action.input, raw);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const key = String(issue.path?.[0]?.key ?? '');
  const isArgument = new RegExp(`[<[]${key}\\W`).test(action.usage);
  const label = isArgument ? key.toUpperCase() : `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  const cause = key ? `${label}: ${issue.message}` : issue.message;
  throw usageError(`${cause.slice(0, 300)}.`, `For example: mission-control ${action.examples[0] ?? nameOf(action)}`);
}

export interface Prepared {
  overwrites: boolean;
  plan(): Promise<Plan | undefined>;
  apply(approved?: Plan): Promise<Result>;
}

export function prepare(action: Action, raw: unknown, context: Context): Prepared {
  const input = parseInput(action, raw);
  if (action.unavailable && v.is(v.object({ agent: v.string() }), input)) {
    const problem = action.unavailable(viewAgent(findAgent(context.root, input.agent)));
    if (problem) refuse(problem);
  }
  return {
    overwrites: action.effect === 'overwrites' || action.overwrites?.(input) === true,
    plan: async () => action.plan?.(input, context),
    async apply(approved): Promise<Result> {
      // `setup` renews the copy too, but as a step of its plan.
      if (action.effect !== 'reads' && nameOf(action) !== 'setup') renewOlderCopy();
      return action.apply(input, context, approved);
    },
  };
}
