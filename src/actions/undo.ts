import * as v from 'valibot';
import { isWritten, previewJournal, requireFinished } from '../core/history/journal';
import { removeAgent } from '../core/lifecycle/remove';
import { afterReturn } from '../core/lifecycle/teardown';
import { bringBack, findInTrash } from '../core/lifecycle/trash/move';
import { interruptAndRestore, planRollback, type RestoreRequest } from '../core/restore/rollback';
import { exclusively } from '../core/runtime/action-lock';
import { findReversal, type Reversal } from '../core/undo/undo';
import { type MergeReversal, mergedInto, previewMergeReversal, reverseMerge } from '../core/undo/undo-merge';
import { settleUnfinished } from '../core/upkeep/finish';
import { movedRepoProblem } from '../core/upkeep/moves';
import { readJournal } from '../data/store/journal';
import { loadAgent } from '../data/store/workspace';
import { type BranchMove, type OperationName, summaryOf } from '../domain/operation';
import type { Plan } from '../domain/plan';
import { Refusal, refuse } from '../domain/refusal';
import { plural } from '../domain/text';
import { type Action, type Context, defineAction, type Result } from './action';
import { command, optionalText } from './inputs';
import { tally, uncommittedText } from './merge-wording';
import { CHOICE_INPUTS, CONFLICT_OPTIONS, fileRemarks, KEEP_LIST, restorePlan, restoreResult } from './restore-wording';
import { removalPlan, removalResult } from './rm';

type Verb = 'undo' | 'redo';
type Of<Type> = Extract<Reversal, { type: Type }>;

const UndoSchema = v.object({ agent: v.string(), op: optionalText, ...CHOICE_INPUTS });
type UndoInput = v.InferOutput<typeof UndoSchema>;

function wordsFor({ kind }: OperationName): { ask: string; done: string; opposite: Verb } {
  return kind === 'undo'
    ? { ask: 'Undo', done: 'Undid', opposite: 'redo' }
    : { ask: 'Redo', done: 'Redid', opposite: 'undo' };
}

function branchMove({ kind }: OperationName, move: BranchMove, take: string, put: string): string {
  const { branch = 'HEAD', from, to } = move;
  return kind === 'undo'
    ? `${take} the commit ${from.slice(0, 7)} off ${branch}.`
    : `${put} the commit ${to.slice(0, 7)} back on ${branch}.`;
}

function mergePlan(request: MergeReversal): Plan {
  const { agent, name } = request;
  const { files, blocked, fingerprint, commit } = previewMergeReversal(request);
  const { path } = mergedInto(request);
  const { count } = tally(files);
  const move = commit && branchMove(name, commit, 'Takes', 'Puts');
  return {
    title:
      name.kind === 'undo' ? `Take ${agent.name}'s work out of ${path}?` : `Merge ${agent.name} into ${path} again?`,
    lines: [move ? `Changes ${plural(count, 'file')} there. ${move}` : uncommittedText(count)],
    files,
    closing: `The checkout is saved first: ${wordsFor(name).opposite} takes this back.`,
    blocked,
    fingerprint,
    nothingToDo: files.length === 0 && !commit && !blocked,
  };
}

function planOf(reversal: Reversal, { root, harnesses, cwd }: Context): Plan {
  switch (reversal.type) {
    case 'restore': {
      const { agent, name } = reversal.request;
      return restorePlan(
        `${wordsFor(name).ask} “${name.label}” for ${agent.name}?`,
        planRollback(reversal.request, harnesses),
      );
    }
    case 'merge':
      return mergePlan(reversal.request);
    case 'trash':
      return removalPlan([reversal.request]);
    case 'untrash': {
      const { item, name, warnings } = findInTrash(root, reversal.removal, reversal.effect);
      const renamed = name === item.name ? [] : [`The name ${item.name} is taken, so it comes back as ${name}.`];
      const lines = ['Its log, its checkpoints and its worktree come back as they were.', ...renamed, ...warnings];
      const blocked = movedRepoProblem(item, root, cwd);
      return { title: `Bring ${item.name} back from the trash?`, lines, files: [], blocked };
    }
    case 'unfinished': {
      const { agent, journal, way } = reversal;
      const title = `${way === 'finish' ? 'Finish' : 'Reverse'} the interrupted “${summaryOf(journal.operation)}” for ${agent.name}?`;
      const files = previewJournal(agent, journal, way);
      return { title, lines: ['Files that were edited since stay as they are.'], files };
    }
  }
}

function changedMeanwhile(): Refusal {
  return new Refusal('plan_changed', 'Another command came between. Nothing was written.', 'Look at the new plan.');
}

