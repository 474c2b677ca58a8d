import { agoText, isCurrent, isNearlyUsed, ownerOf, percentOf, type Quota } from '../domain/quota';
import { formatDuration, withTilde } from '../domain/text';
import { resetTime } from '../domain/usage-limit';
import { firstLines, type Line, spaced, span, widthOf } from './parts/line';
import type { Ui } from './ui';

/** From the fullest wording to the shortest, which has only the window that is used the most. */
const DETAILS = [3, 2, 1, 0];
const ROWS_PER_LINE = 11;

function resetText({ resetsAt }: Quota, detail: number, now: number): string {
  if (resetsAt === null) return '';
  if (detail === 3) return `resets ${resetTime(resetsAt, now)}`;
  return `${detail === 2 ? 'resets in ' : '↻'}${formatDuration(Math.max(60_000, resetsAt - now))}`;
}

function windowLine(quota: Quota, detail: number, now: number): Line {
  const tone = quota.usedPercent >= 100 ? 'bad' : isNearlyUsed(quota) ? 'warn' : 'plain';
  const figure = span(`${isNearlyUsed(quota) ? '⚠ ' : ''}${quota.window} ${percentOf(quota)}`, tone);
  return spaced([figure, span(resetText(quota, detail, now), 'faint')], 1);
}

function byUse(quotas: readonly Quota[]): Quota[] {
  return quotas.toSorted((a, b) => b.usedPercent - a.usedPercent);
}

function planLine(owner: string, all: readonly Quota[], detail: number, now: number): Line {
  const quotas = detail ? all : byUse(all).slice(0, 1);
  const ago = agoText(Math.min(...quotas.map(({ seenAt }) => seenAt)), now);
  const windows = quotas.map((quota) => windowLine(quota, detail, now));
  const age = span(detail > 1 ? `seen ${ago}` : ago.replace('just ', ''), 'faint');
  return spaced([span(detail > 2 ? `${owner} quota` : owner, 'strong'), ...windows, age], detail > 1 ? 2 : 1);
}

function packed(parts: readonly Line[], width: number): Line[] {
  const lines: Line[] = [];
  for (const part of parts) {
    const joined = spaced([lines.at(-1) ?? false, part], 3);
    if (lines.length && widthOf(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}

/** The header's lines on quotas. A pane that is too low for them gets one only as a warning. */
export function quotaLines(ui: Ui, width: number): Line[] {
  const { data, size, now } = ui.state;
  const quotas = data.quotas.filter((quota) => isCurrent(quota, now));
  const most = Math.max(Math.floor(size.height / ROWS_PER_LINE), Number(quotas.some(isNearlyUsed)));
  const ownerName = (quota: Quota): string => withTilde(ownerOf(quota, quotas), ui.settings.home);
  // What is nearly used comes first, so it is the last to be left out.
  const owners = [...new Set([...byUse(quotas.filter(isNearlyUsed)), ...quotas].map(ownerName))];
  const layouts = DETAILS.map((detail) =>
    packed(
      owners.map((owner) =>
        planLine(
          owner,
          quotas.filter((quota) => ownerName(quota) === owner),
          detail,
          now,
        ),
      ),
      width,
    ),
  );
  const fitsIn =
    (count: number) =>
    (lines: Line[]): boolean =>
      lines.length <= count && lines.every((line) => widthOf(line) <= width);
  const whole = layouts.slice(0, -1);
  return firstLines(whole.find(fitsIn(1)) ?? whole.find(fitsIn(most)) ?? layouts.at(-1) ?? [], most);
}
