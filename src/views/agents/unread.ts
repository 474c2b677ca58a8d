import { useEffect } from 'react';
import type { AgentView } from '../../domain/agent';
import type { Ui } from '../ui';

/**
 * A reply counts as read once it was on screen while the user was there. A dashboard in a window that nobody looks
 * at reads nothing, and neither does a key that only passes over a card.
 */

const DWELL_MS = 1500;
const PASSING = /^([hjklgG]|up|down|left|right|pgup|pgdn|home|end)$/;
const onScreen = new WeakMap<Ui, AgentView>();

function markRead(ui: Ui): void {
  const agent = onScreen.get(ui);
  if (agent?.unread && agent.turn !== null && !ui.settings.readOnly) ui.feed.markRead(agent.name, agent.turn);
}

export function readOnKey(ui: Ui, key: string): void {
  if (!PASSING.test(key)) markRead(ui);
}

/** `agent` is given while the end of its conversation is drawn. */
export function useReplyOnScreen(ui: Ui, agent: AgentView | undefined, isOpen: boolean): void {
  useEffect(() => {
    if (agent) onScreen.set(ui, agent);
    return () => void onScreen.delete(ui);
  }, [ui, agent]);
  const name = agent?.name;
  useEffect(() => {
    if (!name || !ui.state.presses || !onScreen.get(ui)?.unread) return undefined;
    const timer = setTimeout(() => markRead(ui), isOpen ? 0 : DWELL_MS);
    return () => clearTimeout(timer);
  }, [ui, name, isOpen]);
}
