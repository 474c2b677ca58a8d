import type { Action } from '../actions/action';
import { makeContext, prepare } from '../actions/perform';
import type { Plan } from '../domain/plan';
import { errorCode, messageOf, Refusal, refuse } from '../domain/refusal';
import { ask, lendTerminal, printPlan, printResult, showPlan, showProgress, showWarnings } from './output';

export interface CommonFlags {
  workspace?: string;
  json?: boolean;
  yes?: boolean;
  dryRun?: boolean;
}

const CANCELLED = { code: 'cancelled', message: 'Cancelled. Nothing was changed.', hint: '' };

function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Asks once about all files in conflict, and gives the flag that stands for the answer. */
async function settleConflicts(plan: Plan): Promise<object> {
  showPlan({ ...plan, blocked: undefined, closing: undefined });
  const answer = await ask(
    'The files in conflict: [k]eep them as they are, [o]verwrite them after saving, or cancel? [k/o/N] ',
  );
  if (/^k(eep)?$/.test(answer)) return { keepConflicts: true };
  return /^o(verwrite)?$/.test(answer) ? { force: true } : refuse(CANCELLED);
}

async function approve(plan: Plan, json: boolean): Promise<void> {
  if (plan.blocked) refuse(plan.blocked);
  if (canAsk() || !json) showPlan(plan);
  if (!canAsk()) {
    throw new Refusal(
      'needs_confirmation',
      'This overwrites or removes something, and there is no terminal to ask at. Nothing was changed.',
      'Add --yes to go ahead, or --dry-run to see the plan.',
    );
  }
  if (!/^y(es)?$/.test(await ask('Go ahead? [y/N] '))) refuse(CANCELLED);
}

export async function runCommand(action: Action, input: object, flags: CommonFlags): Promise<void> {
  const json = flags.json ?? false;
  const prepared = prepare(
    action,
    input,
    makeContext(flags.workspace, showProgress, process.stdin.isTTY || process.stderr.isTTY ? lendTerminal : undefined),
  );
  const asks = (prepared.overwrites || (prepared.asksIfAttended && canAsk())) && !flags.yes;
  if (asks || flags.dryRun || action.effect === 'reads') showWarnings(prepared.warnings());
  const plan = asks || flags.dryRun ? await prepared.plan() : undefined;
  if (plan && flags.dryRun) return printPlan(plan, json);
  if (plan?.canKeepConflicts && canAsk())
    return runCommand(action, { ...input, ...(await settleConflicts(plan)) }, flags);
  if (plan && !plan.nothingToDo) await approve(plan, json);
  try {
    printResult(action, await prepared.apply(plan), json);
  } catch (error) {
    if (errorCode(error) !== 'plan_changed') throw error;
    showWarnings([messageOf(error)]);
    await runCommand(action, input, flags);
  }
}
