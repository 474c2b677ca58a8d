import * as v from 'valibot';
import { Refusal } from './refusal';
import { listAll, oneLine } from './text';
import { toolSubject } from './tools';

/** What an agent waits for its user to decide. */
export const QuestionSchema = v.object({
  /** Differs for each question, so that an answer never reaches another than the one that was shown. */
  id: v.string(),
  /** `text` asks for words alone, and a `dialog` can be answered only in the agent's own terminal. */
  kind: v.picklist(['permission', 'plan', 'choice', 'text', 'dialog']),
  /** What it asks, in words: the plan, the question, or a dialog as it stands in the pane. */
  text: v.string(),
  /** The tool that it wants to run, with the whole of its input. */
  tool: v.nullable(v.string()),
  input: v.unknown(),
  /** What `answer` takes: `allow` and `deny`, with `always` or a plan's modes where it offers them, or the options' labels. */
  choices: v.array(v.string()),
  /** What each choice means, where the agent says so. */
  descriptions: v.optional(v.array(v.string())),
  /** What the choice `always` allows from now on, and where and how long that lasts. */
  always: v.optional(v.object({ allows: v.string(), lasts: v.string() })),
  /** Several choices may be given, with commas between them. */
  multiple: v.optional(v.boolean()),
  /** It also takes the choice `other`, with the user's own words as the message. */
  freeText: v.optional(v.boolean()),
});
export type Question = v.InferOutput<typeof QuestionSchema>;

export const AnswerSchema = v.object({
  /** False for `deny`, which also declines to choose. */
  accepted: v.boolean(),
  /** The chosen labels, `always`, the mode that a plan goes on in, or the user's own words. */
  chosen: v.array(v.string()),
  /** What the model is told along with it. */
  message: v.optional(v.string()),
});
export type Answer = v.InferOutput<typeof AnswerSchema>;

/** A question before it is posted. */
export interface Asking extends Omit<Question, 'id'> {
  /** One line for the log and the agent's card, where `text` would not do. */
  summary?: string;
  /** The harness's own name for what is asked, such as the id of a tool call. */
  key?: string;
  /** The harness shows no dialog of its own while we ask. */
  holdsDialog?: boolean;
  /** It stays open when the agent has finished with its prompt. */
  isLasting?: boolean;
}

export const ALLOW_OR_DENY = ['allow', 'deny'];

export const ALWAYS = 'always';

export function permissionFor(tool: string, input: unknown, always?: Question['always']): Asking {
  const subject = toolSubject(input, Number.POSITIVE_INFINITY);
  const text = subject ? `Allow ${tool}: ${subject}` : `Allow ${tool}?`;
  return { kind: 'permission', text, tool, input, choices: always ? ['allow', ALWAYS, 'deny'] : ALLOW_OR_DENY, always };
}

export function dialogQuestion(id: string, text: string): Question {
  return { id, kind: 'dialog', text, tool: null, input: null, choices: [] };
}

/** A label counts before a number, since an option may be called "2". */
function labelFor({ choices }: Question, word: string): string | undefined {
  const plain = (text: string): string => text.trim().toLowerCase();
  const numbered = /^\d+$/.test(plain(word)) ? choices[Number(word) - 1] : undefined;
  return choices.find((label) => label === word) ?? choices.find((label) => plain(label) === plain(word)) ?? numbered;
}

function labelsFor(question: Question, choice: string): string[] | undefined {
  const words = question.multiple && labelFor(question, choice) === undefined ? choice.split(',') : [choice];
  const labels = words.flatMap((word) => labelFor(question, word) ?? []);
  return labels.length === words.length ? [...new Set(labels)] : undefined;
}

/** What a user typed, as an answer to `question`. It refuses what the question does not offer. */
export function answerTo(question: Question, choice: string, message?: string): Answer {
  const { kind, choices, freeText } = question;
  const word = choice.trim().toLowerCase();
  const labels = kind === 'choice' ? labelsFor(question, choice) : undefined;
  if (labels) return { accepted: true, chosen: labels, message };
  if (word === 'deny') return { accepted: false, chosen: [], message };
  if ((kind === 'permission' || kind === 'plan') && (word === 'allow' || choices.includes(word)))
    return { accepted: true, chosen: word === 'allow' ? [] : [word], message };
  if (freeText && word === 'other' && message) return { accepted: true, chosen: [message] };
  if (kind === 'text' && word !== 'allow' && word !== 'other') return { accepted: true, chosen: [choice], message };
  const offered = [
    ...choices.map((label) => (kind === 'choice' ? JSON.stringify(oneLine(label, 80)) : label)),
    ...(freeText ? ['other --message TEXT'] : []),
    ...(kind === 'choice' || kind === 'text' ? ['deny'] : []),
  ];
  const cause = word === ALWAYS && kind === 'permission' ? ': its harness offers no "always allow" for it' : '';
  throw new Refusal(
    'no_such_choice',
    `${JSON.stringify(oneLine(choice, 80))} does not answer this question${cause}.`,
    `Answer ${listAll(offered, 'or')}.`,
  );
}

export function answerInWords({ accepted, chosen }: Answer): string {
  return accepted ? chosen.join(', ') || 'allow' : 'deny';
}

interface Option {
  label: string;
  description?: string;
}

export function choiceAmong(text: string, options: readonly Option[]): Asking {
  const descriptions = options.map(({ description }) => description ?? '');
  const choices = options.map(({ label }) => label);
  return { kind: choices.length ? 'choice' : 'text', text, tool: null, input: null, choices, descriptions };
}
