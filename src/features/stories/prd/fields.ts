import { newStory, type Story } from '../../../domain/pipeline/run';
import { oneLine } from '../../../domain/text';
import { standingOf } from './status';

export type Fields = Record<string, unknown>;

/** The spellings of each field, best first, without regard to case, dashes and underscores. */
const SPELLINGS = {
  id: ['id', 'storyid', 'taskid', 'key', 'number'],
  title: ['title', 'name', 'summary', 'feature', 'task'],
  description: ['description', 'story', 'userstory', 'details', 'scope', 'body'],
  criteria: ['acceptancecriteria', 'acceptance', 'criteria', 'steps', 'acceptancetests', 'successcriteria'],
  done: ['passes', 'complete', 'completed', 'done', 'passed'],
  status: ['status', 'state'],
  leftOut: ['skipped', 'skip', 'cancelled', 'canceled', 'deferred'],
  closedAs: ['statereason', 'closereason', 'resolution'],
  dependsOn: ['dependson', 'dependencies', 'depends', 'deps', 'blockedby'],
  priority: ['priority'],
  wave: ['runsinwave'],
};
const PROGRESS = [...SPELLINGS.done, ...SPELLINGS.status];
const PARTS = ['subtasks', 'tasks', 'children', 'checklist'];
const CRITERION_TEXT = ['text', 'description', 'criterion', 'criteria', 'title', 'step', 'name'];
/** The kinds of a dependency in beads that hold no story back. */
const LOOSE_LINK = /^(parent-child|relate[sd]|discovered-from|supersedes|duplicates|tracks)/;
const PRIORITY_WORDS = [/critical|urgent|highest|blocker/i, /high|must/i, /medium|normal|should/i, /low|could|nice/i];

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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
  const key = keysFor(value, CRITERION_TEXT).find((candidate) => scalarText(value[candidate]));
  if (key !== undefined) {
    const isMore = ([other, part]: [string, unknown]): boolean =>
      other !== key && other !== 'id' && typeof part !== 'boolean';
    const more = fieldsText(Object.fromEntries(Object.entries(value).filter(isMore)));
    return [more ? `${scalarText(value[key])} (${more})` : scalarText(value[key])];
  }
  if (!isItem) return Object.values(value).flatMap((group) => criteriaOf(group));
  // As in { given, when, then }.
  const parts = Object.entries(value).flatMap(([key, part]) => criteriaOf(part).map((line) => `${key}: ${line}`));
  return parts.length ? [parts.join('; ')] : [];
}

function dependenciesOf(value: unknown): string[] {
  const items = Array.isArray(value) ? value : scalarText(value).split(',');
  const nameOf = (item: unknown): string => {
    if (!isFields(item)) return scalarText(item);
    const isLoose = LOOSE_LINK.test(textField(item, ['dependencytype', 'type']));
    return isLoose ? '' : textField(item, ['dependsonid', ...SPELLINGS.id, ...SPELLINGS.title]);
  };
  return items.map(nameOf).filter(Boolean);
}

function priorityOf(text: string): number | null {
  const number = /^-?\d+(\.\d+)?|\d+/.exec(text)?.[0].slice(0, 20);
  const word = PRIORITY_WORDS.findIndex((pattern) => pattern.test(text));
  if (number !== undefined) return Number(number);
  return word < 0 ? null : word;
}

function valuesOf(fields: Fields, spellings: readonly string[]): string[] {
  const textOf = (value: unknown): string => (isFields(value) ? textField(value, ['name']) : fieldsText(value));
  return keysFor(fields, spellings).map((key) => textOf(fields[key]));
}

export interface PrdItem {
  story: Story;
  /** The status for which it is not to be built. */
  leftOutAs?: string;
  unknownStatus?: string;
  /** A subtask or criterion that is open, though the story is done. */
  openPart?: string;
}

