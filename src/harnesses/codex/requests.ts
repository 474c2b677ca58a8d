import * as v from 'valibot';
import { OptionSchema } from '../../core/harness/parsing';
import { type Answer, type Asking, choiceAmong, permissionFor } from '../../domain/question';
import type { Notice } from './app-server';

/** The requests of Codex's app-server that a person answers. */

const words = v.nullish(v.string());
const QuestionSchema = v.object({
  id: v.string(),
  question: v.string(),
  isOther: v.optional(v.boolean()),
  // Our answers are logged, so a secret is typed in Codex's own terminal.
  isSecret: v.optional(v.literal(false)),
  options: v.nullish(v.array(OptionSchema)),
});
const RequestSchema = v.variant('method', [
  v.object({
    method: v.literal('item/commandExecution/requestApproval'),
    params: v.object({
      command: v.string(),
      cwd: words,
      reason: words,
      networkApprovalContext: v.optional(v.unknown()),
      additionalPermissions: v.optional(v.unknown()),
    }),
  }),
  v.object({
    method: v.literal('item/fileChange/requestApproval'),
    params: v.object({ itemId: v.string(), reason: words, grantRoot: words }),
  }),
  v.object({
    method: v.literal('item/tool/requestUserInput'),
    params: v.object({ questions: v.array(QuestionSchema) }),
  }),
]);

export interface Dialog {
  askings: Asking[];
  result(answers: Answer[]): object;
}

function approval(tool: string, input: object): Dialog {
  const given = Object.entries(input).filter(([, value]) => value !== null && value !== undefined);
  return {
    askings: [permissionFor(tool, Object.fromEntries(given))],
    result: ([answer]) => ({ decision: answer?.accepted ? 'accept' : 'decline' }),
  };
}

/** Gives nothing for a request that cannot be shown whole. `edits` has the changes of each edit under way, by its id. */
export function dialogOf(notice: Notice, edits: ReadonlyMap<string, object[]>): Dialog | undefined {
  const parsed = v.safeParse(RequestSchema, notice);
  if (!parsed.success) return undefined;
  const { method, params } = parsed.output;
  if (method === 'item/commandExecution/requestApproval') return approval('Bash', params);
  if (method === 'item/fileChange/requestApproval') {
    const { itemId, reason, grantRoot } = params;
    const changes = edits.get(itemId);
    return changes && approval('apply_patch', { changes, reason, grantRoot });
  }
  const { questions } = params;
  return {
    askings: questions.map(({ question, options, isOther }) => ({
      ...choiceAmong(question, options ?? []),
      freeText: isOther,
    })),
    result: (answers) => ({
      answers: Object.fromEntries(questions.map(({ id }, at) => [id, { answers: answers[at]?.chosen ?? [] }])),
    }),
  };
}
