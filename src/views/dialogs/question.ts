import type { Outcome, Plan } from '../../domain/plan';
import type { Problem } from '../../domain/refusal';
import type { Inputs, Request } from '../../domain/request';
import { Slice, type Ui } from '../ui';

/** An action that shows its plan before it goes ahead. */
export type Confirmation = Request & Wording;

interface Wording {
  /** What `y` does, as in "roll back". */
  verb: string;
  /** It takes `force`, which settles a conflict. */
  forcible?: boolean;
  /** A `y` typed before the plan is on screen does not count. */
  final?: boolean;
  /** The ids of the notes that hold its text. */
  uses?: readonly string[];
  /** Opens the plan's commit message, and then asks again. */
  editMessage?(question: Confirmation, plan: Plan): void;
  /** Opens a form in which the user changes what is planned. */
  edit?(plan: Plan): void;
  /** Runs at the yes, and does not wait for the action. */
  agreed?(): void;
  /** Takes text that is typed in place of an answer, for a question that the user did not expect. */
  typed?(text: string): void;
  /** What a no does, where that is more than to cancel. */
  declined?: { label: string; run(): void };
  /** Its action has succeeded. `isWaiting` says that the user has pressed no key meanwhile. */
  done?(isWaiting: boolean, outcome: Outcome): void;
}

/** What the keys of a preview can change in a request. */
export type Choices = Partial<Omit<Inputs['rollback'] & Inputs['merge'], 'agent' | 'others' | 'turn'>>;

export function choicesOf(ui: Ui): Choices {
  return asking.of(ui).question.input as Choices;
}

export function withChoices(question: Confirmation, choices: Choices): Confirmation {
  return { ...question, input: { ...question.input, ...choices } } as Confirmation;
}

interface Asking {
  question: Confirmation;
  plan: Plan | undefined;
  /** `plan` is not yet the one for `question`. */
  loading: boolean;
  /** The input that an answer typed ahead of the plan adds. */
  early: Choices | undefined;
  /** The selected file, or in a plan with none the first line on screen. */
  at: number;
  /** The last value of `at` in such a plan, once it is drawn. */
  end: number | undefined;
}

/** The agent's process is in the way, and no flag changes that. */
function isBlockedByProcess({ code }: Problem): boolean {
  return code === 'cannot_interrupt' || code === 'out_of_reach';
}

export function canForce({ forcible }: Confirmation, blocked: Problem | undefined): boolean {
  return Boolean(forcible && blocked && !isBlockedByProcess(blocked));
}

export function canResolve({ action, input }: Confirmation, blocked: Problem | undefined): boolean {
  return action === 'merge' && !input.resolve && !input.pr && blocked?.code === 'conflict';
}

/** The way past a blocked plan: in keys where there are some, else in the action's own words. */
export function wayForward(question: Confirmation, blocked: Problem, { canKeepConflicts }: Plan): string {
  const { action, input } = question;
  if (canForce(question, blocked)) {
    if (canResolve(question, blocked)) return "r has the agent resolve it. F takes the agent's side.";
    if (!canKeepConflicts) return 'F forces it.';
    return `K keeps them all as they are${action === 'rollback' ? ', and Space one' : ''}. F overwrites them, after saving.`;
  }
  const offersFilesOnly = action === 'rollback' && !input.filesOnly && !input.conversationOnly;
  return offersFilesOnly
    ? 'f shows a rollback of the files alone. For the conversation too, quit it first.'
    : blocked.hint;
}

export const asking = new Slice<Asking>({
  question: { action: 'status', input: {}, verb: '' },
  plan: undefined,
  loading: true,
  early: undefined,
  at: 0,
  end: undefined,
});
