import type { Action } from '../actions/action';
import { makeContext, prepare } from '../actions/perform';
import type { Plan } from '../domain/plan';
import { errorCode, messageOf, Refusal, refuse } from '../domain/refusal';
import { confirm, lendTerminal, printPlan, printResult, showPlan, showProgress, showWarnings } from './output';

export interface CommonFlags {
  workspace?: string;
  json?: boolean;
  yes?: boolean;
  dryRun?: boolean;
}

async function approve(plan: Plan, json: boolean): Promise<void> {
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  if (plan.blocked) refuse(plan.blocked);
  if (canAsk || !json) showPlan(plan);
  if (!canAsk) {
    throw new Refusal(
      'needs_confirmation',
      'This overwrites or removes something, and there is no terminal to ask at. Nothing was changed.',
      'Add --yes to go ahead, or --dry-run to see the plan.',
    );
  }
  if (!(await confirm())) throw new Refusal('cancelled', 'Cancelled. Nothing was changed.', '');
}

export async function runCommand(action: Action, input: object, flags: CommonFlags): Promise<void> {
  const json = flags.json ?? false;
  const prepared = prepare(
    action,
    input,
    makeContext(flags.workspace, showProgress, process.stdin.isTTY || process.stderr.isTTY ? lendTerminal : undefined),
  );
  const asks = prepared.overwrites && !flags.yes;
  if (asks || flags.dryRun || action.effect === 'reads') showWarnings(prepared.warnings());
  const plan = asks || flags.dryRun ? await prepared.plan() : undefined;
  if (plan && flags.dryRun) return printPlan(plan, json);
  if (plan && !plan.nothingToDo) await approve(plan, json);
  try {
    printResult(action, await prepared.apply(plan), json);
  } catch (error) {
    if (errorCode(error) !== 'plan_changed') throw error;
    showWarnings([messageOf(error)]);
    await runCommand(action, input, flags);
  }
}
