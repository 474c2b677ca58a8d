import { isSameAgent } from '../../domain/agent';
import { CHECK_GLYPHS, type CheckResult, type CheckView, failureText, type TurnResults } from '../../domain/check';
import type { FeedAgent } from '../../domain/feed';
import { listSome } from '../../domain/text';
import { pointName } from '../../domain/timeline';
import type { Block } from '../parts/document';
import { type Line, spaced, span, type Tone } from '../parts/line';
import { textBlocks } from '../parts/wrapping';
import type { Ui } from '../ui';

/** Whether an agent's work could land: what its checks say, and whom it conflicts with. */

export const CONFLICT_GLYPH = '⚠';
const CHECK_TONES: Record<CheckView['state'], Tone> = { running: 'accent', passed: 'good', failed: 'bad' };
const NO_RESULTS: TurnResults = {};

export function resultsOf(ui: Ui, agent: FeedAgent): TurnResults {
  const { results } = ui.state.data;
  return results && isSameAgent(results.agent, agent) ? results.byTurn : NO_RESULTS;
}

/** A result of an earlier turn names that turn, since it says nothing of the files as they are. */
export function checkLine({ check, turn }: FeedAgent): Line {
  if (!check) return [];
  const isOld = check.turn !== turn && check.state !== 'running';
  const text = `${CHECK_GLYPHS[check.state]} ${isOld ? pointName(check.turn) : 'checks'}`;
  return [span(text, isOld ? 'faint' : CHECK_TONES[check.state])];
}

/** For a card, which has room for a count alone. */
export function outlookLine(agent: FeedAgent): Line {
  const { length } = agent.conflicts;
  return spaced([
    agent.behind ? span(`↓${agent.behind}`, 'accent') : false,
    checkLine(agent),
    length > 0 && span(`${CONFLICT_GLYPH} ${length}`, 'warn'),
  ]);
}

export function conflictLine({ conflicts }: FeedAgent): Line {
  const others = conflicts.map(({ other }) => other);
  return others.length ? [span(`${CONFLICT_GLYPH} conflicts with ${listSome(others, 2)}`, 'warn')] : [];
}

export function resultBlocks(result: CheckResult): Block[] {
  return result.passed
    ? textBlocks(`${CHECK_GLYPHS.passed} The checks pass.`, 'good')
    : textBlocks(`${CHECK_GLYPHS.failed} The checks fail: ${failureText(result)}`, 'bad');
}

export function conflictBlocks({ conflicts }: FeedAgent): Block[] {
  return conflicts.flatMap(({ other, files }) =>
    textBlocks(`${CONFLICT_GLYPH} Conflicts with ${other} in ${listSome(files)}`, 'warn'),
  );
}
