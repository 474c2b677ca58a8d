import type { Offer } from '../../../domain/offer';
import { commandIn } from '../../../domain/prompt';
import { textOf } from '../../parts/typing';
import type { Ui } from '../../ui';
import { filling, promptIndex } from '../filling';
import { answerTo, offerLookup } from './looking-up';

export type Command = Offer['commands'][number];

/** Ours, in every harness, since a harness's own may change its user's default. */
export const MODEL_COMMAND: Command = { name: 'model', description: 'Choose the model', hint: '[name]' };

/** What the form's prompt is, if it goes as it stands. */
export type Meaning =
  | { kind: 'plain' | 'loading' }
  /** It begins with a slash, and is text all the same. */
  | { kind: 'text'; why: string }
  | { kind: 'model'; model: string }
  /** Where the commands could not be listed there is a `problem`, and the action finds out whether it is one. */
  | { kind: 'command'; name: string; known?: Command; problem?: string };

export function commandsIn(offer: Offer | undefined): Command[] {
  return [...(offer?.commands.filter(({ name }) => name !== MODEL_COMMAND.name) ?? []), MODEL_COMMAND];
}

export function meaningOf(ui: Ui): Meaning {
  const filled = filling.of(ui);
  const text = textOf(filled.texts[promptIndex(filled)]);
  if (!text.startsWith('/')) return { kind: 'plain' };
  if (!filled.form?.drives) return { kind: 'text', why: 'This form runs no commands' };
  if (!filled.extras.isOwn) return { kind: 'text', why: 'You did not type this as a command' };
  const called = commandIn(text);
  if (!called) return { kind: 'text', why: 'No command is named' };
  const { name, args } = called;
  if (name === MODEL_COMMAND.name) return { kind: 'model', model: args };
  const lookup = offerLookup(ui);
  const found = answerTo(ui, lookup);
  if (!found) return { kind: 'loading' };
  if (!found.offer) return { kind: 'command', name, problem: found.problem };
  const known = found.offer.commands.find((command) => command.name === name);
  return known ? { kind: 'command', name, known } : { kind: 'text', why: `${lookup.harness} has no such command` };
}
