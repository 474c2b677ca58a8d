import type { AgentRef } from '../../domain/agent';
import type { KeptComment } from '../../domain/note';
import type { Outcome } from '../../domain/plan';
import type { Request } from '../../domain/request';
import type { Ui } from '../ui';
import type { Confirmation } from './question';

export interface Field<Name extends string = string> {
  /** Its key in the action's input. */
  name: Name;
  label: string;
  /** Shown while it is empty. */
  hint: string;
  /** Enter walks through `required` and `asked` fields. The others are reached with Tab. */
  kind: 'required' | 'asked' | 'option' | 'switch' | 'choice';
  /** For a `choice`. It begins on the first. */
  choices?: readonly string[];
  initial?: string;
  /** What it completes. A `prompt` has files after `@` and the history, and a form has at most one. */
  offers?: 'prompt' | 'files' | 'models' | 'starts';
  /** For a `required` field that other values can make needless. */
  isNeeded?(values: Readonly<Record<string, string>>): boolean;
  /** Throws a refusal for text that cannot work. */
  check?(text: string): unknown;
}

/** `Values` has the text of each field that is not empty, and `true` for each switch that is on. Plain `Form` is any form. */
export interface Form<Values = never> {
  title: string;
  verb: string;
  /** The name under which its text is kept, for `agent` or else for the project. */
  draft: string;
  agent?: AgentRef;
  /** The comments that its text begins as. */
  comments?: readonly KeptComment[];
  fields: readonly Field<keyof Values & string>[];
  /** The fields that Enter does not walk through are hidden until Tab reaches them. */
  folds?: boolean;
  /** Its prompt can be a command, and its action takes `command`, `mode`, `model` and `image`. */
  drives?: boolean;
  /** It can also be sent with `now` or with `interrupt`. */
  steers?: boolean;
  /** What to know before going ahead with these values. It stands below the fields. */
  warnings?(values: Readonly<Record<string, string>>): string[];
  /** A request with a `verb` shows its plan first. With none, the form has done its work itself. */
  request(values: Values): Request | Confirmation | undefined;
  /** Its action has succeeded, and the user has pressed no key since. */
  done?(ui: Ui, outcome: Outcome): void;
}
