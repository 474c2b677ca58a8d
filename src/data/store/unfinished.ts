import { quote } from 'shell-quote';
import { orLog } from '../os/debug-log';
import { isLocked } from '../os/lock';
import { agentsWithJournal, readJournal } from './journal';
import type { AgentPaths } from './paths';
import { listTrashFolder, trashFolder } from './trash';

/** An operation whose process died or failed part-way. */
interface Unfinished {
  /** As in "merge of auth". */
  name: string;
  /** Says how to finish or reverse it. */
  warning: string;
}

function isUnderWay(lock: string): boolean {
  return orLog(`looking at ${lock}`, () => isLocked(lock)) ?? false;
}

function kindOf(agent: AgentPaths): string {
  return orLog(`reading the journal of ${agent.name}`, () => readJournal(agent)?.operation.kind) ?? 'operation';
}

export function unfinishedJournal(agent: AgentPaths): Unfinished {
  const name = `${kindOf(agent)} of ${agent.name}`;
  const [finish, reverse] = ['redo', 'undo'].map((verb) => `\`mission-control ${quote([verb, agent.name])}\``);
  const ways = `${finish} finishes it, and ${reverse} reverses it. Files that were edited since stay as they are.`;
  return { name, warning: `The ${name} is unfinished. ${ways}` };
}

/** It only looks. */
export function unfinishedOperations(root: string): Unfinished[] {
  const agents = agentsWithJournal(root).filter((agent) => !isUnderWay(agent.file('action.lock')));
  const { moving, purging } = listTrashFolder(root);
  const hasMove = moving.length + purging.length > 0;
  const warning =
    'A purge, or a move to or from the trash, is unfinished. The next command that changes anything finishes it.';
  const moves = hasMove && !isUnderWay(trashFolder(root, '.lock')) ? [{ name: 'removal', warning }] : [];
  return [...agents.map(unfinishedJournal), ...moves];
}
