import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { reviveObjects } from '../../data/git/kept-objects';
import { requirePresent } from '../../data/git/repo';
import { targetTree } from '../../data/git/trees/tree';
import { recreateWorktree } from '../../data/git/worktrees';
import { isAlive } from '../../data/os/processes';
import { waitUntil } from '../../data/os/waiting';
import { readTimeline } from '../../data/store/audit-tail';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { makeWorktreeFolder } from '../../data/store/worktree-folder';
import { setupTag, type Target } from '../../domain/agent';
import type { AgentView } from '../../domain/agent-view';
import type { Operation } from '../../domain/operation';
import type { Plan, Preview } from '../../domain/plan';
import { describePrompt } from '../../domain/prompt';
import { problemOf, Refusal, refuse } from '../../domain/refusal';
import { lineOf } from '../../domain/timeline';
import { matchIgnored, matchState } from '../checkout/checkout';
import { prepareWorktree } from '../checkout/prepare-worktree';
import { conversationAt } from '../conversation/past';
import { viewAgent } from '../fleet/agent-reader';
import { readState } from '../fleet/state';
import type { Harnesses } from '../harness/harness';
import { harnessOf } from '../harness/lookup';
import { requireFinished } from '../history/journal';
import { confined, preparationFor } from '../lifecycle/preparation';
import { readInbox } from '../record/inbox';
import { type Recording, withRecording } from '../record/recording';
import { exclusively } from '../runtime/action-lock';
import type { OperationContext } from '../runtime/context';
import { type Interruption, interruptionOf, withAgentInterrupted } from '../runtime/interrupt';
import { ownerOf } from '../runtime/ports';
import { applyRestore, previewRestore, type Restore } from './restore';

/** Takes a living agent through a restore: it is interrupted, restored, and then left waiting for its user. */

export interface RestoreRequest extends Omit<Restore, 'conversation' | 'remade'> {
  wantsConversation: boolean;
  /** Runs once the agent is interrupted, before anything is planned. */
  beforeRestore?(recording: Recording): void;
}

/** What a restore does to the agent itself. */
export interface PreparedRestore {
  restore: Restore;
  /** Why the conversation that was asked for cannot go back. */
  whyNoConversation?: string;
  /** The turn that it has to stop. */
  stopsTurn?: number;
  droppedMessages: string[];
  undoneTurns: number[];
  returningTurns: number[];
}

export interface RestoreResult extends PreparedRestore, Preview {
  operation: Operation;
  view: AgentView;
}

const SETTLE_MS = 5000;

/** The agent's worktrees that someone deleted, while their repo is still there. */
function deletedWorktrees(agent: LoadedAgent): Target[] {
  return agent.spec.targets.filter(
    ({ owned, path, commonDir }) => owned && !existsSync(join(path, '.git')) && existsSync(commonDir),
  );
}

/** Makes each again with the files of its last checkpoint, so that a restore has a present to save. Returns remarks. */
async function remakeWorktrees(agent: LoadedAgent, { harnesses, progress }: OperationContext): Promise<string[]> {
  const told: string[] = [];
  for (const old of deletedWorktrees(agent)) {
    progress(`Making ${old.path} again`);
    const index = agent.spec.targets.findIndex(({ path }) => path === old.path);
    const last = agent.ledger.findLast(({ trees }) => trees[index + 1])?.trees[index + 1];
    const commit = last?.head && reviveObjects(agent, old, last.head) ? last.head : 'HEAD';
    requirePresent({ ...old, path: old.project, gitDir: old.commonDir });
    makeWorktreeFolder(agent.root, dirname(old.path));
    const { target, remarks } = await recreateWorktree(old, { branch: last?.branch, commit }, (made) =>
      prepareWorktree(
        made,
        confined(
          {
            ...preparationFor({ root: agent.root, harnesses }),
            owner: ownerOf(agent.spec),
            tag: setupTag(agent.id),
            progress,
          },
          agent.spec.sandbox,
        ),
      ),
    );
    withRecording(agent, (recording) => {
      recording.changeSpec({ targets: recording.spec.targets.with(index, target) });
      if (!last) return;
      matchState(targetTree(agent, target), last, agent.config.maxFileBytes);
      matchIgnored(targetTree(agent, target), last);
    });
    told.push(...remarks);
  }
  return told;
}

