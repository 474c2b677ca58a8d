import { readEnd } from '../../../data/os/files';
import { readScreen } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import { lastLines } from '../../../domain/text';
import type { RecorderState } from '../../agent/state';

/** The last lines that the harness showed in its pane, or wrote when headless. */
export function lastOutput(agent: AgentPaths, { pane, oneShot }: RecorderState, count: number): string[] {
  const screen = pane && !oneShot ? readScreen(pane)?.lines.join('\n') : undefined;
  const text = screen ?? readEnd(agent.file('output.log'), 65_536);
  return lastLines(text.replace(/^[\s\u2500-\u259f]+$/gm, ''), count);
}
