import * as v from 'valibot';
import { ConversationReader } from '../core/conversation/reader';
import { readTimeline } from '../data/store/audit-tail';
import { markSeen } from '../data/store/seen';
import { findAgent } from '../data/store/workspace';
import type { Message } from '../domain/message';
import { Refusal } from '../domain/refusal';
import { visible } from '../domain/text';
import { lineOf, type Timeline, type Turn, turnRanges } from '../domain/timeline';
import { defineAction } from './action';
import { expected, textOrNumber } from './inputs';

interface Range {
  first: number;
  last: number;
}

const range = v.pipe(
  textOrNumber,
  v.regex(/^(\d{1,15}|\d{1,15}\.\.\d{0,15}|\.\.\d{1,15})$/, expected('a turn such as 12, or turns such as 3..7')),
  v.transform((text): Range => {
    const [first, last = first] = text.split('..');
    return { first: Number(first), last: last ? Number(last) : Number.POSITIVE_INFINITY };
  }),
  v.check(({ first, last }) => first <= last, 'the earlier turn comes first'),
);

function turnsIn(name: string, { turns }: Timeline, { first, last }: Range): Turn[] {
  const found = turns.filter(({ turn }) => turn >= first && turn <= last);
  if (found.length) return found;
  const hint = turns.length ? `Choose from: ${turnRanges(turns.map(({ turn }) => turn))}.` : 'It has no turn yet.';
  throw new Refusal(
    'unknown_turn',
    `${name} has no turn ${first}${last > first ? ' or later in that range' : ''}.`,
    hint,
  );
}

function prefixed(text: string, first: string, rest: string): string[] {
  return text
    ? text
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map((line, at) => `${at ? rest : first}${line}`)
    : [];
}

function inputLines(input: unknown): string[] {
  const words = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));
  if (typeof input !== 'object' || input === null) return prefixed(words(input), '  ', '  ');
  return Object.entries(input).flatMap(([key, value]) => prefixed(`${key}: ${words(value)}`, '  ', '    '));
}

function messageLines({ role, text, tool, input, error, unfinished }: Message): string[] {
  if (role === 'user') return prefixed(text, '» ', '» ');
  if (role === 'assistant') return prefixed(text, error ? '✗ ' : '', '');
  return [`${unfinished ? '…' : error ? '✗' : '✓'} ${tool}`, ...inputLines(input), ...prefixed(text, '  │ ', '  │ ')];
}

export const show = defineAction({
  usage: 'show <agent> [turns]',
  summary: "Print an agent's whole conversation, or one turn of it, or turns such as 3..7",
  examples: ['show auth', 'show auth 12', 'show auth 3..7 --json'],
  effect: 'reads',
  input: v.object({ agent: v.string(), turns: v.optional(range) }),
  apply({ agent: name, turns: chosen }, { root, harnesses }) {
    const agent = findAgent(root, name);
    const timeline = readTimeline(agent.audit);
    const line = lineOf(timeline);
    const turns = chosen ? turnsIn(name, timeline, chosen) : timeline.turns.filter(({ turn }) => line.has(turn));
    const read = new ConversationReader(agent, harnesses).read(timeline, turns);
    const shown = turns.map(({ turn, problem }, at) => {
      const failure: Message[] = problem ? [{ role: 'assistant', text: problem, error: true }] : [];
      return { turn, undone: !line.has(turn), messages: [...(read[at] ?? []), ...failure] };
    });
    const last = turns.at(-1);
    // Another agent's look at it is not the user's.
    if (last && !process.env.PI_AGENT_NAME) markSeen(agent, last.turn);
    return {
      get message(): string {
        const blocks = shown.flatMap(({ turn, undone, messages }) => [
          `── turn ${turn}${undone ? ' (undone)' : ''}`,
          ...messages.map((message) => messageLines(message).join('\n')),
        ]);
        return visible(blocks.join('\n\n')) || 'No turns yet.';
      },
      data: {
        agent: name,
        messages: shown.flatMap(({ turn, undone, messages }) =>
          messages.map(({ role, text, tool = null, input = null, error = false, unfinished = false }) => ({
            ...{ turn, role, text, tool, input, error },
            ...{ unfinished, undone },
          })),
        ),
      },
    };
  },
});