function prepareRestore(request: RestoreRequest, harnesses: Harnesses): PreparedRestore {
  const { agent, destination, files, wantsConversation, head } = request;
  const past = wantsConversation ? conversationAt(agent, harnesses, agent.spec, destination) : null;
  if (typeof past === 'string' && !files) {
    throw new Refusal(
      'no_conversation',
      `There is no conversation of ${agent.name} to rewind: ${past}.`,
      'Leave out --conversation-only to restore its files.',
    );
  }
  const { turn, nextTurn, process } = readState(agent);
  const timeline = readTimeline(agent.audit);
  const [now, then] = [lineOf(timeline), lineOf(timeline, head)];
  return {
    restore: {
      ...request,
      conversation: typeof past === 'string' ? null : past,
      remade: deletedWorktrees(agent).map(({ path }) => path),
    },
    whyNoConversation: typeof past === 'string' ? past : undefined,
    stopsTurn: turn.stage === 'open' && isAlive(process) ? nextTurn - 1 : undefined,
    droppedMessages: readInbox(agent).messages.map(describePrompt),
    undoneTurns: [...now].filter((turn) => !then.has(turn)),
    returningTurns: [...then].filter((turn) => !now.has(turn)),
  };
}

function interruptionFor({ agent, conversation }: Restore, harnesses: Harnesses): Interruption {
  return interruptionOf(agent, harnessOf(harnesses, agent.spec), conversation);
}

/** An agent that cannot be interrupted gives a blocked plan, from which the user can still choose files only. */
export function planRollback(request: RestoreRequest, harnesses: Harnesses): PreparedRestore & Preview {
  const prepared = prepareRestore(request, harnesses);
  const preview = previewRestore(prepared.restore);
  try {
    interruptionFor(prepared.restore, harnesses);
    return { ...prepared, ...preview };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...prepared, ...preview, blocked: problemOf(error) };
  }
}

/** The supervisor starts the agent again once the action lock is free. */
async function settledView(agent: AgentPaths): Promise<AgentView> {
  const isSettled = (): boolean => {
    const { supervisor, process, rewound } = readState(agent);
    return isAlive(process) ? !rewound : !isAlive(supervisor);
  };
  await waitUntil(isSettled, SETTLE_MS);
  // Under the lock, the log has caught up with the state.
  return withRecording(agent, () => viewAgent(agent));
}

/** `findRequest` is asked again under the agent's action lock, since another action may have come between. */
export async function interruptAndRestore(
  findRequest: () => RestoreRequest,
  context: OperationContext,
  approved?: Plan,
  found = findRequest(),
): Promise<RestoreResult> {
  const { harnesses, progress } = context;
  // Refusals come before the lock, so that they leave no trace in a workspace of pi-shadow-git.
  const { restore: early } = prepareRestore(found, harnesses);
  const { agent } = early;
  interruptionFor(early, harnesses);
  const result = await exclusively(agent, async () => {
    requireFinished(agent);
    const request = findRequest();
    const prepared = prepareRestore(request, harnesses);
    const { restore } = prepared;
    const interruption = interruptionFor(restore, harnesses);
    if (interruption !== 'leave' && isAlive(readState(agent).process)) {
      // A refusal should not cost the agent its turn.
      const { blocked } = previewRestore(restore);
      if (blocked) refuse(blocked);
      progress(`Interrupting ${agent.name}`);
    }
    const remarks = await remakeWorktrees(request.agent, context);
    const applied = await withAgentInterrupted(agent, interruption, (recording) => {
      progress('Saving the present, and restoring');
      request.beforeRestore?.(recording);
      return applyRestore(recording, restore, approved);
    });
    return { ...prepared, ...applied, warnings: [...applied.warnings, ...remarks] };
  });
  return { ...result, view: await settledView(agent) };
}
