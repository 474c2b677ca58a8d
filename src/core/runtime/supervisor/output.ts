import { readEnd, writePrivate } from '../../../data/os/files';
import { readScreen } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentState } from '../../../domain/agent-state';
import { questionOnScreen } from '../../../domain/dialog';
import { lastLines } from '../../../domain/text';
import type { Harness } from '../../harness/harness';

/** The last lines that the harness showed in its pane, or wrote when headless. */
export function lastOutput(agent: AgentPaths, { launch: { pane, oneShot } }: AgentState, count: number): string[] {
  const screen = pane && !oneShot ? readScreen(pane)?.lines.join('\n') : undefined;
  const text = screen ?? readEnd(agent.file('output.log'), 65_536);
  return lastLines(text.replace(/^[\s\u2500-\u259f]+$/gm, ''), count);
}

/** The last lines of a harness that failed. `hasWorked` is whether they may be its agent's. */
export function failureOutput(agent: AgentPaths, state: AgentState, harness: Harness, hasWorked: boolean): string[] {
  const lines = lastOutput(agent, state, Number.POSITIVE_INFINITY);
  const reworded = hasWorked ? undefined : harness.rewordFailure?.(lines.join('\n'));
  if (!reworded) return lines.slice(-6);
  writePrivate(agent.file('output.log'), `${reworded}\n`);
  return [reworded];
}

/** What the harness seems to be asking, for when no hook has told. */
export function visibleQuestion(agent: AgentPaths, state: AgentState): string {
  const screen = state.launch.pane && !state.launch.oneShot ? readScreen(state.launch.pane) : undefined;
  return screen ? questionOnScreen(screen.lines) : lastOutput(agent, state, 12).join('\n');
}
