import { oneLine } from '../domain/text';
import { failureLine, looseFailures } from './agents/unread';
import { firstLines, gap, type Line, span, spread, wrap } from './parts/line';
import type { Size } from './parts/pane';
import { quotaLines } from './quota-lines';
import type { Ui } from './ui';

const MOST_MESSAGE_CHARACTERS = 2000;

function indented(lines: Line[]): Line[] {
  return lines.map((line) => [gap(1), ...line]);
}

/** Between the header and the screen. */
export function noticeLines(ui: Ui): Line[] {
  const { data, size, message } = ui.state;
  const failures = looseFailures(ui).filter(({ text }) => !message?.text.includes(text));
  const lines = [
    ...failures.map((failure) =>
      spread([span(`✗ ${oneLine(failureLine(failure))}`, 'bad')], [span('? shows it', 'faint')], size.width - 2),
    ),
    ...Object.values(data.notices).flatMap((notices) =>
      notices.flatMap((text) => wrap(`! ${text.slice(0, MOST_MESSAGE_CHARACTERS)}`, size.width - 2, 'warn')),
    ),
  ];
  return indented([...quotaLines(ui, size.width - 2), ...firstLines(lines, Math.floor(size.height / 6))]);
}

function messageRoom(ui: Ui): number {
  return Math.floor(ui.state.size.height / 2.4);
}

export function fitsAsMessage(ui: Ui, text: string): boolean {
  return text.length <= MOST_MESSAGE_CHARACTERS && wrap(text, ui.state.size.width - 2).length <= messageRoom(ui);
}

/** Between the screen and the footer: what is under way, and how the last thing went. */
export function messageLines(ui: Ui): Line[] {
  const { jobs, message, size } = ui.state;
  const working = [...jobs.values()].map((text): Line => [span('◌ ', 'accent'), span(text)]);
  const said = message ? wrap(message.text.slice(0, MOST_MESSAGE_CHARACTERS), size.width - 2, message.tone) : [];
  return indented(firstLines([...said, ...working], messageRoom(ui)));
}

/** The room that a screen has. */
export function bodySize(ui: Ui): Size {
  const { width, height } = ui.state.size;
  return { width, height: Math.max(0, height - 2 - noticeLines(ui).length - messageLines(ui).length) };
}
