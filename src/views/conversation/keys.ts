import { movement, sideways } from '../keys';
import { searchKeys } from '../search';
import type { Place, Ui } from '../ui';
import { GOING_BACK } from './going-back';
import { roomOf } from './layout';
import {
  findInConversation,
  jumpDetail,
  jumpTurns,
  scrollCommits,
  scrollConversation,
  scrollDetail,
  stepConversation,
} from './moving';
import { closeAgent, PANES, type PaneName, reading } from './turns';

const SCROLL: Record<PaneName, (ui: Ui, by: number) => void> = {
  conversation: scrollConversation,
  detail: scrollDetail,
  commits: scrollCommits,
};

function isIn(ui: Ui, pane: PaneName): boolean {
  return reading.of(ui).pane === pane;
}

function pageHeight(ui: Ui): number {
  return roomOf(ui, reading.of(ui).pane).height - 1;
}

function move(ui: Ui, by: number): void {
  if (isIn(ui, 'conversation') && Math.abs(by) === 1) stepConversation(ui, by);
  else SCROLL[reading.of(ui).pane](ui, by);
}

function movePane(ui: Ui, by: number): void {
  reading.set(ui, { pane: PANES.at((PANES.indexOf(reading.of(ui).pane) + by) % PANES.length) });
}

export const OPEN_AGENT: Place = {
  title: 'In a conversation',
  bindings: [
    ...movement(pageHeight, move),
    {
      keys: [']', '['],
      help: 'Jump to the next turn, the one before; in a turn, to its next file or tool',
      run: (ui, key) => (isIn(ui, 'detail') ? jumpDetail : jumpTurns)(ui, key === ']' ? 1 : -1),
    },
    ...GOING_BACK,
    {
      keys: ['enter'],
      label: 'output',
      help: "Go to the selected turn's changes and its tools' output",
      when: (ui) => isIn(ui, 'conversation'),
      run: (ui) => reading.set(ui, { pane: 'detail' }),
    },
    {
      keys: ['V'],
      label: 'commits',
      help: 'Show the commit log, or leave it',
      run: (ui) => reading.set(ui, { pane: isIn(ui, 'commits') ? 'conversation' : 'commits' }),
    },
    sideways('Move between the conversation, the selected turn and the commits', movePane),
    ...searchKeys("Search the conversation and the tools' output", findInConversation),
    {
      keys: ['esc'],
      label: 'back',
      help: 'Go back',
      run: (ui) => (isIn(ui, 'conversation') ? closeAgent(ui) : reading.set(ui, { pane: 'conversation' })),
    },
  ],
};
