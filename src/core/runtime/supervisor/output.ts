import { readEnd } from '../../../data/os/files';
import { readScreen } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentState } from '../../../domain/agent-state';
import { questionOnScreen } from '../../../domain/dialog';
import { lastLines } from '../../../domain/text';

/** The last lines that the harness showed in its pane, or wrote when headless. */
export function lastOutput(agent: AgentPaths, { launch: { pane, oneShot } }: AgentState, count: number): string[] {
  const screen = pane && !oneShot ? readScreen(pane)?.lines.join('\n') : undefined;
  const text = screen ?? readEnd(agent.file('output.log'), 65_536);
  return lastLines(text.replace(/^[\s\u2500-\u259f]+$/gm, ''), count);
}

/** What the harness seems to be asking, for when no hook has told. */
export function visibleQuestion(agent: AgentPaths, state: AgentState): string {
  const screen = state.launch.pane && !state.launch.oneShot ? readScreen(state.launch.pane) : undefined;
  return screen ? questionOnScreen(screen.lines) : lastOutput(agent, state, 12).join('\n');
}
