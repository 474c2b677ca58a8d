import { harnessesWith } from '../../core/harness/lookup';
import { BYTES_PER_TOKEN, TOKEN_BUDGET, tokensOf } from '../../domain/handoff';
import { outsideFences, withoutOuterBlanks } from '../../domain/markdown';
import { HARNESSES } from '../../harnesses/list';
import { DATE, localDay, readingsOf, whyAmbiguous } from './dates';
import { bodyOf, type Handoff, render, withBody } from './document';

export interface Signer {
  tag: string;
  now: number;
}

interface Decision {
  bullet: string;
  date?: string;
  tag?: string;
  text: string;
}

const ALWAYS_KEPT = 5;
/** The tag of each harness, by every spelling of it in lower case. Tags are part of the file's format. */
const TAG_BY_SPELLING = new Map(
  harnessesWith(HARNESSES, 'program').flatMap(({ name, title, shortTitle = title }) =>
    [name, title, shortTitle].map((spelling) => [spelling.toLowerCase(), shortTitle]),
  ),
);
export const HARNESS_TAGS = [...new Set(TAG_BY_SPELLING.values())];
const BULLET = /^ ?([-*+•]|\d{1,4}[.)])\s+/;
const REMARK = /^(\s|$|#|<!--|>|\||[-=*_]{3}|```|~~~|\(.*\)$|_.*_$|\*[^*]+\*$|none( yet)?\.?$)/i;
const LEADING_DATE = new RegExp(`^[*_[(]{0,3}(${DATE.source})[*_\\])]{0,3}[\\s:,–—-]*`, 'i');
const TRAILING_DATE = new RegExp(` \\((${DATE.source})\\)$`, 'i');
const LEADING_TAG = /^[*_]{0,2}\[([^\]]{2,60}|[^\]x ])\](?!\()[*_]{0,2}(?:\s*[:–—]|\s+-(?=\s))?\s*/;
const TRAILING_TAG = new RegExp(` \\[(${HARNESS_TAGS.join('|')})\\]$`, 'i');

/** What stands between the brackets for a harness or a person. */
export function tagOf(author: string): string {
  const name = author.replace(/[\s[\]]+/g, ' ').trim();
  return TAG_BY_SPELLING.get(name.toLowerCase()) ?? name.slice(0, 60);
}

/** undefined for a blank line, a remark, or the indented rest of a decision. */
function parseDecision(line: string): Decision | undefined {
  const bullet = BULLET.exec(line)?.[0];
  let text = line.slice(bullet?.length).trimEnd();
  if (bullet ? /^(\(?none( yet)?\)?\.?)?$/i.test(text) : REMARK.test(text)) return undefined;
  const take = (pattern: RegExp): string | undefined => {
    const match = pattern.exec(text);
    if (match) text = text.replace(pattern, '');
    return match?.[1];
  };
  const early = take(LEADING_DATE);
  const leading = take(LEADING_TAG);
  const date = early ?? take(LEADING_DATE) ?? take(TRAILING_DATE);
  const tag = leading ?? take(TRAILING_TAG);
  return { bullet: bullet ?? '- ', date, tag, text };
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** What makes two lines one decision. The date is left out, since people respell it. */
export function decisionKey(line: string): string {
  const decision = parseDecision(line);
  return squeezed(decision ? `[${tagOf(decision.tag ?? '').toLowerCase()}] ${decision.text}` : line);
}

function decisionsIn(handoff: Handoff): (Decision | undefined)[] {
  return outsideFences(bodyOf(handoff, 'decisions')).map(parseDecision);
}

function keysIn(handoffs: readonly Handoff[]): Set<string> {
  return new Set(handoffs.flatMap((handoff) => bodyOf(handoff, 'decisions').map(decisionKey)));
}

export function countUnsigned(handoff: Handoff): number {
  return decisionsIn(handoff).filter((decision) => decision && !(decision.date && decision.tag)).length;
}

export function doubtAboutDecisions(handoff: Handoff): string | undefined {
  const why = decisionsIn(handoff)
    .map((decision) => whyAmbiguous(decision?.date ?? ''))
    .find(Boolean);
  return why && `The date of a decision is ambiguous: ${why}`;
}

/** How many decisions of `before` are not in `after`. */
export function countDropped(before: Handoff, after: Handoff): number {
  const kept = keysIn([after]);
  return bodyOf(before, 'decisions').filter((line) => parseDecision(line) && !kept.has(decisionKey(line))).length;
}

function signed({ bullet, date, tag, text }: Decision, author: Signer): string {
  return `${bullet}${date ?? localDay(author.now)} [${tag ?? author.tag}] ${text}`;
}

/**
 * Dates and tags the decisions that none of `bases` has. One that `target` already took in keeps the tag it got there,
 * so that it is not added twice.
 */
export function signNew(handoff: Handoff, bases: readonly Handoff[], target: Handoff, author: Signer): Handoff {
  const known = keysIn(bases);
  const taken = decisionsIn(target).filter((decision) => decision && !known.has(decisionKey(signed(decision, author))));
  const tags = new Map(taken.map((decision) => [decision?.text, decision?.tag]));
  const decisions = decisionsIn(handoff);
  const lines = bodyOf(handoff, 'decisions').map((line, at) => {
    const decision = decisions[at];
    if (!decision || (decision.date && decision.tag) || known.has(decisionKey(line))) return line;
    const tag = decision.tag ?? tags.get(decision.text);
    // A person who dates a line may have signed it in a way of their own.
    const isHandSigned = decision.date && !tag && !TAG_BY_SPELLING.has(author.tag.toLowerCase());
    return isHandSigned ? line : signed({ ...decision, tag }, author);
  });
  return withBody(handoff, 'decisions', lines);
}

/** Appends a decision, unless that very line is there: a command that failed can be run again. */
export function withDecision(handoff: Handoff, text: string, author: Signer): Handoff {
  const line = signed({ bullet: '- ', text: squeezed(text) }, author);
  const lines = bodyOf(handoff, 'decisions');
  return lines.includes(line) ? handoff : withBody(handoff, 'decisions', [...lines, line]);
}

/**
 * Drops the oldest decisions until the file fits its budget, but only those that `committed` holds. A date that can be
 * two days counts as the later one, so that no decision leaves early for it.
 */
export function withinBudget(handoff: Handoff, committed: Handoff): Handoff {
  let excess = tokensOf(render(handoff)) - TOKEN_BUDGET;
  if (excess <= 0) return handoff;
  const lines = bodyOf(handoff, 'decisions');
  const held = new Set(bodyOf(committed, 'decisions'));
  const oldestFirst = decisionsIn(handoff)
    .flatMap((decision, at) => (decision ? [{ at, time: Math.max(0, ...readingsOf(decision.date ?? '')) }] : []))
    .sort((a, b) => a.time - b.time);
  const dropped = new Set<number>();
  for (const { at } of oldestFirst.slice(0, -ALWAYS_KEPT)) {
    if (excess <= 0) break;
    let end = at + 1;
    while (/^\s+\S/.test(lines[end] ?? '') && !parseDecision(lines[end] ?? '')) end++;
    const entry = lines.slice(at, end);
    if (!entry.every((line) => held.has(line))) continue;
    for (let index = at; index < end; index++) dropped.add(index);
    excess -= Buffer.byteLength(`${entry.join('\n')}\n`) / BYTES_PER_TOKEN;
  }
  return withBody(handoff, 'decisions', withoutOuterBlanks(lines.filter((_, at) => !dropped.has(at))));
}
