import * as v from 'valibot';
import { requireCheckpoint } from '../core/operations/points';
import { previewRestore } from '../core/operations/restore';
import { readLedger } from '../data/store/ledger';
import { findAgent } from '../data/store/workspace';
import { usageError } from '../domain/refusal';
import { pointName } from '../domain/timeline';
import { type Context, defineAction } from './action';
import { exclusively } from './exclusive';
import { arrival, needsCheckpoints, type Route, routeFor, travel } from './going-back';
import { flag, turn, words } from './inputs';

const RollbackSchema = v.object({
  agent: v.string(),
  turn,
  filesOnly: flag,
  conversationOnly: flag,
  path: words,
  keep: words,
  force: flag,
});
type Rollback = v.InferOutput<typeof RollbackSchema>;

function route(input: Rollback, context: Context): Route {
  const { filesOnly, conversationOnly, path: only, keep, force } = input;
  if (conversationOnly && (filesOnly || only.length || keep.length)) {
    throw usageError('--conversation-only touches no file.', 'Leave out --files-only, --path and --keep.');
  }
  const agent = findAgent(context.root, input.agent);
  const point = pointName(input.turn);
  const journey = {
    agent,
    direction: 'do',
    destination: requireCheckpoint(agent, readLedger(agent), input.turn),
    label: `rolled back to ${point}${filesOnly || only.length ? ', files only' : ''}${conversationOnly ? ', conversation only' : ''}`,
    title: `Roll ${agent.name} back to ${input.turn === null ? point : `the end of ${point}`}?`,
    files: conversationOnly ? null : { only, keep, force, cwd: context.cwd },
    wantsConversation: !filesOnly && !only.length,
  } as const;
  return routeFor(journey, context);
}

export const rollback = defineAction({
  usage: 'rollback <agent> <turn>',
  group: 'Go back',
  summary: 'Take files and conversation back to the end of a turn, or to "start"',
  examples: [
    'rollback auth 12',
    'rollback auth start --keep .env.example',
    'rollback auth 3 --path src/login.ts --yes',
  ],
  options: {
    '--files-only': 'keep the conversation; the agent is told what was restored',
    '--conversation-only': 'keep the files',
    '--force': 'overwrite files in conflict, after saving them',
  },
  lists: { '--path <path>': 'restore only this file or folder', '--keep <path>': 'leave this file or folder as it is' },
  effect: 'overwrites',
  input: RollbackSchema,
  unavailable: needsCheckpoints,
  plan: (input, context) => previewRestore(route(input, context).restore),
  async apply(input, context, approved) {
    // Refusals come first, so that they leave no trace in a workspace of pi-shadow-git.
    const { agent } = route(input, context).restore;
    const [taken, plan] = await exclusively(agent, async () => {
      const current = route(input, context);
      return [current, await travel(current, context, approved)] as const;
    });
    return arrival(taken, plan, `Rolled ${agent.name} back to ${pointName(input.turn)}.`);
  },
});
