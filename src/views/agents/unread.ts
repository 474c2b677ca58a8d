import { useEffect, useMemo, useRef } from 'react';
import { isSameAgent } from '../../domain/agent';
import type { FeedAgent, FeedNote } from '../../domain/feed';
import type { Failure } from '../../domain/note';
import { Slice, type Ui } from '../ui';
import { refTo } from './fleet';

/**
 * A reply counts as read once it was on screen while the user was there. A dashboard in a window that nobody looks
 * at reads nothing, and neither does a key that only passes over a card.
 */

const DWELL_MS = 1500;
const PASSING = /^([hjklgG]|up|down|left|right|pgup|pgdn|home|end)$/;
const onScreen = new WeakMap<Ui, FeedAgent>();
const lastRead = new Slice<{ agent?: FeedAgent }>({});

/** A reply keeps its room once it is marked as read, since the user may be in the middle of it. */
export function isBeingRead(ui: Ui, agent: FeedAgent): boolean {
  const read = lastRead.of(ui).agent;
  return agent.unread || (isSameAgent(agent, read) && read?.turn === agent.turn);
}

function markRead(ui: Ui): void {
  const agent = onScreen.get(ui);
  if (!agent?.unread || agent.turn === null || ui.settings.readOnly) return;
  lastRead.set(ui, { agent });
  ui.feed.markRead(refTo(agent), agent.turn);
}

export function readOnKey(ui: Ui, key: string): void {
  if (!PASSING.test(key)) markRead(ui);
}

export function useReplyOnScreen(ui: Ui, agent: FeedAgent, isShown: boolean, isOpen: boolean): void {
  useEffect(() => {
    if (isShown) onScreen.set(ui, agent);
    return () => void onScreen.delete(ui);
  }, [ui, agent, isShown]);
  const { label, turn, unread } = agent;
  const { presses } = ui.state;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a reply that came after the last key may find nobody looking
  const awaited = useMemo(() => presses > 0 && unread && `${label} ${turn}`, [label, presses]);
  const due = isShown && awaited === `${label} ${turn}` && awaited;
  useEffect(() => {
    if (!due) return undefined;
    const timer = setTimeout(() => markRead(ui), isOpen ? 0 : DWELL_MS);
    return () => clearTimeout(timer);
  }, [ui, due, isOpen]);
}

/** An action that failed stays in view until the user has gone to read it. */
export function failureLine({ action, text }: Failure): string {
  return `${action} failed: ${text}`;
}

/** Those of no agent, such as a spawn's. They stand in the header until the help has shown them whole. */
export function looseFailures(ui: Ui): Failure[] {
  return ui.state.data.notes.filter((note): note is FeedNote<Failure> => note.kind === 'failure' && !note.agent);
}

/** They go when the user leaves a conversation that was opened after they came, and that has shown its end. */
export function useFailuresOnScreen(ui: Ui, { label, failedActions = [] }: FeedAgent, isShown: boolean): void {
  // biome-ignore lint/correctness/useExhaustiveDependencies: a failure that comes later may find nobody looking
  const atOpening = useMemo(() => failedActions.map(({ id }) => id), [label]);
  const seen = useRef<string[]>([]);
  useEffect(() => {
    if (isShown) seen.current = atOpening;
  }, [isShown, atOpening]);
  useEffect(
    () => () => {
      if (atOpening.length && seen.current === atOpening) ui.feed.dropNotes(atOpening);
    },
    [ui, atOpening],
  );
}
