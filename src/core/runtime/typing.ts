import { type Pane, pasteText, pressEnter, readScreen, type Screen } from '../../data/os/tmux';
import { waitUntil } from '../../data/os/waiting';
import { printable } from '../../domain/text';
import type { Delivery } from './harness';

/** A harness's input box. */
export interface Composer {
  /** What it shows before the first line. */
  mark: string;
  /** The text as the pastes that make the harness take it for a plain message. */
  pastes(text: string): string[];
}

const RULE = /^─{3}(─{5}| [↑↓] )/;
/** The top of a box whose first line, with the mark, has scrolled out of it. */
const SCROLLED = /^─{3} ↑ \d+ more ─/;
const SETTLE_MS = 300;
const ANSWER_MS = 3000;

/** Whether keys go to the input box, and not to a dialog: the cursor is in a box that begins with the mark. */
export function hasFocus({ lines, cursor }: Screen, { mark }: Composer): boolean {
  const top = lines.findLastIndex((line, y) => y < cursor.y && RULE.test(line));
  const isClosed = lines.some((line, y) => y > cursor.y && RULE.test(line));
  return top >= 0 && isClosed && (SCROLLED.test(lines[top] ?? '') || (lines[top + 1] ?? '').startsWith(mark));
}

function isEmpty(screen: Screen, composer: Composer): boolean {
  const { lines, cursor, typed } = screen;
  return hasFocus(screen, composer) && typed.trim() === composer.mark && RULE.test(lines[cursor.y + 1] ?? '');
}

/** A control character could end the paste, and what follows would be keys. */
function pasteable(text: string): string {
  const plain = text.replace(/\r\n?/g, '\n').split('\t').map(printable).join('\t');
  // At the very end, these would turn Enter into a line break or into the choice of a completion.
  return /(\\|(^|\s)[@$/:#]\S*)$/.test(plain) ? `${plain} ` : plain;
}

/** Types the next message into an empty input box. Enter is pressed only while that box has the focus. */
export async function typeInto(pane: Pane, composer: Composer, { take, hasArrived }: Delivery): Promise<void> {
  const shows = (test: typeof isEmpty): boolean => {
    const screen = readScreen(pane);
    return screen !== null && !screen.isScrolled && test(screen, composer);
  };
  // A box that has only just appeared may not read its keys yet.
  if (!shows(isEmpty) || (await waitUntil(() => !shows(isEmpty), SETTLE_MS, SETTLE_MS))) return;
  const text = take();
  if (text === undefined) return;
  pasteText(pane, composer.pastes(pasteable(text)));
  const holdsText = (): boolean => shows((screen) => hasFocus(screen, composer) && !isEmpty(screen, composer));
  for (let tries = 0; tries < 3 && (await waitUntil(() => hasArrived() || holdsText(), ANSWER_MS, 50)); tries++) {
    if (await waitUntil(hasArrived, SETTLE_MS, 50)) return;
    // The cursor leaves the box for a moment while the harness redraws it.
    if (!holdsText()) continue;
    pressEnter(pane);
    if (await waitUntil(hasArrived, ANSWER_MS, 50)) return;
  }
}
