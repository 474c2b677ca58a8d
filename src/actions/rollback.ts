import * as v from 'valibot';
import { requireCheckpoint } from '../core/fleet/points';
import { readState } from '../core/fleet/state';
import { interruptAndRestore, planRollback, type RestoreRequest } from '../core/restore/rollback';
import { loadAgent } from '../data/store/workspace';
import type { Point } from '../domain/checkpoint';
import { usageError } from '../domain/refusal';
import { pointName } from '../domain/timeline';
import { type Context, defineAction } from './action';
import { resolvePoint } from './check';
import { flag, turnOrPassing, words } from './inputs';
import { CHOICE_INPUTS, CONFLICT_OPTIONS, KEEP_LIST, restorePlan, restoreResult } from './restore-wording';

const RollbackSchema = v.object({
  agent: v.string(),
  turn: turnOrPassing,
  filesOnly: flag,
  conversationOnly: flag,
  path: words,
  ...CHOICE_INPUTS,
});
type Rollback = Omit<v.InferOutput<typeof RollbackSchema>, 'turn'> & { turn: Point };

function requestOf(input: Rollback, context: Context): RestoreRequest {
  const { filesOnly, conversationOnly, path: only, keep, keepConflicts, force } = input;
  if (conversationOnly && (filesOnly || only.length || keep.length)) {
    throw usageError('--conversation-only touches no file.', 'Leave out --files-only, --path and --keep.');
  }
  const agent = loadAgent(context.root, input.agent);
  const destination = requireCheckpoint(agent, agent.ledger, input.turn);
  const scope = conversationOnly ? ', conversation only' : filesOnly || only.length ? ', files only' : '';
  return {
    agent,
    name: { kind: 'rollback', label: `rolled back to ${pointName(input.turn)}${scope}` },
    destination,
    head: only.length ? readState(agent).head : destination.turn,
    files: conversationOnly ? null : { only, keep, keepConflicts, force, cwd: context.cwd },
    wantsConversation: !filesOnly && !only.length,
  };
}

export const rollback = defineAction({
  usage: 'rollback <agent> <turn>',
  summary: 'Take files and conversation back to the end of a turn, to a checkpoint\'s id, to "start" or to "passing"',
  examples: [
    'rollback auth 12',
    'rollback auth c31',
    'rollback auth passing',
    'rollback auth start --keep .env.example',
    'rollback auth 3 --path src/login.ts --yes',
  ],
  options: {
    '--files-only': 'keep the conversation; the agent is told what was restored',
    '--conversation-only': 'keep the files',
    ...CONFLICT_OPTIONS,
  },
  lists: { '--path <path>': 'restore only this file or folder', ...KEEP_LIST },
  effect: 'overwrites',
  input: RollbackSchema,
  async plan(typed, context) {
    const input = { ...typed, turn: await resolvePoint(typed.agent, typed.turn, context) };
    const point = `${typeof input.turn === 'number' ? 'the end of ' : ''}${pointName(input.turn)}`;
    const plan = restorePlan(
      `Roll ${input.agent} back to ${point}${typed.turn === 'passing' ? ', where the checks pass' : ''}?`,
      planRollback(requestOf(input, context), context.harnesses),
    );
    return { ...plan, data: { turn: input.turn } };
  },
  async apply(typed, context, approved) {
    const input = { ...typed, turn: await resolvePoint(typed.agent, typed.turn, context, approved) };
    const result = await interruptAndRestore(() => requestOf(input, context), context, approved);
    return restoreResult(`Rolled ${input.agent} back to ${pointName(input.turn)}.`, result);
  },
});
