import { isSameAgent } from '../../domain/agent';
import { labelOf } from '../../domain/feed';
import type { HistoryEntry } from '../../domain/operation';
import { about } from '../../domain/request';
import { ask } from '../dialogs/confirm';
import type { Confirmation } from '../dialogs/question';
import { startKey } from '../starting';
import type { Binding, Ui } from '../ui';
import { agentHere, findAgent, selectedAgent, selectWhenShown } from './fleet';

export function askUndo(ui: Ui, { id, kind, agent }: HistoryEntry, done?: Confirmation['done']): void {
  ask(ui, { action: 'undo', input: { agent, op: id }, verb: kind === 'undo' ? 'redo' : 'undo', forcible: true, done });
}

/**
 * A removed agent has no card to select, so `u` brings it back while its removal is the last thing done. An older
 * removal, from before this dashboard opened, gives way to what the selected agent has to undo.
 */
function removalToUndo(ui: Ui): HistoryEntry | undefined {
  const { operations, trash } = ui.state.data;
  const canUndo = ({ kind, undone, agent }: HistoryEntry): boolean =>
    !undone && kind !== 'undo' && (kind !== 'rm' || trash.includes(agent));
  const last = operations.find(canUndo);
  // A redo of a removal is a removal too.
  if (!last || !trash.includes(last.agent) || (last.kind !== 'rm' && findAgent(ui, agentHere(ui, last.agent))))
    return undefined;
  const isOwn = ({ agent }: HistoryEntry): boolean => isSameAgent(agentHere(ui, agent), selectedAgent(ui));
  const hasOwn = operations.some((entry) => entry !== last && isOwn(entry) && canUndo(entry));
  return last.ts >= ui.openedAt || !hasOwn ? last : undefined;
}

export const UNDO: Binding = {
  keys: ['u'],
  label(ui): string {
    const removal = removalToUndo(ui);
    return removal ? `bring back ${labelOf(ui.state.data, agentHere(ui, removal.agent))}` : 'undo';
  },
  help: "Undo the agent's last rollback or merge; after a removal, bring that agent back",
  dangerous: true,
  unavailable: (ui) => (removalToUndo(ui) || selectedAgent(ui) ? undefined : 'No agent is selected.'),
  run(ui): void {
    const [removal, agent] = [removalToUndo(ui), selectedAgent(ui)];
    // The agent that comes back is selected, so that a second `u` takes back its landing.
    if (removal) askUndo(ui, removal, (isWaiting) => isWaiting && selectWhenShown(ui, agentHere(ui, removal.agent)));
    else if (agent) ask(ui, { ...about(agent, 'undo', {}), verb: 'undo', forcible: true });
  },
};

export const REMOVE_MERGED: Binding = startKey(
  { keys: ['M'], help: 'Move every agent whose work is merged to the trash' },
  { action: 'rm', input: { merged: true }, verb: 'remove', final: true },
);

export const EMPTY_TRASH: Binding = startKey(
  { keys: ['E'], help: 'Empty the trash, for good' },
  { action: 'rm', input: { purge: true }, verb: 'empty the trash', final: true },
);
