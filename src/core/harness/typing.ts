import { type PaneText, pasteText, pressKey, readScreen } from '../../data/os/tmux';
import { waitUntil } from '../../data/os/waiting';
import type { Pane } from '../../domain/process';
import { printable } from '../../domain/text';
import type { Delivery } from './harness';

/**
 * Typing into a harness's input box is the last resort, for one with no channel of its own. It goes by the cursor and
 * by plain text, since colours and shading change with the theme and the terminal.
 */
export interface InputBox {
  /** What it shows before its first line, and then a space. */
  mark: string;
  /** Whether keys go to it, and not to a dialog. */
  hasFocus(screen: PaneText): boolean;
  /** The text as the pastes that make the harness take it for a plain message. */
  pastes(text: string): string[];
}

const SETTLE_MS = 300;
const ANSWER_MS = 3000;
/** On a busy machine, Claude Code takes seconds to draw a few hundred pastes. */
const MS_PER_PASTE = 50;

/** The cursor is just after the mark, and nothing is below it. What follows it may be a hint or a draft. */
function isAtStart(screen: PaneText, box: InputBox): boolean {
  const { lines, cursor } = screen;
  const isAfterMark = (lines[cursor.y] ?? '').startsWith(box.mark) && cursor.x === box.mark.length + 1;
  return box.hasFocus(screen) && isAfterMark && !/^\s+\S/.test(lines[cursor.y + 1] ?? '');
}

export function shows(pane: Pane, test: (screen: PaneText) => boolean): boolean {
  const screen = readScreen(pane);
  return screen !== null && !screen.isScrolled && test(screen);
}

/** Whether the box is empty, and has been for a moment: one that has only just appeared may not read its keys yet. */
export async function isEmpty(pane: Pane, box: InputBox): Promise<boolean> {
  const hasMoved = (): boolean => !shows(pane, (screen) => isAtStart(screen, box));
  if (await waitUntil(hasMoved, SETTLE_MS, SETTLE_MS)) return false;
  if (shows(pane, ({ lines, cursor }) => lines[cursor.y]?.trim() === box.mark)) return true;
  // Some themes draw a hint just as they draw a draft. But End moves the cursor only over a draft.
  pressKey(pane, 'End');
  return !(await waitUntil(hasMoved, 2 * SETTLE_MS, SETTLE_MS));
}

/** A control character could end the paste, and what follows would be keys. */
export function withoutControls(text: string): string {
  return text.replace(/\r\n?/g, '\n').split('\t').map(printable).join('\t');
}

function pasteable(text: string): string {
  const plain = withoutControls(text);
  // At the very end, these would turn Enter into a line break or into the choice of a completion.
  return /(\\|(^|\s)[@$/:#]\S*)$/.test(plain) ? `${plain} ` : plain;
}

/** Types the next message into an empty input box. Enter is pressed only while that box has the focus. */
export async function typeInto(
  box: InputBox,
  { pane, take, hasArrived }: Pick<Delivery, 'pane' | 'take' | 'hasArrived'>,
): Promise<void> {
  const text = (await isEmpty(pane, box)) ? take()?.text : undefined;
  if (text === undefined) return;
  const pastes = box.pastes(pasteable(text));
  pasteText(pane, pastes);
  const drawMs = ANSWER_MS + pastes.length * MS_PER_PASTE;
  const holdsText = (): boolean => shows(pane, (screen) => box.hasFocus(screen) && !isAtStart(screen, box));
  for (let tries = 0; tries < 3 && (await waitUntil(() => hasArrived() || holdsText(), drawMs, 50)); tries++) {
    if (await waitUntil(hasArrived, SETTLE_MS, 50)) return;
    // The cursor leaves the box for a moment while the harness redraws it.
    if (!holdsText()) continue;
    pressKey(pane, 'Enter');
    if (await waitUntil(hasArrived, ANSWER_MS, 50)) return;
  }
}
