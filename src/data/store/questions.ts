import * as v from 'valibot';
import { ProcessRefSchema } from '../../domain/process';
import { AnswerSchema, QuestionSchema } from '../../domain/question';
import { readIfSound, writeDocument } from '../os/documents';
import type { AgentPaths } from './paths';

const OpenQuestionSchema = v.object({
  question: QuestionSchema,
  /** One line of it, for the log and the agent's card. */
  summary: v.string(),
  /** The harness's own name for what is asked, such as the id of a tool call. */
  key: v.optional(v.string()),
  /** The harness shows no dialog of its own while this is open. */
  holdsDialog: v.optional(v.boolean()),
  /** It stays open when the agent has finished with its prompt. */
  isLasting: v.optional(v.boolean()),
  /** The process that waits to hand an answer to the harness. The question ends with it. */
  asker: ProcessRefSchema,
  /** Given by the user, and not yet taken. */
  answer: v.optional(AnswerSchema),
});
export type OpenQuestion = v.InferOutput<typeof OpenQuestionSchema>;

const QuestionsSchema = v.object({
  version: v.literal(1),
  /** Oldest first. */
  open: v.array(OpenQuestionSchema),
  /** The last few questions whose answers the agent took from us, by id. */
  taken: v.array(v.string()),
});
export type Questions = v.InferOutput<typeof QuestionsSchema>;

export function readQuestions(agent: AgentPaths): Questions {
  return readIfSound(agent.file('questions.json'), QuestionsSchema) ?? { version: 1, open: [], taken: [] };
}

export function writeQuestions(agent: AgentPaths, questions: Questions): void {
  writeDocument(agent.file('questions.json'), questions);
}
