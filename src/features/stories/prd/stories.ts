import { basename } from 'node:path';
import { freeName } from '../../../domain/names';
import type { Run, Story } from '../../../domain/pipeline/run';
import { Refusal } from '../../../domain/refusal';
import { listSome, oneLine } from '../../../domain/text';
import { entryOf, type Fields, fieldsText, isFields, type PrdItem, textField } from './fields';
import { findStories } from './find';

/** Turns a parsed PRD, of any format, into stories. */

const MAX_STORIES = 2000;
const MAX_STORY_BYTES = 50_000;
const MAX_BACKGROUND_BYTES = 30_000;
const NAMES = ['title', 'project', 'name', 'projectname', 'feature', 'featurename'];
/** An agent that is told of a branch would switch to it. */
const NOT_FOR_AGENTS = /^(branch_?(name)?|\$schema)$/i;

export interface Prd extends Pick<Run, 'title' | 'stories' | 'background' | 'leftOut'> {
  warnings: string[];
}

export function bad(source: string, cause: string, hint: string): Refusal {
  return new Refusal('bad_prd', `${source} ${cause}.`, hint);
}

/** The keys that fit into `bytes`. The others are named in a warning. */
function fitted(fields: Fields, bytes: number, whose: string, warnings: string[]): Fields {
  let left = bytes;
  const kept = Object.entries(fields).filter(([key, value]) => {
    const size = Buffer.byteLength(fieldsText({ [key]: value }));
    const fits = size <= left;
    if (fits) left -= size;
    else warnings.push(oneLine(`"${key}" of ${whose} is too long for a prompt, so no agent sees it.`));
    return fits;
  });
  return Object.fromEntries(kept);
}

function withIds(source: string, entries: PrdItem[]): Story[] {
  const stories = entries.map(({ story }) => story);
  const taken = new Set<string>();
  for (const { id } of stories) {
    if (taken.has(id)) throw bad(source, `has the id ${oneLine(id)} twice`, 'Give each story an id of its own.');
    if (id) taken.add(id);
  }
  return stories.map((story, at) => ({ ...story, id: story.id || freeName(`S${at + 1}`, (id) => taken.has(id)) }));
}

/** A dependency is named by its id, in any case, by its title, or as 3.1 for a subtask of 3. One that names no story is left out. */
function linked(stories: Story[], warnings: string[]): Story[] {
  const ids = new Map([
    ...stories.map(({ id, title }) => [title.toLowerCase(), id] as const),
    ...stories.map(({ id }) => [id.toLowerCase(), id] as const),
    ...stories.map(({ id }) => [id, id] as const),
  ]);
  return stories.map((story) => {
    const parentOf = (name: string): string => /^(\d+)\.\d+$/.exec(name)?.[1] ?? name.replace(/^#/, '');
    const found = story.dependsOn.map(
      (name) => ids.get(name) ?? ids.get(name.toLowerCase()) ?? ids.get(parentOf(name)),
    );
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

function entryAt(source: string, item: unknown, at: number, warnings: string[]): PrdItem {
  const entry = entryOf(isFields(item) ? item : { title: typeof item === 'string' ? item : '' });
  const { id, title, description, criteria, extra } = entry.story;
  if (!title) throw bad(source, `says nothing in story ${at + 1}`, 'Give it a title and acceptance criteria.');
  const left = MAX_STORY_BYTES - Buffer.byteLength([title, description, ...criteria].join('\n- '));
  if (left < 0) throw bad(source, `has over ${MAX_STORY_BYTES} bytes in story ${at + 1}`, 'Split that story.');
  return { ...entry, story: { ...entry.story, extra: fitted(extra, left, `story ${id || at + 1}`, warnings) } };
}

function withoutLeftOut(all: Story[], leftOut: Prd['leftOut'], warnings: string[]): Story[] {
  const gone = new Set(leftOut.map(({ id }) => id));
  return all.flatMap((story) => {
    const unmet = story.dependsOn.filter((id) => gone.has(id));
    if (gone.has(story.id)) return [];
    if (unmet.length && story.status === 'pending')
      warnings.push(oneLine(`${story.id} depends on ${listSome(unmet)}, which is left out. It is built without that.`));
    return { ...story, dependsOn: story.dependsOn.filter((id) => !gone.has(id)) };
  });
}

export function prdOf(source: string, document: unknown, warnings: string[] = []): Prd {
  const { items, rest } = findStories(document, warnings);
  if (!items.length) throw bad(source, 'has no stories', 'List them under "stories", or as a Markdown checklist.');
  if (items.length > MAX_STORIES) throw bad(source, `has over ${MAX_STORIES} stories`, 'Split it.');
  const entries = items.map((item, at) => entryAt(source, item, at, warnings));
  const all = linked(withIds(source, entries), warnings);
  const leftOut = all.flatMap(({ id, title }, at) => {
    const { leftOutAs, unknownStatus, openPart } = entries[at] ?? {};
    if (openPart) warnings.push(oneLine(`${id} counts as done, though its part "${openPart}" is not.`));
    if (unknownStatus) warnings.push(oneLine(`${id} has the unknown status "${unknownStatus}", so it is built.`));
    return leftOutAs ? { id, title, why: oneLine(leftOutAs, 40) } : [];
  });
  const stories = withoutLeftOut(all, leftOut, warnings);
  requireNoCycle(source, stories);
  const vague = stories.filter(({ criteria, status }) => status === 'pending' && !criteria.length);
  if (vague.length) warnings.push(`No acceptance criteria: ${listSome(vague.map(({ id }) => oneLine(id)))}.`);
  const fields = isFields(rest) ? rest : {};
  const named = [fields, fields.project, fields.metadata].filter(isFields);
  const title = named.map((each) => textField(each, NAMES)).find(Boolean) ?? basename(source);
  const about = Object.fromEntries(Object.entries(fields).filter(([key]) => !NOT_FOR_AGENTS.test(key)));
  const background = fieldsText(fitted(about, MAX_BACKGROUND_BYTES, 'the list', warnings));
  return { title: oneLine(title, 200), stories, background, leftOut, warnings };
}
