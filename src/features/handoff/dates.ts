// Not chrono-node: even its strict parser takes "May 5" in a sentence for a date, and reads 3.4.2026 month first.
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?';
const DAY = '\\d{1,2}(?:st|nd|rd|th)?';
const SPELLINGS = [
  '\\d{4}[-/.]\\d{1,2}[-/.]\\d{1,2}',
  '\\d{1,2}[-/.]\\d{1,2}[-/.]\\d{4}',
  '\\d{1,2}/\\d{1,2}/\\d{2}\\b',
  `${MONTH} ${DAY},? \\d{4}`,
  `${DAY}[ -]${MONTH},?[ -]\\d{4}`,
];
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?';
const TIME = '\\d{1,2}:\\d{2}(?::\\d{2}(?:\\.\\d+)?)?(?: ?[ap]m\\b)?';
const ZONE = '(?:(?:utc|gmt) ?)?[+-]\\d{2}:?\\d{2}|(?:z|utc|gmt|[ecmp][sd]t)\\b';

/** A date as people spell it, with an optional time and zone. */
export const DATE = new RegExp(`${WEEKDAY}(${SPELLINGS.join('|')})(?:(?:T|,? (?:at )?)(${TIME}) ?(${ZONE})?)?`, 'i');

/** `3/4/2026` is read month first where it can be, and `3.4.2026` day first. */
function dayOf(spelled: string): string {
  const [, a = '', mark, b = '', c = ''] = /^(\d+)([-/.])(\d+)[-/.](\d+)$/.exec(spelled) ?? [];
  if (!mark) return spelled.replace(/(?<=\d)(st|nd|rd|th)/i, '').replace(/[-.]/g, ' ');
  if (a.length === 4) return `${a}/${b}/${c}`;
  return Number(b) <= 12 && (mark !== '/' || Number(a) > 12) ? `${b}/${a}/${c}` : `${a}/${b}/${c}`;
}

/** The first date in `text` as epoch milliseconds, in local time unless it names a zone. */
export function parseDate(text: string): number | null {
  const [, day, time = '', zone = ''] = DATE.exec(text) ?? [];
  const parsed = day ? Date.parse(`${dayOf(day)} ${time.replace(/ ?([ap]m)/i, ' $1')} ${zone}`) : Number.NaN;
  return Number.isNaN(parsed) ? null : parsed;
}

export function timeStamp(now: number): string {
  return new Date(now).toISOString().replace(/\.\d+/, '');
}

export function localDay(now: number): string {
  return timeStamp(now - new Date(now).getTimezoneOffset() * 60_000).slice(0, 10);
}
