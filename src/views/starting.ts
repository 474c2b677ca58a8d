import type { Request } from '../domain/request';
import { ask } from './dialogs/confirm';
import type { Form } from './dialogs/fields';
import { openForm } from './dialogs/form';
import type { Confirmation } from './dialogs/question';
import { perform } from './requests';
import type { Binding, Ui } from './ui';

/** What a key can start: a form to fill in, a plan to agree to, or an action that needs neither. */
type Start = Form | Confirmation | Request;

export function start(ui: Ui, what: Start, reads = false): void {
  if ('fields' in what) openForm(ui, what);
  else if ('verb' in what) ask(ui, what);
  else perform(ui, what, reads);
}

/** A key that starts a change, and so is off under `--read-only`. */
export function startKey(key: Omit<Binding, 'run'>, what: Start | ((ui: Ui) => Start)): Binding {
  return { ...key, dangerous: true, run: (ui) => start(ui, typeof what === 'function' ? what(ui) : what) };
}
