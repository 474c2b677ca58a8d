import type { InputBox } from '../../core/harness/typing';

const MARK = '›';

export const INPUT_BOX: InputBox = {
  mark: MARK,
  // The box has rules or a shade, whichever the terminal allows, so neither tells. A dialog hides the cursor.
  hasFocus({ lines, cursor }): boolean {
    const first = lines.findLast((line, y) => y <= cursor.y && /^\S/.test(line)) ?? '';
    return cursor.isVisible && first.startsWith(MARK);
  },
  pastes: (text) => [text.replace(/^[/!?]/, ' $&')],
};
