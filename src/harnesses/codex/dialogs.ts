import { readState } from '../../core/fleet/state';
import { pressKey, readScreen } from '../../data/os/tmux';
import { waitUntil } from '../../data/os/waiting';
import type { AgentPaths } from '../../data/store/paths';

/** The dialogs that Codex's terminal interface leaves open when their question is answered elsewhere. */

export const PLAN_DIALOG = /^. 1\. Yes, implement/m;
export const SUBAGENT_DIALOG = /to cancel or \w+ to open thread/;
export const DRAW_MS = 2000;

export function showsDialog(agent: AgentPaths, dialog: RegExp): boolean {
  const { pane } = readState(agent).launch;
  const screen = pane && readScreen(pane);
  return !!screen && !screen.cursor.isVisible && dialog.test(screen.lines.join('\n'));
}

export async function closeDialog(agent: AgentPaths, dialog: RegExp): Promise<void> {
  const { pane } = readState(agent).launch;
  // Anywhere else, Esc would interrupt Codex or begin a rewind.
  if (!pane || !showsDialog(agent, dialog)) return;
  pressKey(pane, 'Escape');
  await waitUntil(() => !showsDialog(agent, dialog), DRAW_MS, 50);
}
