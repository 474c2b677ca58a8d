import { readEnd } from '../../data/files';
import type { AgentPaths } from '../../data/paths';
import { readScreen } from '../../data/tmux';
import { lastLines } from '../../domain/text';
import type { RecorderState } from '../../recorder/state';

/** The last lines that the harness showed in its pane, or wrote when headless. */
export function lastOutput(agent: AgentPaths, { pane, oneShot }: RecorderState, count: number): string[] {
  const screen = pane && !oneShot ? readScreen(pane)?.lines.join('\n') : undefined;
  const text = screen ?? readEnd(agent.file('output.log'), 65_536);
  return lastLines(text.replace(/^[\s\u2500-\u259f]+$/gm, ''), count);
}
