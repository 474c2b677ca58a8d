import { fleetSpend, STATUS_GLYPHS, showsAsUnread, statusCounts, UNREAD_GLYPH } from '../domain/fleet';
import { STATUS_TONES } from './agents/agent-lines';
import { activePlaces } from './input';
import { hintOf, hints, offered, whyNot } from './keys';
import { clip, gap, type Line, spaced, span, spread, widthOf } from './parts/line';
import { SCREENS } from './screens';
import type { Screen, Ui } from './ui';

/** From the fullest wording to the shortest. */
const DETAILS = [4, 3, 2, 1, 0];

function tabName(screen: Screen): string {
  return `${SCREENS.indexOf(screen) + 1} ${screen.title}`;
}

function tabs(ui: Ui, full: boolean): Line {
  const { screen: current } = ui.state;
  const shown = full ? SCREENS : [current];
  return spaced(shown.map((screen) => span(tabName(screen), screen === current ? 'strong' : 'faint')));
}

export function headerLine(ui: Ui): Line {
  const { title, demo, readOnly } = ui.settings;
  const { data, size, screen } = ui.state;
  const unread = data.agents.filter(showsAsUnread).length;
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
      demo && span(detail > 3 ? 'demo: these agents are scripted' : 'scripted', 'special'),
      readOnly && span('read-only', 'warn'),
      data.loading > 0 && span(`loading ${data.loading} more`, 'faint'),
      ...tally,
      unread > 0 && span(`${UNREAD_GLYPH} ${unread}${detail > 1 ? ' unread' : ''}`, 'accent'),
      span(spend),
    ]);
    right = spaced([status, tabs(ui, detail > 2)], 3);
    // In the smallest pane, what needs attention comes before the screen's name.
    if (!detail && widthOf(left) + widthOf(right) + 4 > size.width) right = status;
    if (widthOf(left) + widthOf(right) + 4 <= size.width) return [gap(1), ...spread(left, right, size.width - 2)];
  }
  return [gap(1), ...spread(left, clip(right, Math.floor(size.width * 0.6)), size.width - 2)];
}

function footerHints(ui: Ui): Line[] {
  const places = activePlaces(ui);
  const suggested = places[0]?.type ? undefined : ui.state.screen.suggestedKeys?.(ui);
  if (!suggested) return hints(ui, places);
  const bindings = offered(ui, places);
  const chosen = [...suggested, 'q', '?'].flatMap((key) => bindings.find(({ keys }) => keys.includes(key)) ?? []);
  return [...new Set(chosen)].flatMap((binding) => (whyNot(ui, binding) ? [] : hintOf(ui, binding)));
}

/** The screen whose name stands at a column of the header. */
export function screenAt(ui: Ui, x: number): Screen | undefined {
  const line = headerLine(ui);
  const text = line.find((_, at) => widthOf(line.slice(0, at + 1)) > x)?.text;
  return SCREENS.find((screen) => text === tabName(screen));
}

/** As many hints as fit. The last one leads to all the others, so it always stays. */
export function footerLine(ui: Ui): Line {
  const all = footerHints(ui);
  const last = all.pop() ?? [];
  while (all.length && widthOf(spaced([...all, last])) > ui.state.size.width - 2) all.pop();
  return [gap(1), ...spaced([...all, last])];
}
