import type { AgentRef } from './agent';
import type { Outcome, Plan } from './plan';
import type { Problem } from './refusal';

/** What each action takes, by its words, as in `task add`. `actions/list.ts` fills this in from the actions' schemas. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be filled in from another file
export interface Inputs {}

export type ActionName = keyof Inputs;

/** An action with its input. The agents that it names are those of `workspace`, or else of the one on screen. */
export type Request<Name extends ActionName = ActionName> = {
  [Each in Name]: {
    action: Each;
    input: Inputs[Each];
    workspace?: string;
    /** The input to go ahead with, if the harness turns out to have no such command as `input` names. */
    asText?: object;
  };
}[Name];

export function about<Name extends ActionName>(
  { workspace, name }: AgentRef,
  action: Name,
  input: Omit<Inputs[Name], 'agent'>,
): Request<Name> {
  return { action, input: { agent: name, ...input } as Inputs[Name], workspace };
}

/** An action that asks no question has no plan. */
export type PlanReply = { plan?: Plan; problem?: never } | { problem: Problem; plan?: never };

export type Reply = { outcome: Outcome; problem?: never } | { problem: Problem; outcome?: never };
