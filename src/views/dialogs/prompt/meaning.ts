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
  | { kind: 'plain' }
  /** The commands are not listed yet. A path is text unless one has that name. */
  | { kind: 'loading'; isPath: boolean }
  /** It begins with a slash, and is text all the same. */
  | { kind: 'text'; why: string }
  /** It looks like a command and is none, so it does not go. */
  | { kind: 'refused'; why: string }
  | { kind: 'model'; model: string }
  /** Where the commands could not be listed there is a `problem`, and the action finds out whether it is one. */
  | { kind: 'command'; name: string; known?: Command; problem?: string };

/** Such as `/tmp/x`, `/.env` or `// a comment`. */
const PATH_NAME = /[/.*]/;

export function commandsIn(offer: Offer | undefined): Command[] {
  return [...(offer?.commands.filter(({ name }) => name !== MODEL_COMMAND.name) ?? []), MODEL_COMMAND];
}

export function refusalText(why: string): string {
  return `${why}. To send this as text, begin with a space.`;
}

export function meaningOf(ui: Ui): Meaning {
  const filled = filling.of(ui);
  const text = textOf(filled.texts[promptIndex(filled)]);
  if (!text.startsWith('/')) return { kind: 'plain' };
  if (!filled.form?.drives) return { kind: 'text', why: 'This form runs no commands' };
  if (!filled.extras.isOwn) return { kind: 'text', why: 'A command runs only if you type its slash' };
  const called = commandIn(text);
  if (!called) return { kind: 'refused', why: 'No command is named' };
  const { name, args } = called;
  if (name === MODEL_COMMAND.name) return { kind: 'model', model: args };
  const lookup = offerLookup(ui);
  const [found, isPath] = [answerTo(ui, lookup), PATH_NAME.test(name)];
  if (!found) return { kind: 'loading', isPath };
  const known = found.offer?.commands.find((command) => command.name === name);
  if (known) return { kind: 'command', name, known };
  if (isPath) return { kind: 'text', why: 'It begins with a path' };
  if (!found.offer) return { kind: 'command', name, problem: found.problem };
  return { kind: 'refused', why: `${lookup.harness} has no such command` };
}
