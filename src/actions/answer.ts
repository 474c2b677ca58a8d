import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { answerAgent } from '../core/runtime/answering';
import { findAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent-view';
import { ALWAYS, type Answer, answerInWords, type Question } from '../domain/question';
import { oneLine, visible } from '../domain/text';
import { defineAction, type Result } from './action';
import { command, optionalText, promptText, requirePerson } from './inputs';

function inputLines(input: unknown): string[] {
  if (input === null) return [];
  const fields = typeof input === 'object' ? Object.entries(input) : [['input', input]];
  return fields.map(([key, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
    return `  ${key}: ${text.replaceAll('\n', '\n    ')}`;
  });
}

function scopeText({ allows, lasts }: NonNullable<Question['always']>): string {
  return visible(`Always allows: ${allows}\nLasts: ${lasts}`);
}

/** The whole question, with nothing in it hidden by a control character. */
function questionText({ kind, text, input, choices, descriptions = [], always }: Question): string {
  const option = (label: string, at: number): string =>
    `  ${at + 1}. ${[label, descriptions[at]].filter(Boolean).join(': ')}`;
  const details =
    kind === 'choice' ? choices.map(option) : kind === 'permission' || kind === 'dialog' ? inputLines(input) : [];
  const ways =
    kind === 'plan' ? choices.flatMap((label, at) => (descriptions[at] ? `  ${label}: ${descriptions[at]}` : [])) : [];
  return visible([text, ...details, ...ways, ...(always ? [scopeText(always)] : [])].join('\n'));
}

function showQuestion(view: AgentView): Result {
  const { name, question } = view;
  if (!question) return { message: `${name} has no open question.`, data: { agent: name, question } };
  const answer = (...words: string[]): string => command('answer', name, ...words, '--id', question.id);
  const words = question.kind === 'choice' ? ['1'] : question.choices;
  const next = [
    ...words.map((word) => answer(word)),
    ...(question.freeText ? [`${answer('other')} --message "…"`] : []),
  ];
  return {
    message: `${name} asks:\n${questionText(question)}`,
    data: { agent: name, question },
    next: next.length ? next : [command('attach', name)],
  };
}

function verbOf({ kind }: Question, answer: Answer): string {
  const words = oneLine(answerInWords(answer), 80);
  if (!answer.chosen.length) return answer.accepted ? 'Allowed' : 'Denied';
  if (kind === 'plan') return `Approved in ${words} mode`;
  return kind === 'permission' ? 'Always allowed' : `Answered ${words}`;
}

export const answer = defineAction({
  usage: 'answer <agent> [choice]',
  summary:
    "Answer an agent's open question with allow, always, deny, an option or a plan's mode. With no choice, show the question",
  examples: [
    'answer auth allow',
    'answer auth always',
    'answer auth deny --message "Publish to the test registry"',
    'answer auth Postgres',
    'answer auth other --message "Keep both"',
    'answer auth',
  ],
  options: {
    '--message <text>': 'what to tell the model with it, or with the choice "other" your own answer',
    '--id <id>': 'answer only if this is still its question',
  },
  effect: 'changes',
  input: v.object({ agent: v.string(), choice: optionalText, message: v.optional(promptText), id: optionalText }),
  async apply({ agent: name, choice, message, id }, { root, harnesses }) {
    const agent = findAgent(root, name);
    if (choice === undefined) return showQuestion(viewAgent(agent));
    requirePerson('answer');
    const { question, answer } = await answerAgent(agent, harnesses, { choice, message, id });
    const always = answer.chosen.includes(ALWAYS) ? question.always : undefined;
    const result = `${verbOf(question, answer)} for ${name}: ${oneLine(visible(question.text), 200)}`;
    return {
      message: always ? `${result}\n${scopeText(always)}` : result,
      data: { agent: name, id: question.id, choice: answerInWords(answer), always },
      next: [command('wait', name)],
    };
  },
});
