import { fleetSpend, STATUS_GLYPHS, statusCounts } from '../domain/fleet';
import { activePlaces } from './input';
import { hints } from './keys';
import { clip, gap, type Line, spaced, span, spread, widthOf } from './parts/line';
import { STATUS_TONES } from './parts/status';
import { SCREENS } from './screens';
import type { Ui } from './ui';

/** From the fullest wording to the shortest. */
const DETAILS = [3, 2, 1, 0];

function tabs(ui: Ui, full: boolean): Line {
  const tab = SCREENS.map((screen, at) =>
    screen === ui.state.screen
      ? span(`${at + 1} ${screen.title}`, 'strong')
      : full && span(`${at + 1} ${screen.title}`, 'faint'),
  );
  return spaced(tab);
}

export function headerLine(ui: Ui): Line {
  const { title, demo, readOnly } = ui.settings;
  const { data, size, screen } = ui.state;
  const counts = statusCounts(data.agents);
  const spend = fleetSpend(data.agents);
  const status = screen.status?.(ui) ?? [];
  let [left, right]: [Line, Line] = [[], []];
  for (const detail of DETAILS) {
    const tally = counts.map(([name, count]) =>
      span(`${STATUS_GLYPHS[name]} ${count}${detail > 1 ? ` ${name}` : ''}`, STATUS_TONES[name]),
    );
    left = spaced([
      detail > 0 && clip([span(title, 'strong')], 24),
      demo && span(detail > 2 ? 'demo: these agents are scripted' : 'scripted', 'special'),
      readOnly && span('read-only', 'warn'),
      data.unread > 0 && span(`loading ${data.unread} more`, 'faint'),
      ...tally,
      span(spend),
    ]);
    right = spaced([status, tabs(ui, detail > 2)], 3);
    // In the smallest pane, what needs attention comes before the screen's name.
    if (!detail && widthOf(left) + widthOf(right) + 4 > size.width) right = status;
    if (widthOf(left) + widthOf(right) + 4 <= size.width) return [gap(1), ...spread(left, right, size.width - 2)];
  }
  return [gap(1), ...spread(left, clip(right, Math.floor(size.width * 0.6)), size.width - 2)];
}

/** As many hints as fit. The last one leads to all the others, so it always stays. */
export function footerLine(ui: Ui): Line {
  if (ui.state.dialog) return [];
  const all = hints(ui, activePlaces(ui));
  const last = all.pop() ?? [];
  while (all.length && widthOf(spaced([...all, last])) > ui.state.size.width - 2) all.pop();
  return [gap(1), ...spaced([...all, last])];
}
