import type { AgentView } from '../../domain/agent';
import { CHECK_GLYPHS, type CheckResult, type CheckView, failureText, type TurnResults } from '../../domain/check';
import { type Conflict, otherSide } from '../../domain/conflict';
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

export function conflictsOf(ui: Ui, agent: string): Conflict[] {
  return ui.state.data.conflicts.filter(({ agents }) => agents.includes(agent));
}

export function resultsOf(ui: Ui, agent: string): TurnResults {
  const { results } = ui.state.data;
  return results?.agent === agent ? results.byTurn : NO_RESULTS;
}

/** A result of an earlier turn names that turn, since it says nothing of the files as they are. */
export function checkLine({ check, turn }: AgentView): Line {
  if (!check) return [];
  const isOld = check.turn !== turn && check.state !== 'running';
  const text = `${CHECK_GLYPHS[check.state]} ${isOld ? pointName(check.turn) : 'checks'}`;
  return [span(text, isOld ? 'faint' : CHECK_TONES[check.state])];
}

/** For a card, which has room for a count alone. */
export function outlookLine(agent: AgentView, conflicts: number): Line {
  return spaced([checkLine(agent), conflicts > 0 && span(`${CONFLICT_GLYPH} ${conflicts}`, 'warn')]);
}

export function conflictLine(ui: Ui, agent: string): Line {
  const others = conflictsOf(ui, agent).map((conflict) => otherSide(conflict, agent));
  return others.length ? [span(`${CONFLICT_GLYPH} conflicts with ${listSome(others, 2)}`, 'warn')] : [];
}

export function resultBlocks(result: CheckResult): Block[] {
  return result.passed
    ? textBlocks(`${CHECK_GLYPHS.passed} The checks pass.`, 'good')
    : textBlocks(`${CHECK_GLYPHS.failed} The checks fail: ${failureText(result)}`, 'bad');
}

export function conflictBlocks(conflicts: readonly Conflict[], agent: string): Block[] {
  return conflicts.flatMap((conflict) =>
    conflict.agents.includes(agent)
      ? textBlocks(
          `${CONFLICT_GLYPH} Conflicts with ${otherSide(conflict, agent)} in ${listSome(conflict.files)}`,
          'warn',
        )
      : [],
  );
}
