import { type Fields, isFields, keysFor, looksLikeStory } from './fields';

/** Where in a document its stories are. */

const STORY_LISTS = ['stories', 'userstories'];
const OTHER_LISTS = ['features', 'tasks', 'items', 'requirements', 'backlog', 'issues', 'tickets', 'tests'];

export interface Found {
  items: unknown[];
  /** The document without its stories and their wrappers. */
  rest: unknown;
}

/** A list, or an object that has a story under each id. */
function itemsOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (!isFields(value) || !Object.values(value).every(isFields)) return [];
  return Object.entries(value).map(([id, fields]) => ({ id, ...(fields as object) }));
}

function without(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

function listUnder(value: unknown, spellings: string[]): Found {
  const key = isFields(value) && keysFor(value, spellings).find((candidate) => itemsOf(value[candidate]).length);
  return key ? { items: itemsOf(value[key]), rest: without(value, [key]) } : { items: [], rest: value };
}

/** What an epic or a phase says goes with each of its stories. */
function withWrapper({ items, rest }: Found): unknown[] {
  if (!isFields(rest) || !Object.keys(rest).length) return items;
  return items.map((item) => (isFields(item) ? { ...item, 'part of': [item['part of'] ?? [], rest].flat() } : item));
}

/** Stories are also found in epics, phases and other wrappers. */
function nestedStories(value: unknown, spellings: string[]): Found {
  const own = listUnder(value, spellings);
  if (own.items.some(isFields)) return own;
  if (typeof value !== 'object' || value === null || looksLikeStory(value)) return { items: [], rest: value };
  const parts = Object.entries(value).map(([key, inner]) => ({ key, inner, found: nestedStories(inner, spellings) }));
  const others = parts.filter(({ found }) => !found.items.length);
  const rest = Object.fromEntries(others.map(({ key, inner }) => [key, inner]));
  return { items: parts.flatMap(({ found }) => withWrapper(found)), rest };
}

/** Task Master keeps a list under each tag, and every list counts its ids from 1. */
function tagged(document: Fields, warnings: string[]): Fields {
  const tags = Object.keys(document).filter((key) => listUnder(document[key], ['tasks']).items.length);
  if (!tags.includes('master')) return document;
  const others = tags.filter((tag) => tag !== 'master');
  if (others.length) warnings.push(`Only the tag master is read, and not ${others.join(', ')}.`);
  return { ...without(document, tags), ...(document.master as Fields) };
}

export function findStories(given: unknown, warnings: string[]): Found {
  if (Array.isArray(given)) {
    const items = given.flatMap((item) => {
      const inner = nestedStories(item, STORY_LISTS);
      return inner.items.length ? withWrapper(inner) : [item];
    });
    return { items, rest: {} };
  }
  const document = isFields(given) ? tagged(given, warnings) : {};
  const byContent = Object.keys(document).filter((key) => itemsOf(document[key]).some(looksLikeStory));
  const places = [
    listUnder(document, STORY_LISTS),
    nestedStories(document, STORY_LISTS),
    listUnder(document, OTHER_LISTS),
    nestedStories(document, OTHER_LISTS),
    { items: byContent.flatMap((key) => itemsOf(document[key])), rest: without(document, byContent) },
  ];
  const found = places.find(({ items }) => items.length) ?? { items: [], rest: {} };
  for (const key of byContent)
    if (isFields(found.rest) && key in found.rest)
      warnings.push(`"${key}" looks like more stories, which are not built.`);
  return found;
}
