import { statOf } from '../../data/os/files';
import { type Journal, readJournal } from '../../data/store/journal';
import { LoadedAgent } from '../../data/store/loaded-agent';
import { readOperationLog } from '../../data/store/operation-log';
import { AgentPaths } from '../../data/store/paths';
import { findAgent } from '../../data/store/workspace';
import { command } from '../../domain/command';
import { isFolderName } from '../../domain/names';
import {
  latestInChain,
  type Operation,
  type OperationName,
  type RestoreEffect,
  reversalOf,
  stacksOf,
  type TrashEffect,
  undoneIds,
} from '../../domain/operation';
import { Refusal } from '../../domain/refusal';
import { requireCheckpoints } from '../fleet/points';
import { readState } from '../fleet/state';
import { isWritten } from '../history/journal';
import { operationsOf, resultOf, workspaceOperations } from '../history/log';
import type { RemovalRequest } from '../lifecycle/remove';
import type { RestoreRequest } from '../restore/rollback';
import type { FileChoice } from '../work/file-choice';
import type { MergeReversal } from './undo-merge';

/** Finds what `undo` or `redo` has to do. Either one takes back an operation: a redo takes back an undo. */

interface UndoRequest {
  root: string;
  agent: string;
  verb: 'undo' | 'redo';
  /** The id of the operation. Without one, it is the agent's last. */
  op?: string;
  choice: FileChoice;
}

export type Reversal =
  | { type: 'restore'; request: RestoreRequest }
  | { type: 'merge'; request: MergeReversal }
  /** Brings a removed agent back. */
  | { type: 'untrash'; removal: Operation; effect: TrashEffect; name: OperationName }
  /** Removes it once more. */
  | { type: 'trash'; request: RemovalRequest; name: OperationName }
  | { type: 'unfinished'; agent: AgentPaths; journal: Journal; way: 'finish' | 'reverse' };

function undoCommand(agent: string, { id }: Operation): string {
  return `\`${command('undo', agent, '--op', id)}\``;
}

function exists(root: string, name: string): boolean {
  return isFolderName(name) && statOf(new AgentPaths(root, name).dir)?.isDirectory() === true;
}

/** The newest removal of an agent of this name that still stands. */
function lastRemoval(root: string, name: string): Operation | undefined {
  const operations = workspaceOperations(root, name);
  const undone = undoneIds(operations);
  return operations.findLast(({ id, agent, effect }) => effect.type === 'trash' && agent === name && !undone.has(id));
}

function namedOperation({ root, agent, op }: UndoRequest): Operation {
  const operations = workspaceOperations(root, agent);
  const operation = operations.find(({ id }) => id === op?.toLowerCase());
  const list = `\`${command('history', agent)}\` lists them.`;
  if (!operation)
    throw new Refusal('unknown_operation', `${agent} has no operation ${JSON.stringify(op?.slice(0, 80))}.`, list);
  const latest = latestInChain(operations, operation);
  if (!undoneIds(operations).has(operation.id)) return latest;
  const hint = `${undoCommand(agent, latest)} does it again.`;
  throw new Refusal('already_undone', 'That operation is undone already.', hint);
}

function lastOperation({ root, agent: name, verb }: UndoRequest, agent: LoadedAgent): Operation {
  const found = exists(root, name)
    ? stacksOf(operationsOf(agent))[verb].at(-1)
    : verb === 'undo' && lastRemoval(root, name);
  if (found) return found;
  requireCheckpoints(findAgent(root, name));
  const removal = verb === 'undo' ? lastRemoval(root, name) : undefined;
  const hints = {
    undo: 'Undo takes back a rollback, a merge or a removal. To take back a turn, use rollback.',
    redo: 'Redo follows an undo.',
  };
  const hint = removal ? `${undoCommand(name, removal)} brings back the earlier agent of this name.` : hints[verb];
  throw new Refusal(`nothing_to_${verb}`, `${name} has nothing to ${verb}.`, hint);
}

