import stripAnsi from 'strip-ansi';

// Controls, line separators and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text that is safe to print to a terminal. Line breaks stay. */
export function printable(text: string): string {
  return stripAnsi(text)
    .replaceAll('\t', '    ')
    .replace(UNPRINTABLE, (character) => (character === '\n' ? character : ''));
}

// Controls but for the line break, and characters that have no shape. The two joiners only change their neighbours'.
const INVISIBLE = /(?![\n\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029]/gu;

function pictureOf(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  return code < 32 ? String.fromCodePoint(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** Like `printable`, but nothing is left out: an escape shows as ␛, so that it cannot hide the text after it. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replaceAll('\t', '    ').replace(INVISIBLE, pictureOf);
}

/** At most the first `length` UTF-16 units of a text, and never half a character. */
export function firstPart(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Cs}$/u, '');
}

export function lastPart(text: string, length: number): string {
  return text.slice(-length).replace(/^\p{Cs}/u, '');
}

/** With `~` in each path that begins in the user's home. */
export function withTilde(text: string, home: string): string {
  return text.replaceAll(`${home}/`, (found, at) =>
    home.length < 2 || /[\w./-]/.test(text[at - 1] ?? '') ? found : '~/',
  );
}

/** The end of a text, on one line. */
export function lastWords(text: string, limit: number): string {
  const line = oneLine(text.slice(-limit * 4), limit * 4);
  return line.length > limit ? `…${lastPart(line, limit - 1)}` : line;
}

export function oneLine(text: string, limit = 400): string {
  const line = printable(text.slice(0, limit * 4))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > limit ? `${firstPart(line, limit - 1)}…` : line;
}

export function lastLines(text: string, count: number): string[] {
  return printable(text)
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .slice(-count);
}

/** The lines that there are to say, so that one of a list can be written as `condition && line`. */
export function linesToSay(lines: readonly (string | false | null | undefined)[]): string[] {
  return lines.filter((line): line is string => !!line);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function listSome(items: readonly string[], most = 8): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}

/** The cost where it is known, else the tokens. */
export function formatSpend(cost: number | null, tokens: number): string {
  if (cost !== null) return `$${cost.toFixed(cost > 0 && cost < 0.01 ? 4 : 2)}`;
  if (tokens >= 1e6) return `${(tokens / 1e6).toFixed(1)}M tok`;
  if (tokens >= 1000) return `${Math.round(tokens / 1000)}k tok`;
  return tokens ? `${tokens} tok` : '';
}

/** "a, b and c", or "a, b or c". */
export function listAll(words: readonly string[], conjunction: 'and' | 'or'): string {
  return [words.slice(0, -1).join(', '), ...words.slice(-1)].filter(Boolean).join(` ${conjunction} `);
}
