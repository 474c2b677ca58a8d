import { lastLines } from './text';

const RULE = /^\s*[╭┌]?[─━▔]{20,}/;
const ONLY_DRAWING = /^[\s\u2500-\u259f]*$/;
const MOST_LINES = 12;
/** Below an input box there is a rule too, with only a line or two of hints under it. */
const LEAST_DIALOG_LINES = 3;

/**
 * What a screen that waits for its user is asking. A dialog begins under the last rule, or else at the last question.
 * What is above it is the conversation, often code, which a card must not show as the question.
 */
export function questionOnScreen(screen: readonly string[]): string {
  const textOf = (lines: readonly string[]): string[] =>
    lastLines(lines.join('\n'), lines.length).filter((line) => !ONLY_DRAWING.test(line));
  const rule = screen.findLastIndex((line) => RULE.test(line));
  // Two rules with nothing between them are an empty input box. What it has to say stands above that.
  const box = screen.findLastIndex((line, at) => at < rule && RULE.test(line));
  if (box >= 0 && !textOf(screen.slice(box, rule)).length)
    return textOf(screen.slice(0, box)).slice(-MOST_LINES).join('\n');
  const dialog = rule < 0 ? [] : textOf(screen.slice(rule + 1));
  if (dialog.length >= LEAST_DIALOG_LINES) return dialog.slice(0, MOST_LINES).join('\n').trim();
  const last = textOf(screen).slice(-MOST_LINES);
  const question = last.findLastIndex((line) => /\w\?$/.test(line));
  return last.slice(Math.max(0, question)).join('\n').trim();
}
