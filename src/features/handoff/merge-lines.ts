import { isBlank } from '../../domain/markdown';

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
export function mergeLines(bases: readonly string[][], ours: string[], theirs: string[], rules: LineRules): string[] {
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
