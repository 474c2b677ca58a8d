import type { InputBox } from '../../core/harness/typing';

/** For a Claude Code that runs without our mod. */

const MARK = '❯';
const RULE = /^─{3}(─{5}| [↑↓] )/;
/** The top of a box whose first line, with the mark, has scrolled out of it. */
const SCROLLED = /^─{3} ↑ \d+ more ─/;

/** In a pane, each of these alone ends Claude Code. */
export const EXIT = /^\s*(exit|quit|:w?q!?)\s*$/;

/** In a pane, Claude Code looks for a command after it has dropped spaces and invisible characters. */
function asText(prompt: string): string {
  return /^\s*[/!]/.test(prompt) || EXIT.test(prompt) ? `\\${prompt}` : prompt;
}

export const INPUT_BOX: InputBox = {
  mark: MARK,
  // Every theme draws the box between two rules. The terminal's cursor is hidden, but it follows the focus.
  hasFocus({ lines, cursor }): boolean {
    const top = lines.findLastIndex((line, y) => y < cursor.y && RULE.test(line));
    const isClosed = lines.some((line, y) => y > cursor.y && RULE.test(line));
    return top >= 0 && isClosed && (SCROLLED.test(lines[top] ?? '') || (lines[top + 1] ?? '').startsWith(MARK));
  },
  // A paste of over 800 characters or several lines reaches the model as quoted matter, not as the user's words.
  pastes: (text) =>
    asText(text)
      .replaceAll('\t', '    ')
      .match(/[^\n]{1,350}\n?|\n/gu) ?? [],
};
