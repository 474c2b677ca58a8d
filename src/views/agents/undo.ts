import type { HistoryEntry } from '../../domain/operation';
import { ask } from '../dialogs/confirm';
import type { Question } from '../dialogs/question';
import type { Binding } from '../keys';
import type { Ui } from '../ui';
import { nameInGrid, selectedAgent, selectWhenShown } from './fleet';

export function askUndo(ui: Ui, { id, kind, agent }: HistoryEntry, done?: Question['done']): void {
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
  const isGone = (name: string): boolean => !ui.state.data.agents.some((agent) => agent.name === name);
  // A redo of a removal is a removal too.
  if (!last || !trash.includes(last.agent) || (last.kind !== 'rm' && !isGone(last.agent))) return undefined;
  const selected = selectedAgent(ui)?.name;
  const hasOwn = operations.some((entry) => entry !== last && entry.agent === selected && canUndo(entry));
  return last.ts >= ui.openedAt || !hasOwn ? last : undefined;
}

export const UNDO: Binding = {
  keys: ['u'],
  label(ui): string {
    const removal = removalToUndo(ui);
    return removal ? `bring back ${removal.agent}` : 'undo';
  },
  help: "Undo the agent's last rollback or merge; after a removal, bring that agent back",
  dangerous: true,
  unavailable: (ui) => (removalToUndo(ui) || selectedAgent(ui) ? undefined : 'No agent is selected.'),
  run(ui): void {
    const removal = removalToUndo(ui);
    // The agent that comes back is selected, so that a second `u` takes back its landing.
    if (removal) askUndo(ui, removal, (isWaiting) => isWaiting && selectWhenShown(ui, nameInGrid(ui, removal.agent)));
    else ask(ui, { action: 'undo', input: { agent: selectedAgent(ui)?.name ?? '' }, verb: 'undo', forcible: true });
  },
};

export const REMOVE_MERGED: Binding = {
  keys: ['M'],
  help: 'Move every agent whose work is merged to the trash',
  dangerous: true,
  run: (ui) => ask(ui, { action: 'rm', input: { merged: true }, verb: 'remove', final: true }),
};

export const EMPTY_TRASH: Binding = {
  keys: ['E'],
  help: 'Empty the trash, for good',
  dangerous: true,
  run: (ui) => ask(ui, { action: 'rm', input: { purge: true }, verb: 'empty the trash', final: true }),
};
