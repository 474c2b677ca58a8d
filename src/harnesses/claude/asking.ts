import * as v from 'valibot';
import { Decision, type Hook, type Payload } from '../../core/harness/hooks/adapter';
import { memoryOf } from '../../core/harness/hooks/memory';
import { cancellation, keyOf, noteAsking, questionOf } from '../../core/harness/hooks/steps';
import { OptionSchema } from '../../core/harness/parsing';
import { askUser } from '../../core/record/questions';
import type { Recording } from '../../core/record/recording';
import { isInFront } from '../../data/os/tmux';
import type { Pane } from '../../domain/process';
import { isMode } from '../../domain/prompt';
import { ALWAYS, type Answer, type Asking, choiceAmong, permissionFor } from '../../domain/question';
import { EDITS, suggestionIn } from './always';
import { CLAUDE_MODES, noteMode } from './modes';
import { isInForeground } from './subagents';

/**
 * Claude Code shows its own dialog while this hook waits, and takes whichever answer comes first. For a subagent in the
 * background it shows one only once the hook has ended.
 */

const LOOK_MS = 500;

const QuestionSchema = v.object({
  question: v.string(),
  options: v.array(OptionSchema),
  multiSelect: v.optional(v.boolean()),
});
const DialogSchema = v.variant('tool_name', [
  v.object({ tool_name: v.literal('AskUserQuestion'), tool_input: v.object({ questions: v.array(QuestionSchema) }) }),
  v.object({ tool_name: v.literal('ExitPlanMode'), tool_input: v.object({ plan: v.optional(v.string()) }) }),
]);

interface Allowance {
  /** The input that the call goes on with. Claude Code ignores a bare "allow" for its own dialogs. */
  updatedInput?: object;
  updatedPermissions?: { type: string; mode?: string }[];
}

interface Dialog {
  askings: Asking[];
  allowance(answers: Answer[]): Allowance;
}

function permissionDialog(
  { tool_name: tool, tool_input: input, permission_suggestions }: Payload,
  cwd: string,
): Dialog {
  const suggestion = suggestionIn(permission_suggestions, cwd);
  return {
    askings: [permissionFor(tool, input, suggestion?.words)],
    allowance: ([answer]) => (answer?.chosen.includes(ALWAYS) ? { updatedPermissions: suggestion?.updates } : {}),
  };
}

function planDialog(tool: string, input: { plan?: string }): Dialog {
  const meanings = {
    allow: 'Go on, in the mode that Claude Code chooses',
    edit: `Go on, and do not ask about ${EDITS}`,
    ask: 'Go on, and ask before each edit',
    deny: 'Keep planning',
  };
  const text = input.plan || 'It wants to stop planning, and has written no plan.';
  const [choices, descriptions] = [Object.keys(meanings), Object.values(meanings)];
  return {
    askings: [{ kind: 'plan', text, summary: 'Approve its plan?', tool, input, choices, descriptions }],
    allowance([answer]): Allowance {
      const mode = answer?.chosen.find(isMode);
      const update = mode && { type: 'setMode', mode: CLAUDE_MODES[mode], destination: 'session' };
      return { updatedInput: input, updatedPermissions: update && [update] };
    },
  };
}

function dialogOf(call: Payload, cwd: string): Dialog {
  if (!v.is(DialogSchema, call)) return permissionDialog(call, cwd);
  const known: v.InferOutput<typeof DialogSchema> = call;
  if (known.tool_name === 'ExitPlanMode') return planDialog(known.tool_name, known.tool_input);
  const { questions } = known.tool_input;
  return {
    askings: questions.map(({ question, options, multiSelect }) => ({
      ...choiceAmong(question, options),
      multiple: multiSelect,
      freeText: true,
    })),
    allowance: (answers) => ({
      updatedInput: {
        ...known.tool_input,
        answers: Object.fromEntries(questions.map(({ question }, at) => [question, answers[at]?.chosen.join(', ')])),
      },
    }),
  };
}

/** Tells whether the user may be at its terminal, and so needs the dialog there. */
function attendance(pane: Pane | null): () => boolean {
  let seen = { at: 0, isThere: false };
  return () => {
    if (Date.now() - seen.at > LOOK_MS) seen = { isThere: !pane || isInFront(pane), at: Date.now() };
    return seen.isThere;
  };
}

export async function onPermissionRequest({ agent, payload, record }: Hook): Promise<Decision | undefined> {
  const { agent_id: subagent } = payload;
  const setting = record(({ state, spec }) => ({
    ...state.launch,
    cwd: process.env.CLAUDE_PROJECT_DIR ?? spec.cwd,
    holdsDialog: !!subagent && !isInForeground(memoryOf(state), subagent),
  }));
  // With no person there, Claude Code refuses by itself and goes on.
  if (!setting || setting.oneShot) return undefined;
  const { pane, cwd, holdsDialog } = setting;
  const noteDialog = (recording: Recording): boolean => holdsDialog || noteAsking(recording, questionOf(payload));
  const [isCancelled, isAttended] = [cancellation(), attendance(pane)];
  const isOver = (): boolean => isCancelled() || (holdsDialog && isAttended());
  if (isOver() || !record(noteDialog)) return undefined;
  const { askings, allowance } = dialogOf(payload, cwd);
  const hand = (given: Answer[]): boolean =>
    record((recording) => {
      noteMode(recording, allowance(given).updatedPermissions?.find(({ mode }) => mode)?.mode);
      // Noted again, since the dialog stays for a moment after our answer and must not be taken for a new one.
      return noteDialog(recording);
    }) ?? false;
  const answers = await askUser(
    agent,
    askings.map((asking) => ({ ...asking, key: keyOf(payload), holdsDialog })),
    { isOver, hand, carriesMessage: ({ accepted }) => !accepted },
  );
  if (!answers) return undefined;
  const denial = answers.find(({ accepted }) => !accepted);
  const decision = denial
    ? { behavior: 'deny', message: `The user said no. ${denial.message ?? ''}`.trim() }
    : { behavior: 'allow', ...allowance(answers) };
  return new Decision({ decision });
}
