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

/** `3/4/2026` and `3-4-2026` can be two days. Who writes `3.4.2026` puts the day first. */
function daysOf(spelled: string): string[] {
  const [, a = '', mark, b = '', c = ''] = /^(\d+)([-/.])(\d+)[-/.](\d+)$/.exec(spelled) ?? [];
  if (!mark) return [spelled.replace(/(?<=\d)(st|nd|rd|th)/i, '').replace(/[-.]/g, ' ')];
  const [asWritten, dayFirst] = [`${a}/${b}/${c}`, `${b}/${a}/${c}`];
  if (a.length === 4 || Number(b) > 12) return [asWritten];
  return mark === '.' || Number(a) > 12 || Number(a) === Number(b) ? [dayFirst] : [asWritten, dayFirst];
}

/** What the first date in `text` can mean, as epoch milliseconds, in local time unless it names a zone. */
export function readingsOf(text: string): number[] {
  const [, spelled, time = '', zone = ''] = DATE.exec(text) ?? [];
  const clock = `${time.replace(/ ?([ap]m)/i, ' $1')} ${zone}`;
  return (spelled ? daysOf(spelled) : []).map((day) => Date.parse(`${day} ${clock}`)).filter(Number.isFinite);
}

/** Names both days that the first date in `text` can be, if it can be two. */
export function whyAmbiguous(text: string): string | undefined {
  const [, spelled = ''] = DATE.exec(text) ?? [];
  const [one, other] = readingsOf(spelled).map(localDay);
  return other && `${spelled} can mean ${one} or ${other}. Write it as one of these.`;
}

export function timeStamp(now: number): string {
  return new Date(now).toISOString().replace(/\.\d+/, '');
}

export function localDay(now: number): string {
  return timeStamp(now - new Date(now).getTimezoneOffset() * 60_000).slice(0, 10);
}