/** `passes: false` outweighs a `status` of done: a story is taken as done only where nothing says otherwise. */
function progressOf(fields: Fields): Omit<PrdItem, 'story'> & Pick<Story, 'status'> {
  const marks = valuesOf(fields, PROGRESS);
  const isDone = !marks.includes('false') && marks.some((mark) => standingOf(mark) === 'done');
  const flag = keysFor(fields, SPELLINGS.leftOut).find((key) => standingOf(fieldsText(fields[key])) === 'done');
  const named = [...marks, ...valuesOf(fields, SPELLINGS.closedAs)].find((mark) => standingOf(mark) === 'left out');
  const leftOutAs = named ?? (isDone ? undefined : flag);
  const unknownStatus = isDone || leftOutAs ? undefined : marks.find((mark) => standingOf(mark) === 'unknown');
  return { status: isDone ? 'passed' : 'pending', leftOutAs, unknownStatus };
}

function openPartOf(fields: Fields): string | undefined {
  const parts = keysFor(fields, [...SPELLINGS.criteria, ...PARTS]).flatMap((key) => fields[key]);
  const open = parts.filter(isFields).find((part) => {
    const { status, leftOutAs } = progressOf(part);
    return keysFor(part, PROGRESS).length > 0 && status !== 'passed' && !leftOutAs;
  });
  return open && oneLine(textField(open, CRITERION_TEXT) || fieldsText(open), 60);
}

export function looksLikeStory(value: unknown): boolean {
  return isFields(value) && keysFor(value, [...SPELLINGS.criteria, 'passes']).length > 0;
}

function paragraphsOf(value: unknown): string {
  const isLines = Array.isArray(value) && value.every((line) => typeof line === 'string');
  return (isLines ? value.join('\n') : fieldsText(value)).replaceAll('\0', '').trim();
}

/** Each field is resolved on its own, since one file mixes spellings. The id is empty where there is none. */
export function entryOf(fields: Fields): PrdItem {
  const used = new Set(keysFor(fields, [...PROGRESS, ...SPELLINGS.dependsOn, ...SPELLINGS.wave]));
  const take = <T extends { length: number }>(spellings: string[], read: (value: unknown) => T): T | undefined => {
    const key = keysFor(fields, spellings).find((candidate) => read(fields[candidate]).length > 0);
    if (key !== undefined) used.add(key);
    return key === undefined ? undefined : read(fields[key]);
  };
  const id = take(SPELLINGS.id, scalarText) ?? '';
  const description = take(SPELLINGS.description, paragraphsOf) ?? '';
  const criteria = take(SPELLINGS.criteria, (value) => criteriaOf(value)) ?? [];
  const { status, ...remarks } = progressOf(fields);
  const story = newStory({
    ...{ id, description, criteria, status },
    title: take(SPELLINGS.title, scalarText) ?? oneLine(description || criteria[0] || id, 200),
    dependsOn: keysFor(fields, SPELLINGS.dependsOn).flatMap((key) => dependenciesOf(fields[key])),
    priority: priorityOf(take(SPELLINGS.priority, scalarText) ?? ''),
    ...(typeof fields.runsInWave === 'number' && { wave: fields.runsInWave }),
    extra: Object.fromEntries(Object.entries(fields).filter(([key]) => !used.has(key))),
  });
  const isDone = status === 'passed' && !remarks.leftOutAs;
  return { story, ...remarks, openPart: isDone ? openPartOf(fields) : undefined };
}

/** Any value of a PRD as an outline. Unlike JSON or YAML it escapes nothing, so an agent reads each text as it was written. */
export function fieldsText(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value ?? '').trim();
  const lines = Object.entries(value).map(([key, inner]) => {
    const text = fieldsText(inner).replaceAll('\n', '\n  ');
    if (!text || Array.isArray(value)) return text && `- ${text}`;
    return typeof inner === 'object' || text.includes('\n') ? `${key}:\n  ${text}` : `${key}: ${text}`;
  });
  return lines.filter(Boolean).join('\n');
}
