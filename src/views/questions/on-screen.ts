import { useEffect } from 'react';
import { isSameAgent } from '../../domain/agent';
import type { FeedAgent } from '../../domain/feed';
import type { Size } from '../parts/pane';
import type { Ui } from '../ui';
import { questionHeight } from './question-blocks';

/** What the user has had a chance to read. A key answers only that. */

/** A key that was on its way when one question replaced another lands within this time. */
const REACTION_MS = 800;
/** One question replaces another also when the agent worked for a moment in between. */
const GAP_MS = 3000;

interface Seen {
  id: string;
  agent: FeedAgent;
  /** All of it was drawn at once. */
  isWhole: boolean;
  /** No key counts before this time. */
  readyAt: number;
  goneAt: number | undefined;
  isAnswered: boolean;
}

const lastSeen = new WeakMap<Ui, Seen>();
/** How many keys had been pressed when the last frame was drawn. */
const pressesDrawn = new WeakMap<Ui, number>();

function noteDrawn(ui: Ui, agent: FeedAgent, isWhole: boolean): void {
  const { question } = agent;
  const before = lastSeen.get(ui);
  const now = performance.now();
  if (before && (!question || (before.id === question.id && isSameAgent(before.agent, agent)))) {
    Object.assign(before, { isWhole, goneAt: question ? undefined : (before.goneAt ?? now) });
  } else if (question) {
    const wasChosen = !isSameAgent(before?.agent, agent) && pressesDrawn.get(ui) !== ui.state.presses;
    const replaces = before && now - (before.goneAt ?? now) < GAP_MS && !wasChosen;
    const readyAt = replaces ? now + REACTION_MS : 0;
    lastSeen.set(ui, { id: question.id, agent, isWhole, readyAt, goneAt: undefined, isAnswered: false });
  }
  pressesDrawn.set(ui, ui.state.presses);
}

/** `room` is that of the pane which shows the end of the conversation, or null if that end is scrolled away. */
export function useQuestionOnScreen(ui: Ui, agent: FeedAgent, room: Size | null): void {
  const isWhole = room !== null && !ui.state.dialog && questionHeight(agent, room.width, room.height) <= room.height;
  useEffect(() => {
    noteDrawn(ui, agent, isWhole);
    return () => {
      const seen = lastSeen.get(ui);
      if (seen) seen.isWhole = false;
    };
  });
}

function seenOf(ui: Ui, agent: FeedAgent): Seen | undefined {
  const seen = lastSeen.get(ui);
  return isSameAgent(seen?.agent, agent) && seen?.id === agent.question?.id ? seen : undefined;
}

export function isWhollyOnScreen(ui: Ui, agent: FeedAgent): boolean {
  return seenOf(ui, agent)?.isWhole === true;
}

/** Why a key must not answer the agent's question just now. */
export function whyTooSoon(ui: Ui, agent: FeedAgent): string | undefined {
  const seen = seenOf(ui, agent);
  if (seen?.isAnswered) return 'Your answer is on its way.';
  const isNew = seen && performance.now() < seen.readyAt;
  return isNew ? 'This is a new question. Read it, then press the key again.' : undefined;
}

export function noteAnswered(ui: Ui, agent: FeedAgent, isAnswered: boolean): void {
  const seen = seenOf(ui, agent);
  if (seen) seen.isAnswered = isAnswered;
}
