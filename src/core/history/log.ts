import { LoadedAgent } from '../../data/store/loaded-agent';
import { readUndoStacks } from '../../data/store/migrate/undo-stacks';
import { readLastOperations, readOperationLog } from '../../data/store/operation-log';
import { allAgents, findAgent } from '../../data/store/workspace';
import type { Checkpoint } from '../../domain/checkpoint';
import { isFolderName } from '../../domain/names';
import { type HistoryEntry, type Operation, type OperationName, summaryOf, undoneIds } from '../../domain/operation';

export function newOperation(
  agent: string,
  agentId: string,
  name: OperationName,
  effect: Operation['effect'],
): Operation {
  const { kind, label, reverts } = name;
  const id = crypto.randomUUID().slice(0, 8);
  return { version: 1, id, ts: Date.now(), kind, agent, agentId, label, reverts, effect };
}

/** One agent's operations, oldest first. Those of an earlier agent of the same name are not among them. */
export function operationsOf(agent: LoadedAgent): Operation[] {
  return [...readUndoStacks(agent), ...readOperationLog(agent.root, { field: 'agentId', values: [agent.id] })];
}

/** The workspace's operations, oldest first. With `name`, those of the agents that have or had it. */
export function workspaceOperations(root: string, name?: string): Operation[] {
  const present = allAgents(root).filter((agent) => name === undefined || agent.name === name);
  const agents = present.map((agent) => new LoadedAgent(agent));
  const older = agents.flatMap(readUndoStacks).sort((a, b) => a.ts - b.ts);
  if (name === undefined) return [...older, ...readOperationLog(root)];
  const named = [...older, ...readOperationLog(root, { field: 'agent', values: [name] })].map(({ agentId }) => agentId);
  // This refuses a name that no agent ever had.
  if (!named.length || !isFolderName(name)) findAgent(root, name);
  const ids = new Set([...named, ...agents.map(({ id }) => id)]);
  return [...older, ...readOperationLog(root, { field: 'agentId', values: [...ids] })];
}

/** Newest first. It only looks. */
export function readHistory(root: string, name?: string): HistoryEntry[] {
  return entriesOf(workspaceOperations(root, name));
}

/** The first `count` of the workspace's history. Only a later operation can undo one, so no earlier one is needed. */
export function readRecentHistory(root: string, count: number): HistoryEntry[] {
  const last = readLastOperations(root, count);
  return entriesOf(last.length < count ? workspaceOperations(root).slice(-count) : last);
}

function entriesOf(operations: readonly Operation[]): HistoryEntry[] {
  const undone = undoneIds(operations);
  return operations.toReversed().map((operation) => {
    const { id, ts, kind, agent } = operation;
    return { id, ts, kind, agent, summary: summaryOf(operation), undone: undone.has(id) };
  });
}

/** The checkpoint that a restore took when it was done. */
export function resultOf(ledger: readonly Checkpoint[], safety: number): Checkpoint | undefined {
  return ledger.find(({ id, kind }) => id > safety && kind === 'restored');
}

/** The ids of the checkpoints that an undo or a redo can still need. */
export function neededCheckpoints(agent: LoadedAgent): number[] {
  const operations = operationsOf(agent);
  const reverted = new Set(operations.map(({ reverts }) => reverts));
  return operations.flatMap(({ id, effect }) =>
    effect.type === 'restore' && !reverted.has(id)
      ? [effect.safety, resultOf(agent.ledger, effect.safety)?.id ?? []].flat()
      : [],
  );
}
