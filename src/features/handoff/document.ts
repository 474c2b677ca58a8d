import {
  fenceOf,
  type Heading,
  headingsOf,
  isBlank,
  LABEL_LEVEL,
  lineEndOf,
  outsideFences,
  splitLines,
  withoutOuterBlanks,
} from '../../domain/markdown';
import { Refusal } from '../../domain/refusal';
import { readingsOf, timeStamp, whyAmbiguous } from './dates';

export const TITLES = { active: 'Active', next: 'Next', blockers: 'Blockers', decisions: 'Decisions' };
type FixedKey = keyof typeof TITLES;
const FIXED_KEYS = Object.keys(TITLES) as FixedKey[];
/** The key of what stands above the first fixed section: a title, the marker and the time. */
const TOP = 'top';

interface Section {
  key: string;
  heading: string[];
  lines: string[];
}

/** The file line for line, so that whatever a person added is written back as it was. */
export interface Handoff {
  bom: string;
  lineEnd: string;
  sections: Section[];
}

const NAMES: Record<FixedKey, RegExp> = {
  active: /^active( work| now| tasks?)?$/,
  next: /^next( steps?| up)?$/,
  blockers: /^blockers?$/,
  decisions: /^(recent |key )?decisions?( log| append only)?$/,
};
const MARKER = /(?:^\W*|<!--.*|updated.*)\bv[*_ ]*:[*_ "']*(\d+)/i;
const UPDATED = /^(\W*(?:v ?: ?\d+\W*)?_?(?:last[ -])?updated[*_ ]*:[*_]*)(.*?)( *-->)?\s*$/i;
const LONGEST_FIELD = 200;
const MAX_SECTIONS = 500;

function fixedHeadings(headings: readonly Heading[]): Map<Heading, FixedKey> {
  const byLevel = headings.toSorted((a, b) => a.level - b.level);
  const pairs = FIXED_KEYS.flatMap((key): [Heading, FixedKey][] => {
    const heading = byLevel.find(({ name }) => NAMES[key].test(name));
    return heading ? [[heading, key]] : [];
  });
  return new Map(pairs);
}

export function parseHandoff(text: string): Handoff {
  const lines = splitLines(text);
  const headings = headingsOf(lines);
  const fixed = fixedHeadings(headings);
  const first = Math.min(...[...fixed.keys()].map(({ at }) => at));
  const deepest = Math.min(LABEL_LEVEL, Math.max(2, ...[...fixed.keys()].map(({ level }) => level)));
  const starts = headings.filter((heading) => fixed.has(heading) || (heading.at > first && heading.level <= deepest));
  const counts = new Map<string, number>();
  const sections = starts.map((heading, index) => {
    counts.set(heading.name, (counts.get(heading.name) ?? 0) + 1);
    return {
      key: fixed.get(heading) ?? `${heading.name}#${counts.get(heading.name)}`,
      heading: lines.slice(heading.at, heading.end),
      lines: lines.slice(heading.end, starts[index + 1]?.at),
    };
  });
  const top = { key: TOP, heading: [], lines: lines.slice(0, starts[0]?.at) };
  return { bom: text.startsWith('\ufeff') ? '\ufeff' : '', lineEnd: lineEndOf(text), sections: [top, ...sections] };
}

export const NOTHING = parseHandoff('');

export function render({ bom, lineEnd, sections }: Handoff): string {
  const lines = sections.flatMap(({ heading, lines }) => [...heading, ...lines]);
  return bom + withoutOuterBlanks(lines).join(lineEnd) + lineEnd;
}

export function plainText(handoff: Handoff): string {
  return render({ ...handoff, bom: '', lineEnd: '\n' });
}

export function sectionOf(handoff: Handoff, key: string): Section | undefined {
  return handoff.sections.find((section) => section.key === key);
}

export function bodyOf(handoff: Handoff, key: string): string[] {
  return withoutOuterBlanks(sectionOf(handoff, key)?.lines ?? []);
}

/** A section's text, for comparing and for showing. */
export function textOf(handoff: Handoff, key: string): string {
  return bodyOf(handoff, key)
    .map((line) => line.trimEnd())
    .join('\n');
}

function endingBlank(section: Section): Section {
  const last = section.lines.at(-1);
  return last !== undefined && isBlank(last) ? section : { ...section, lines: [...section.lines, ''] };
}

/** Adds a section above the one with the key `before`, or at the end. */
export function withSection(handoff: Handoff, section: Section, before?: string): Handoff {
  const found = handoff.sections.findIndex(({ key }) => key === before);
  const at = found < 0 ? handoff.sections.length : found;
  const spaced = handoff.sections.map((one, index) => (index === at - 1 ? endingBlank(one) : one));
  return { ...handoff, sections: spaced.toSpliced(at, 0, endingBlank(section)) };
}

export function withBody(handoff: Handoff, key: string, body: readonly string[]): Handoff {
  const old = bodyOf(handoff, key);
  if (old.join('\n') === body.join('\n')) return handoff;
  const refill = (section: Section): Section => {
    const gap = body.length && key !== TOP && (!old.length || isBlank(section.lines[0] ?? '')) ? [''] : [];
    return { ...section, lines: [...gap, ...body, ''] };
  };
  return { ...handoff, sections: handoff.sections.map((section) => (section.key === key ? refill(section) : section)) };
}

function field(handoff: Handoff, pattern: RegExp): { at: number; match: RegExpExecArray } | undefined {
  const matches = bodyOf(handoff, TOP).map((line) => (line.length > LONGEST_FIELD ? null : pattern.exec(line)));
  const at = matches.findIndex(Boolean);
  const match = matches[at];
  return match ? { at, match } : undefined;
}

export function versionOf(handoff: Handoff): number | undefined {
  const marker = field(handoff, MARKER);
  return marker && Number(marker.match[1]);
}

export function updatedAt(handoff: Handoff): number | null {
  const [time = null, other] = readingsOf(field(handoff, UPDATED)?.match[2] ?? '');
  return other === undefined ? time : null;
}

export function doubtAboutUpdated(handoff: Handoff): string | undefined {
  const why = whyAmbiguous(field(handoff, UPDATED)?.match[2] ?? '');
  return why && `Its Updated: time is ambiguous: ${why}`;
}

/** Sets the time, and adds the marker where it is missing. */
export function withUpdated(handoff: Handoff, stamp: string): Handoff {
  const top = bodyOf(handoff, TOP);
  const updated = field(handoff, UPDATED);
  const at = updated?.at ?? (field(handoff, MARKER)?.at ?? top.length - 1) + 1;
  top.splice(at, updated ? 1 : 0, `${updated?.match[1] ?? 'Updated:'} ${stamp}${updated?.match[3] ?? ''}`);
  const timed = withBody(handoff, TOP, top);
  return versionOf(timed) === undefined ? withBody(handoff, TOP, top.toSpliced(at, 0, 'v:1')) : timed;
}

/** The file's text, as updated at `time`. */
export function stamped(handoff: Handoff, time = Date.now()): string {
  return render(withUpdated(handoff, timeStamp(time)));
}

export function missingSections(handoff: Handoff): FixedKey[] {
  return FIXED_KEYS.filter((key) => !sectionOf(handoff, key));
}

export function withAllSections(handoff: Handoff): Handoff {
  return missingSections(handoff).reduceRight((whole, key) => {
    const section = { key, heading: [`## ${TITLES[key]}`], lines: [] };
    return withSection(whole, section, FIXED_KEYS[FIXED_KEYS.indexOf(key) + 1]);
  }, handoff);
}

/** Whether two versions say the same, whatever their times, line ends and spelling of headings. */
export function hasSameContent(a: Handoff, b: Handoff): boolean {
  const gist = (handoff: Handoff): string => {
    const timeless = withUpdated(withAllSections(handoff), '');
    return JSON.stringify(timeless.sections.map(({ key, lines }) => [key, lines.join('\n').trim()]).sort());
  };
  return gist(a) === gist(b);
}

function conflictMarkerAt(lines: readonly string[]): number {
  const whole = lines.findIndex((line) => /^<{7}( |$)/.test(line));
  const closed = whole >= 0 && lines.slice(whole).some((line) => /^>{7}( |$)/.test(line));
  return closed ? whole : outsideFences(lines).findIndex((line) => /^(<{7}|>{7})( |$)/.test(line));
}

/** Typed text as the body of a section. Text that would start a section of its own is indented, as a code block. */
export function asBody(text: string): string[] {
  const lines = withoutOuterBlanks(splitLines(text));
  const reshapes =
    headingsOf(lines).some(({ level }) => level < LABEL_LEVEL) ||
    outsideFences(lines).some(fenceOf) ||
    conflictMarkerAt(lines) >= 0;
  return reshapes ? lines.map((line) => `    ${line}`.trimEnd()) : lines;
}

/** Parses a hand-off that is safe to merge and to write. `where` names it in a refusal. */
export function parseValid(text: string, where: string): Handoff {
  const marker = conflictMarkerAt(splitLines(text));
  if (marker >= 0) {
    throw new Refusal(
      'conflict_markers',
      `${where} has git conflict markers at line ${marker + 1}. It was left as it is.`,
      'Keep the lines that you want from both sides, delete the markers, then save again.',
    );
  }
  const handoff = parseHandoff(text);
  if (handoff.sections.length > MAX_SECTIONS) {
    throw new Refusal('bad_file', `${where} has over ${MAX_SECTIONS} sections.`, 'Move most of them to another file.');
  }
  const version = versionOf(handoff) ?? 1;
  if (version <= 1) return handoff;
  throw new Refusal(
    'newer_format',
    `${where} has the newer format v:${version}, and this mission-control reads v:1. It was left as it is.`,
    'Upgrade mission-control.',
  );
}
