import { isBlank } from '../../domain/markdown';
import { decisionKey } from './decisions';
import {
  bodyOf,
  type Handoff,
  sectionOf,
  TITLES,
  textOf,
  withAllSections,
  withBody,
  withSection,
  withUpdated,
} from './document';

interface Item {
  key: string;
  line: string;
  /** The blank lines above it. */
  gap: string[];
}

interface LineRules {
  keyOf(line: string): string;
  /** A line that we deleted comes back. */
  appendOnly: boolean;
}

function itemsOf(lines: readonly string[], { keyOf }: LineRules): Item[] {
  const counts = new Map<string, number>();
  let gap: string[] = [];
  const items: Item[] = [];
  for (const line of lines) {
    if (isBlank(line)) {
      gap.push(line);
      continue;
    }
    const key = keyOf(line);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    items.push({ key: `${counts.get(key)} ${key}`, line, gap });
    gap = [];
  }
  return items;
}

/** Their lines with our additions and deletions. It has no conflicts: where both added lines, theirs come first. */
function mergeLines(bases: readonly string[][], ours: string[], theirs: string[], rules: LineRules): string[] {
  const old = new Map(bases.flatMap((base) => itemsOf(base, rules)).map(({ key, line }) => [key, line]));
  const mine = new Map(itemsOf(ours, rules).map((item) => [item.key, item]));
  const kept = itemsOf(theirs, rules).filter(({ key }) => rules.appendOnly || mine.has(key) || !old.has(key));
  const shared = new Set(kept.map(({ key }) => key));
  // An indented line stays under the line that it belongs to. Any other goes above the next line that both have.
  const below = new Map<string | undefined, Item[]>();
  const above = new Map<string, Item[]>();
  let previous: string | undefined;
  let waiting: Item[] = [];
  for (const item of mine.values()) {
    if (shared.has(item.key)) {
      above.set(item.key, waiting);
      below.set(item.key, []);
      [previous, waiting] = [item.key, []];
    } else if (!old.has(item.key)) {
      const continues = !waiting.length && /^\s\s/.test(item.line);
      ((continues && below.get(previous)) || waiting).push(item);
    }
  }
  const merged = kept.flatMap((item) => {
    const respelled = old.get(item.key) === item.line ? mine.get(item.key) : undefined;
    return [...(above.get(item.key) ?? []), respelled ?? item, ...(below.get(item.key) ?? [])];
  });
  return [...merged, ...waiting].flatMap(({ gap, line }, at) => (at ? [...gap, line] : [line]));
}

export const REWRITTEN = ['active', 'next'] as const;
export type Rewritten = (typeof REWRITTEN)[number];
/** The texts of Active and of Next that a writer knows of, and so may replace. */
type Seen = Record<Rewritten, string[]>;

export interface SectionConflict {
  section: Rewritten;
  ours: string;
  theirs: string;
}

interface Sides {
  /** The versions that ours was made from. */
  bases: readonly Handoff[];
  ours: Handoff;
  theirs: Handoff;
  seen?: Seen;
  /** Sections that we rewrote, even if to what a base says. */
  given?: readonly Rewritten[];
  /** The side that the result takes in a conflict. */
  winner?: 'ours' | 'theirs';
}

interface Merged {
  /** In the layout of ours, and with no time in its `Updated:` line. */
  handoff: Handoff;
  conflicts: SectionConflict[];
}

function isRewritten(key: string): key is Rewritten {
  return key === 'active' || key === 'next';
}

function sideOf(key: Rewritten, { bases, ours, theirs, seen, given }: Sides): 'ours' | 'theirs' | SectionConflict {
  const [mine, other] = [textOf(ours, key), textOf(theirs, key)];
  const old = bases.map((base) => textOf(base, key));
  if (mine === other) return 'ours';
  if (!sectionOf(ours, key) || (old.includes(mine) && !given?.includes(key))) return 'theirs';
  if (old.includes(other) || seen?.[key].includes(other)) return 'ours';
  return { section: key, ours: mine, theirs: other };
}

/** undefined where one side deleted a section of its own and the other left it alone. */
function mergeOther(key: string, bases: readonly Handoff[], ours: Handoff, theirs: Handoff): string[] | undefined {
  const isOld = (side: Handoff): boolean =>
    bases.some((base) => sectionOf(base, key) && textOf(base, key) === textOf(side, key));
  const [hasOurs, hasTheirs] = [sectionOf(ours, key), sectionOf(theirs, key)];
  if (!hasOurs || !hasTheirs) {
    const side = hasOurs ? ours : theirs;
    return Object.hasOwn(TITLES, key) || !isOld(side) ? bodyOf(side, key) : undefined;
  }
  const appendOnly = key === 'decisions';
  if (isOld(ours)) return bodyOf(theirs, key);
  if (isOld(theirs) && !appendOnly) return bodyOf(ours, key);
  const rules = { appendOnly, keyOf: appendOnly ? decisionKey : (line: string) => line.trim() };
  const old = bases.map((base) => bodyOf(base, key));
  return mergeLines(old, bodyOf(ours, key), bodyOf(theirs, key), rules);
}

/** A three-way merge by section. Only Active and Next can conflict: in all others, both sides' lines are kept. */
export function mergeHandoffs(sides: Sides): Merged {
  const timeless = (handoff: Handoff): Handoff => withUpdated(handoff, '');
  const [bases, ours, theirs] = [sides.bases.map(timeless), timeless(sides.ours), timeless(sides.theirs)];
  let handoff = withAllSections(ours);
  for (const [at, section] of [...theirs.sections.entries()].reverse()) {
    if (!sectionOf(handoff, section.key)) handoff = withSection(handoff, section, theirs.sections[at + 1]?.key);
  }
  const conflicts: SectionConflict[] = [];
  for (const { key } of handoff.sections) {
    if (isRewritten(key)) {
      const side = sideOf(key, sides);
      if (typeof side === 'object') conflicts.push(side);
      const winner = typeof side === 'object' ? sides.winner : side;
      if (winner === 'theirs') handoff = withBody(handoff, key, bodyOf(theirs, key));
      continue;
    }
    const body = mergeOther(key, bases, ours, theirs);
    if (body) handoff = withBody(handoff, key, body);
    else handoff = { ...handoff, sections: handoff.sections.filter((one) => one.key !== key) };
  }
  return { handoff, conflicts };
}

export function conflictText(conflicts: readonly SectionConflict[], other: string): string {
  const quoted = (text: string): string => (text || '(empty)').replace(/^/gm, '  ');
  const both = ({ section, ours, theirs }: SectionConflict): string =>
    `${TITLES[section]}, yours:\n${quoted(ours)}\n${TITLES[section]}, in ${other}:\n${quoted(theirs)}`;
  const names = conflicts.map(({ section }) => TITLES[section]).join(' and ');
  return [`Conflict: two writers rewrote ${names}.`, ...conflicts.map(both)].join('\n');
}
