import type { AgentRef } from '../../domain/agent';
import type { Point } from '../../domain/checkpoint';
import type { FeedAgent } from '../../domain/feed';
import { about } from '../../domain/request';
import { promptTurnOf, type Turn } from '../../domain/timeline';
import { browsing } from '../agents/fleet';
import { branchForm, retryForm } from '../agents/forms';
import { ask } from '../dialogs/confirm';
import { openForm } from '../dialogs/form';
import { agentKey } from '../starting';
import type { Binding, Ui } from '../ui';
import { outlineOf, selectedTurn, wholeOutline } from './turns';

/** Rollback, retry and branch. In the grid they start from where the agent stands, and else from the selected turn. */

export function askRollback(ui: Ui, agent: AgentRef, turn: Point): void {
  ask(ui, { ...about(agent, 'rollback', { turn: turn ?? 'start' }), verb: 'roll back', forcible: true });
}

/** A rollback to the selected turn would undo nothing, or that turn has no end to go to. */
function isAtHead(ui: Ui): boolean {
  const turn = selectedTurn(ui);
  return browsing.of(ui).view === 'grid' || turn?.closedAt === null || (turn?.turn ?? null) === outlineOf(ui).head;
}

/** The turn under way, or else the newest that changed a file: a prompt ends with one that only replies. */
function turnToTakeBack(ui: Ui): Turn | undefined {
  const { turns, standing, head } = outlineOf(ui);
  const last = turns.findLast(({ turn }) => turn === head);
  if (last?.closedAt === null) return last;
  return turns.findLast(({ turn, files }) => files.length > 0 && standing.has(turn)) ?? last;
}

function rollBack(ui: Ui, agent: FeedAgent): void {
  wholeOutline(ui);
  const newest = turnToTakeBack(ui);
  if (!isAtHead(ui)) askRollback(ui, agent, selectedTurn(ui)?.turn ?? null);
  else if (newest) askRollback(ui, agent, newest.parent);
  else ui.say(`${agent.label} stands at its start, so there is no turn to take back.`);
}

function retry(ui: Ui, agent: FeedAgent): void {
  const { shown, turns, head } = wholeOutline(ui);
  const from = browsing.of(ui).view === 'grid' ? head : (selectedTurn(ui)?.turn ?? turns[0]?.turn ?? null);
  const asked = shown && promptTurnOf(shown.timeline, from);
  if (asked?.prompt) openForm(ui, retryForm(agent, asked.turn, asked.prompt));
  else ui.say(`No prompt of ${agent.label} is recorded here. Press i to send it one.`);
}

function branch(ui: Ui, agent: FeedAgent): void {
  const turn = selectedTurn(ui);
  const point = (turn?.closedAt === null ? turn.parent : turn?.turn) ?? null;
  openForm(ui, branchForm(ui, agent, browsing.of(ui).view === 'grid' ? undefined : point));
}

export const GOING_BACK: Binding[] = [
  agentKey({
    keys: ['r'],
    label: (ui) => (isAtHead(ui) ? 'roll back' : 'roll back to here'),
    help: 'Roll back to the end of the selected turn; from the last one, to before its last change',
    action: 'rollback',
    run: rollBack,
  }),
  agentKey({
    keys: ['e'],
    label: 'retry',
    help: 'Edit the prompt of the selected turn, and try again from before it',
    action: 'retry',
    run: retry,
  }),
  agentKey({
    keys: ['b'],
    label: 'branch',
    help: 'Branch a new agent from the selected turn',
    action: 'branch',
    run: branch,
  }),
];
