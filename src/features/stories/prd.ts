import { basename } from 'node:path';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { readText, statOf } from '../../data/os/files';
import { freeName } from '../../domain/names';
import type { Story } from '../../domain/pipeline/run';
import { Refusal } from '../../domain/refusal';
import { listSome, oneLine } from '../../domain/text';
import { isFields, keysFor, looksLikeStory, storyOf, textField } from './prd-fields';

const MAX_PRD_BYTES = 8 * 1024 * 1024;
const MAX_STORIES = 2000;
const MAX_STORY_BYTES = 50_000;
const MAX_DEPTH = 64;
const STORY_LISTS = ['stories', 'userstories'];
const OTHER_LISTS = ['features', 'tasks', 'items', 'requirements', 'backlog', 'issues', 'tickets', 'tests'];
const NAMES = ['title', 'project', 'name', 'projectname', 'feature', 'featurename'];

export interface Prd {
  title: string;
  stories: Story[];
  warnings: string[];
}

function bad(source: string, cause: string, hint: string): Refusal {
  return new Refusal('bad_prd', `${source} ${cause}.`, hint);
}

/** A list, or an object that has a story under each id. */
function itemsOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (!isFields(value) || !Object.values(value).every(isFields)) return [];
  return Object.entries(value).map(([id, fields]) => ({ id, ...(fields as object) }));
}

function listUnder(value: unknown, spellings: string[]): unknown[] {
  if (!isFields(value)) return [];
  return (
    keysFor(value, spellings)
      .map((key) => itemsOf(value[key]))
      .find((items) => items.length) ?? []
  );
}

/** Stories are also found in epics, phases and other wrappers. */
function nestedStories(value: unknown, spellings: string[]): unknown[] {
  const own = listUnder(value, spellings).filter(isFields);
  if (own.length || typeof value !== 'object' || value === null || looksLikeStory(value)) return own;
  return Object.values(value).flatMap((inner) => nestedStories(inner, spellings));
}

function findStories(document: unknown): unknown[] {
  if (Array.isArray(document))
    return document.flatMap((item) => {
      const inner = nestedStories(item, STORY_LISTS);
      return inner.length ? inner : [item];
    });
  const places = [
    listUnder(document, STORY_LISTS),
    nestedStories(document, STORY_LISTS),
    listUnder(document, OTHER_LISTS),
    nestedStories(document, OTHER_LISTS),
    isFields(document) ? Object.values(document).flatMap(itemsOf).filter(looksLikeStory) : [],
  ];
  return places.find((items) => items.length) ?? [];
}

function withIds(source: string, stories: Story[]): Story[] {
  const taken = new Set<string>();
  for (const { id } of stories) {
    if (taken.has(id)) throw bad(source, `has the id ${oneLine(id)} twice`, 'Give each story an id of its own.');
    if (id) taken.add(id);
  }
  return stories.map((story, at) => ({ ...story, id: story.id || freeName(`S${at + 1}`, (id) => taken.has(id)) }));
}

/** A dependency is named by its id, in any case, or by its title. One that names no story is left out. */
function linked(stories: Story[], warnings: string[]): Story[] {
  const ids = new Map([
    ...stories.map(({ id, title }) => [title.toLowerCase(), id] as const),
    ...stories.map(({ id }) => [id.toLowerCase(), id] as const),
    ...stories.map(({ id }) => [id, id] as const),
  ]);
  return stories.map((story) => {
    const found = story.dependsOn.map((name) => ids.get(name) ?? ids.get(name.toLowerCase()));
    const unknown = story.dependsOn.filter((_, at) => found[at] === undefined);
    if (unknown.length) warnings.push(oneLine(`${story.id} depends on ${listSome(unknown)}, which is no story here.`));
    return { ...story, dependsOn: [...new Set(found.flatMap((id) => id ?? []))] };
  });
}

function requireNoCycle(source: string, stories: Story[]): void {
  const needs = new Map(stories.map(({ id, dependsOn }) => [id, dependsOn]));
  const cleared = new Set<string>();
  const path: string[] = [];
  const visit = (id: string): void => {
    if (cleared.has(id)) return;
    if (path.includes(id)) {
      const cycle = oneLine([...path.slice(path.indexOf(id)), id].join(' → '));
      throw bad(source, `has a dependency cycle: ${cycle}`, 'Remove one of these dependencies.');
    }
    path.push(id);
    for (const other of needs.get(id) ?? []) visit(other);
    path.pop();
    cleared.add(id);
  };
  for (const { id } of stories) visit(id);
}

export function prdOf(source: string, document: unknown): Prd {
  const items = findStories(document);
  if (!items.length) throw bad(source, 'has no stories', 'List them under "stories" or "userStories".');
  if (items.length > MAX_STORIES) throw bad(source, `has over ${MAX_STORIES} stories`, 'Split it.');
  const stories = items.map((item, at) => {
    const story = storyOf(isFields(item) ? item : { title: typeof item === 'string' ? item : '' });
    const { title, description, criteria } = story;
    if (!title) throw bad(source, `says nothing in story ${at + 1}`, 'Give it a title and acceptance criteria.');
    if (Buffer.byteLength([title, description, ...criteria].join('\n- ')) > MAX_STORY_BYTES)
      throw bad(source, `has over ${MAX_STORY_BYTES} bytes in story ${at + 1}`, 'Split that story.');
    return story;
  });
  const warnings: string[] = [];
  const complete = linked(withIds(source, stories), warnings);
  requireNoCycle(source, complete);
  const vague = complete.filter(({ criteria, status }) => status === 'pending' && !criteria.length);
  if (vague.length) warnings.push(`No acceptance criteria: ${listSome(vague.map(({ id }) => oneLine(id)))}.`);
  const named = isFields(document) ? [document, document.project, document.metadata].filter(isFields) : [];
  const title = named.map((fields) => textField(fields, NAMES)).find(Boolean) ?? basename(source);
  return { title: oneLine(title, 200), stories: complete, warnings };
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

function parseDocument(path: string, text: string): unknown {
  const errors: ParseError[] = [];
  const tooDeep = bad(path, `is nested over ${MAX_DEPTH} levels deep`, 'Name a list of stories.');
  let document: unknown;
  try {
    document = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw tooDeep;
  }
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    const cause = `is not JSON in UTF-8 (${printParseErrorCode(error.error)} in line ${line})`;
    throw bad(path, cause, 'Mend it. For a PRD in prose, use --from "$(cat FILE)".');
  }
  if (isTooDeep(document)) throw tooDeep;
  return document;
}

export function readPrd(path: string): Prd {
  if (!statOf(path)) throw bad(path, 'does not exist', 'Check the path after --prd.');
  return prdOf(path, parseDocument(path, readText(path, MAX_PRD_BYTES) ?? ''));
}
