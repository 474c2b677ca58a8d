import * as v from 'valibot';
import { withRecording } from '../core/agent/recording';
import { applyMerge, type Merge, previewMerge } from '../core/operations/merge';
import { type Operation, readOperations } from '../core/operations/operations';
import { previewRestore } from '../core/operations/restore';
import { readLedger } from '../data/store/ledger';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import { Refusal } from '../domain/refusal';
import { type Action, type Context, defineAction } from './action';
import { exclusively } from './exclusive';
import { arrival, needsCheckpoints, type Route, routeFor, travel } from './going-back';
import { command, flag, words } from './inputs';

type Step = 'undo' | 'redo';

const StepSchema = v.object({ agent: v.string(), keep: words, force: flag });
type StepInput = v.InferOutput<typeof StepSchema>;

function lastOperation(agent: AgentPaths, step: Step): Operation {
  const operation = readOperations(agent)[step].at(-1);
  if (operation) return operation;
  const hint =
    step === 'undo'
      ? 'Undo takes back a rollback or a merge. To take back a turn, use rollback.'
      : 'Redo follows an undo.';
  throw new Refusal(`nothing_to_${step}`, `${agent.name} has nothing to ${step}.`, hint);
}

function wayFor(step: Step, { agent: name, keep, force }: StepInput, context: Context): Merge | Route {
  const agent = findAgent(context.root, name);
  const operation = lastOperation(agent, step);
  if (operation.kind === 'merge')
    return { agent, direction: step, project: operation.project, source: operation, force: false };
  const { label, checkpoint, files, conversation } = operation;
  const destination = readLedger(agent).find(({ id }) => id === checkpoint);
  if (!destination)
    throw new Refusal('no_checkpoint', `The checkpoint that ${step} needs is gone.`, 'Use rollback instead.');
  const title = `${step === 'undo' ? 'Undo' : 'Redo'} “${label}” for ${name}?`;
  const choice = files ? { only: [], keep, force, cwd: context.cwd } : null;
  return routeFor(
    { agent, direction: step, label, destination, title, files: choice, wantsConversation: conversation },
    context,
  );
}

function stepAction(step: Step, summary: string): Action {
  const [done, opposite] = step === 'undo' ? ['Undid', 'redo'] : ['Redid', 'undo'];
  return defineAction({
    usage: `${step} <agent>`,
    group: 'Go back',
    summary,
    examples: [`${step} auth`],
    options: { '--force': 'overwrite files in conflict, after saving them' },
    lists: { '--keep <path>': 'leave this file or folder as it is' },
    effect: 'overwrites',
    input: StepSchema,
    unavailable: needsCheckpoints,
    plan(input, context) {
      const way = wayFor(step, input, context);
      return 'restore' in way ? previewRestore(way.restore) : previewMerge(way);
    },
    async apply(input, context, approved) {
      const agent = findAgent(context.root, input.agent);
      lastOperation(agent, step);
      const [way, plan] = await exclusively(agent, async () => {
        const found = wayFor(step, input, context);
        if ('restore' in found) return [found, await travel(found, context, approved)] as const;
        return [found, withRecording(agent, (recording) => applyMerge(recording, found, approved))] as const;
      });
      if ('restore' in way) return arrival(way, plan, `${done} “${way.restore.label}” for ${agent.name}.`);
      const message = `${done} the merge of ${agent.name} into ${way.project.path}.`;
      return { message, data: { agent: agent.name, files: plan.files }, next: [command(opposite, agent.name)] };
    },
  });
}

export const undo = stepAction('undo', 'Take back the last rollback or merge');
export const redo = stepAction('redo', 'Do again what undo took back');
