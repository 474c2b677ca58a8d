import type * as v from 'valibot';
import type { OperationContext } from '../core/runtime/context';
import type { AgentPaths } from '../data/store/paths';
import type { Outcome, Plan } from '../domain/plan';

/** What each command that has verbs is for. */
export const FAMILIES: Record<string, string> = {
  task: 'A list of work that agents claim',
  loop: 'Wake an agent on a timer or an event',
  monitor: 'Watch a command in the background',
  goal: 'Take a list of stories to a branch that passes',
  wake: 'The messages that loops and monitors send',
  skill: 'Teach agents these commands',
  handoff: 'One file that says where the work stands',
};

export type Context = OperationContext;

export interface Result extends Outcome {
  /** Printed as it is, in place of the message, when the output is not a terminal. */
  bytes?: Buffer;
}

/** One verb. A key, a command and a slash command all reach it here. It never prints or prompts. */
export interface Action<Input = unknown, Raw = unknown, Usage extends string = string> {
  /** Its words and arguments, as in `task add <title>`. Each argument's name is a key of the input. */
  usage: Usage;
  summary: string;
  examples: [string, ...string[]];
  /** Flags and what they do. `--max-turns <n>` is the input's `maxTurns`. */
  options?: Record<string, string>;
  /** Flags that can be given more than once. */
  lists?: Record<string, string>;
  /** One that `overwrites` shows its plan and asks first. */
  effect: 'reads' | 'changes' | 'overwrites';
  /** Whether this input makes an action that `changes` into one that overwrites. */
  overwrites?(input: Input): boolean;
  /** Whether it shows its plan and asks where there is a terminal. A script goes ahead, and the result has the plan's words. */
  asksIfAttended?(input: Input): boolean;
  /** For hooks and other programs of ours, so not listed in help. */
  hidden?: boolean;
  /** Names its arguments where their order does not: it gets those before `--`, and those after it. */
  fromWords?(before: string[], after: string[]): object;
  input: v.GenericSchema<Raw, Input>;
  /** It finishes or reverses this agent's unfinished operation itself. Any other is finished before it runs. */
  settlesItself?(input: Input, agent: AgentPaths): boolean;
  /** A plan with `nothingToDo` needs no question. */
  plan?(input: Input, context: Context): Plan | Promise<Plan>;
  apply(input: Input, context: Context, approved?: Plan): Result | Promise<Result>;
}

export function defineAction<Input, Raw, const Usage extends string>(
  action: Action<Input, Raw, Usage>,
): Action<unknown, Raw, Usage> {
  return action;
}

/** `task add` for `task add <title>`. */
export function nameOf({ usage }: Action): string {
  return usage.replace(/ [<[].*/, '');
}

/** The same for the compiler. An action whose usage it does not know has no name. */
export type NameOf<Usage extends string> = Usage extends `${infer Words} ${'<' | '['}${string}`
  ? NameOf<Words>
  : string extends Usage
    ? never
    : Usage;
