import * as v from 'valibot';
import type { Story } from '../../domain/pipeline/run';
import { oneLine } from '../../domain/text';

type Fields = Record<string, unknown>;

/** The spellings of each field, best first, without regard to case, dashes and underscores. */
const SPELLINGS = {
  id: ['id', 'storyid', 'taskid', 'key'],
  title: ['title', 'name', 'summary', 'feature', 'task'],
  description: ['description', 'story', 'userstory', 'details', 'scope'],
  criteria: ['acceptancecriteria', 'acceptance', 'criteria', 'steps', 'acceptancetests', 'successcriteria'],
  done: ['passes', 'complete', 'completed', 'done', 'passed', 'status'],
  dependsOn: ['dependson', 'dependencies', 'depends', 'deps', 'blockedby'],
  priority: ['priority'],
};
const CRITERION_TEXT = ['text', 'description', 'criterion', 'criteria', 'title', 'step', 'name'];
const DONE = /^(true|yes|done|completed?|passe[ds]|passing|finished)$/i;
const PRIORITY_WORDS = [/critical|urgent|highest|blocker/i, /high|must/i, /medium|normal|should/i, /low|could|nice/i];

const FieldsSchema = v.custom<Fields>((value) => typeof value === 'object' && value !== null && !Array.isArray(value));

export function isFields(value: unknown): value is Fields {
  return v.is(FieldsSchema, value);
}

/** The keys of `fields` that are one of `spellings`, best first. */
export function keysFor(fields: Fields, spellings: readonly string[]): string[] {
  const keys = Object.keys(fields);
  return spellings.flatMap((spelling) => keys.filter((key) => key.toLowerCase().replace(/[-_ ]/g, '') === spelling));
}

function scalarText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).replaceAll('\0', '').trim() : '';
}

export function textField(fields: Fields, spellings: readonly string[]): string {
  return (
    keysFor(fields, spellings)
      .map((key) => scalarText(fields[key]))
      .find(Boolean) ?? ''
  );
}

function criteriaOf(value: unknown, isItem = false): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => criteriaOf(item, true));
  if (!isFields(value)) return [scalarText(value)].filter(Boolean);
  const text = textField(value, CRITERION_TEXT);
  if (text) return [text];
  if (!isItem) return Object.values(value).flatMap((group) => criteriaOf(group));
  // As in { given, when, then }.
  const parts = Object.entries(value).flatMap(([key, part]) => criteriaOf(part).map((line) => `${key}: ${line}`));
  return parts.length ? [parts.join('; ')] : [];
}

function dependenciesOf(value: unknown): string[] {
  const items = Array.isArray(value) ? value : scalarText(value).split(',');
  return items.map((item) => (isFields(item) ? textField(item, SPELLINGS.id) : scalarText(item))).filter(Boolean);
}

function priorityOf(text: string): number | null {
  const number = /^-?\d+(\.\d+)?|\d+/.exec(text)?.[0].slice(0, 20);
  const word = PRIORITY_WORDS.findIndex((pattern) => pattern.test(text));
  if (number !== undefined) return Number(number);
  return word < 0 ? null : word;
}

/** `passes: false` outweighs a `status` of done: a story is taken as done only where nothing says otherwise. */
function isDone(values: unknown[]): boolean {
  return !values.includes(false) && values.some((value) => value === true || DONE.test(scalarText(value)));
}

export function looksLikeStory(value: unknown): boolean {
  return isFields(value) && keysFor(value, [...SPELLINGS.criteria, 'passes']).length > 0;
}

/** Each field is resolved on its own, since one file mixes spellings. The id is empty where there is none. */
export function storyOf(fields: Fields): Story {
  const used = new Set(keysFor(fields, [...SPELLINGS.done, ...SPELLINGS.dependsOn]));
  const take = <T extends { length: number }>(spellings: string[], read: (value: unknown) => T): T | undefined => {
    const key = keysFor(fields, spellings).find((candidate) => read(fields[candidate]).length > 0);
    if (key !== undefined) used.add(key);
    return key === undefined ? undefined : read(fields[key]);
  };
  const valuesOf = (spellings: string[]): unknown[] => keysFor(fields, spellings).map((key) => fields[key]);
  const id = take(SPELLINGS.id, scalarText) ?? '';
  const description = take(SPELLINGS.description, scalarText) ?? '';
  const criteria = take(SPELLINGS.criteria, (value) => criteriaOf(value)) ?? [];
  return {
    id,
    title: take(SPELLINGS.title, scalarText) ?? oneLine(description || criteria[0] || id, 200),
    description,
    criteria,
    dependsOn: valuesOf(SPELLINGS.dependsOn).flatMap(dependenciesOf),
    priority: priorityOf(take(SPELLINGS.priority, scalarText) ?? ''),
    extra: Object.fromEntries(Object.entries(fields).filter(([key]) => !used.has(key))),
    status: isDone(valuesOf(SPELLINGS.done)) ? 'passed' : 'pending',
    attempts: 0,
    verdict: null,
    stages: [],
    work: null,
  };
}