async function applyUnfinished({ agent, way }: Of<'unfinished'>): Promise<Result> {
  const settled = await exclusively(agent, () => settleUnfinished(agent, way));
  if (!settled) throw changedMeanwhile();
  const { files, warnings, message } = settled;
  const headline = `${way === 'finish' ? 'Finished' : 'Reversed'} the interrupted “${message}” for ${agent.name}.`;
  return {
    message: [headline, ...warnings, ...fileRemarks(files, 'Kept')].join('\n'),
    data: { agent: agent.name, files, warnings },
    next: [command('history', agent.name)],
  };
}

async function applyUntrash(
  { removal, effect, name }: Of<'untrash'>,
  { root, harnesses, cwd }: Context,
): Promise<Result> {
  const moved = movedRepoProblem(findInTrash(root, removal, effect).item, root, cwd);
  if (moved) refuse(moved);
  const { operation, warnings } = bringBack(root, removal, effect, name, harnesses);
  const { agent, id } = operation;
  warnings.push(...(await afterReturn(loadAgent(root, agent))));
  const as = agent === removal.agent ? '' : ` as ${agent}, since its name is taken`;
  return {
    message: [`Brought ${removal.agent} back from the trash${as}.`, ...warnings].join('\n'),
    data: { agent, files: [], operation: id, warnings },
    next: [command('log', agent), command('redo', agent)],
  };
}

async function applyMerge({ request }: Of<'merge'>, findAgain: () => Reversal, approved?: Plan): Promise<Result> {
  const { agent, name } = request;
  const { files, warnings, operation, commit } = await exclusively(agent, () => {
    requireFinished(agent);
    const current = findAgain();
    if (current.type !== 'merge' || current.request.name.reverts !== name.reverts) throw changedMeanwhile();
    return reverseMerge(current.request, approved);
  });
  const { done, opposite } = wordsFor(name);
  const headline = `${done} the merge of ${agent.name} into ${mergedInto(request).path}.${commit ? ` ${branchMove(name, commit, 'Took', 'Put')}` : ''}`;
  return {
    message: [headline, ...warnings, ...fileRemarks(files, 'Kept')].join('\n'),
    data: { agent: agent.name, files, operation: operation.id, warnings },
    next: [command(opposite, agent.name)],
  };
}

async function apply(find: () => Reversal, context: Context, approved?: Plan): Promise<Result> {
  const reversal = find();
  if (reversal.type === 'unfinished') return applyUnfinished(reversal);
  if (reversal.type === 'untrash') return applyUntrash(reversal, context);
  if (reversal.type === 'merge') return applyMerge(reversal, find, approved);
  if (reversal.type === 'trash')
    return removalResult([await removeAgent(reversal.request, approved, reversal.name)], false);
  const { agent, name } = reversal.request;
  const findRequest = (): RestoreRequest => {
    const current = find();
    if (current.type !== 'restore' || current.request.name.reverts !== name.reverts) throw changedMeanwhile();
    return current.request;
  };
  const result = await interruptAndRestore(findRequest, context, approved, reversal.request);
  return restoreResult(`${wordsFor(name).done} “${name.label}” for ${agent.name}.`, result);
}

function reversalAction<Name extends Verb>(
  verb: Name,
  summary: string,
  examples: Action['examples'],
  options: Record<string, string>,
): Action<unknown, v.InferInput<typeof UndoSchema>, `${Name} <agent>`> {
  const find = ({ agent, op, keep, keepConflicts, force }: UndoInput, { root, cwd }: Context): Reversal =>
    findReversal({ root, agent, verb, op, choice: { only: [], keep, keepConflicts, force, cwd } });
  return defineAction({
    usage: `${verb} <agent>`,
    summary,
    examples,
    options: { ...options, ...CONFLICT_OPTIONS },
    lists: KEEP_LIST,
    effect: 'overwrites',
    input: UndoSchema,
    settlesItself({ agent: name, op }, agent) {
      const journal = op === undefined && agent.name === name ? readJournal(agent) : undefined;
      return !!journal && (verb === 'redo' || !isWritten(agent, journal));
    },
    plan: (input, context) => planOf(find(input, context), context),
    apply: (input, context, approved) => apply(() => find(input, context), context, approved),
  });
}

export const undo = reversalAction(
  'undo',
  'Take back a rollback, a merge or a removal: the last, or any that history lists',
  ['undo auth', 'undo auth --op 5c1f09ab'],
  { '--op <id>': 'this operation, and nothing that came after it' },
);
export const redo = reversalAction('redo', 'Do again what undo took back', ['redo auth'], {});
