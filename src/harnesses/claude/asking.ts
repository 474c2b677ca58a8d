import * as v from 'valibot';
import { type Call, Decision, type Hook } from '../../core/harness/hooks/adapter';
import { cancellation, noteAsking, questionOf } from '../../core/harness/hooks/steps';
import { OptionSchema } from '../../core/harness/parsing';
import { askUser } from '../../core/record/questions';
import { ALLOW_OR_DENY, type Answer, type Asking, choiceAmong, permissionFor } from '../../domain/question';

/** Claude Code shows its own dialog while this hook waits, and takes whichever answer comes first. */

const QuestionSchema = v.object({
  question: v.string(),
  options: v.array(OptionSchema),
  multiSelect: v.optional(v.boolean()),
});
const DialogSchema = v.variant('tool_name', [
  v.object({ tool_name: v.literal('AskUserQuestion'), tool_input: v.object({ questions: v.array(QuestionSchema) }) }),
  v.object({ tool_name: v.literal('ExitPlanMode'), tool_input: v.object({ plan: v.string() }) }),
]);

interface Dialog {
  askings: Asking[];
  /** The input that an allowed call goes on with. Claude Code ignores a bare "allow" for its own dialogs. */
  updatedInput?(answers: Answer[]): object;
}

function dialogOf(call: Call): Dialog {
  if (!v.is(DialogSchema, call)) return { askings: [permissionFor(call.tool_name, call.tool_input)] };
  const known: v.InferOutput<typeof DialogSchema> = call;
  if (known.tool_name === 'ExitPlanMode') {
    const { tool_name: tool, tool_input: input } = known;
    const plan = { text: input.plan, summary: 'Approve its plan?', tool, input, choices: ALLOW_OR_DENY };
    return { askings: [{ kind: 'plan', ...plan }], updatedInput: () => input };
  }
  const { questions } = known.tool_input;
  return {
    askings: questions.map(({ question, options, multiSelect }) => ({
      ...choiceAmong(question, options),
      multiple: multiSelect,
      freeText: true,
    })),
    updatedInput: (answers) => ({
      ...known.tool_input,
      answers: Object.fromEntries(questions.map(({ question }, at) => [question, answers[at]?.chosen.join(', ')])),
    }),
  };
}

export async function onPermissionRequest({ agent, payload, record }: Hook): Promise<Decision | undefined> {
  const key = questionOf(payload);
  const noteDialog = (): boolean => record((recording) => noteAsking(recording, key)) ?? false;
  if (!noteDialog()) return undefined;
  const isOver = cancellation();
  const { askings, updatedInput } = dialogOf(payload);
  const answers = await askUser(
    agent,
    askings.map((asking) => ({ ...asking, key })),
    // Noted again, since the dialog stays for a moment after our answer and must not be taken for a new one.
    { isOver, hand: noteDialog, carriesMessage: ({ accepted }) => !accepted },
  );
  if (!answers) return undefined;
  const denial = answers.find(({ accepted }) => !accepted);
  const decision = denial
    ? { behavior: 'deny', message: `The user said no. ${denial.message ?? ''}`.trim() }
    : { behavior: 'allow', updatedInput: updatedInput?.(answers) };
  return new Decision({ decision });
}