/** The agent that an operation was done to. It may have come back from the trash under another name. */
function agentOf(named: LoadedAgent, { agentId, agent: name }: Operation): LoadedAgent {
  const { root } = named;
  const last = readOperationLog(root, { field: 'agentId', values: [agentId] }).at(-1);
  const now = last?.agent ?? name;
  const agent = now === named.name ? named : new LoadedAgent(new AgentPaths(root, now));
  if (exists(root, agent.name) && agent.id === agentId) return agent;
  const hint =
    last?.effect.type === 'trash' ? `${undoCommand(agent.name, last)} brings it back first.` : 'Nothing of it is left.';
  throw new Refusal('unknown_agent', `The agent ${agent.name} that this was done to has been removed.`, hint);
}

/**
 * A plain undo of the last restore goes back to the checkpoint saved before it, as a rollback would. One that is named
 * by its id takes back only what it wrote, and moves the conversation only if the agent still stands where it was left.
 */
function restoreRequest(
  { op, choice }: UndoRequest,
  agent: LoadedAgent,
  operation: Operation,
  effect: RestoreEffect,
): RestoreRequest {
  const { ledger } = agent;
  const destination = ledger.find(({ id, dropped }) => id === effect.safety && !dropped);
  const result = resultOf(ledger, effect.safety);
  const operations = operationsOf(agent);
  const since = operations.slice(operations.findIndex(({ id }) => id === operation.id));
  // Going back whole would also bring back whatever a later selective undo took away.
  const isSelective =
    op !== undefined || since.some((later) => later.effect.type === 'restore' && later.effect.isSelective);
  if (!destination || (isSelective && (!result || result.dropped))) {
    throw new Refusal('no_checkpoint', 'The checkpoint that this needs is gone.', 'Use rollback instead.');
  }
  const { head, turn } = readState(agent);
  const movesAgent = !isSelective || (turn.stage !== 'open' && head === result?.turn);
  if (!movesAgent && !effect.files) {
    const hint = `\`mission-control rollback ${agent.name} c${destination.id} --conversation-only\` goes back all the same.`;
    throw new Refusal('conflict', `The conversation of ${agent.name} has gone on since. Nothing was changed.`, hint);
  }
  return {
    agent,
    name: reversalOf(operation),
    destination,
    onlyUntil: isSelective ? result : undefined,
    files: effect.files ? choice : null,
    wantsConversation: effect.conversation && movesAgent,
    head: movesAgent ? destination.turn : head,
  };
}

function wayToEarlier(agent: LoadedAgent, operation: Operation): string | undefined {
  const { undo } = stacksOf(operationsOf(agent));
  const earlier = undo[undo.findIndex(({ id }) => id === operation.id) - 1];
  return earlier && `${undoCommand(agent.name, earlier)} takes back “${earlier.label}” and leaves this one.`;
}

export function findReversal(request: UndoRequest): Reversal {
  const { root, agent: typed, verb, op, choice } = request;
  const named = new LoadedAgent(new AgentPaths(root, typed));
  const journal = op === undefined && exists(root, typed) ? readJournal(named) : undefined;
  if (journal && (verb === 'redo' || !isWritten(named, journal))) {
    return { type: 'unfinished', agent: named, journal, way: verb === 'undo' ? 'reverse' : 'finish' };
  }
  const operation = journal?.operation ?? (op === undefined ? lastOperation(request, named) : namedOperation(request));
  const [{ effect }, name] = [operation, reversalOf(operation)];
  if (effect.type === 'trash') return { type: 'untrash', removal: operation, effect, name };
  const agent = agentOf(named, operation);
  if (effect.type === 'restore') return { type: 'restore', request: restoreRequest(request, agent, operation, effect) };
  if (effect.type !== 'merge')
    return { type: 'trash', request: { agent, force: choice.force || effect.wasForced, purge: false }, name };
  return { type: 'merge', request: { agent, name, effect, choice, otherWay: wayToEarlier(agent, operation) } };
}
