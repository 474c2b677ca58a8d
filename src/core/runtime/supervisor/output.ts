import { readEnd } from '../../../data/os/files';
import { readScreen } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentState } from '../../../domain/agent-state';
import { lastLines } from '../../../domain/text';

/** The last lines that the harness showed in its pane, or wrote when headless. */
export function lastOutput(agent: AgentPaths, { pane, oneShot }: AgentState, count: number): string[] {
  const screen = pane && !oneShot ? readScreen(pane)?.lines.join('\n') : undefined;
  const text = screen ?? readEnd(agent.file('output.log'), 65_536);
  return lastLines(text.replace(/^[\s\u2500-\u259f]+$/gm, ''), count);
}
