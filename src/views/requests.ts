import type { Reply, Request } from '../domain/feed';
import type { Plan } from '../domain/plan';
import type { Problem } from '../domain/refusal';
import { openPager } from './dialogs/pager';
import { messageRoom } from './frame';
import { patchLines } from './parts/patch';
import type { Ui } from './ui';

/** "rollback auth". */
export function describe({ action, input }: Request): string {
  return typeof input.agent === 'string' ? `${action} ${input.agent}` : action;
}

export function problemText({ message, hint }: Problem): string {
  return `${message} ${hint}`.trim();
}

/** Runs an action with its progress on screen. The keys go on working meanwhile. */
export async function apply(ui: Ui, request: Request, approved?: Plan): Promise<Reply> {
  const show = (text: string): void => ui.set({ jobs: new Map(ui.state.jobs).set(request, text) });
  show(`${describe(request)}…`);
  const reply = await ui.dispatch.apply(request, approved, (text) => show(`${describe(request)}: ${text}`));
  ui.feed.refresh();
  ui.set({ jobs: new Map([...ui.state.jobs].filter(([job]) => job !== request)) });
  return reply;
}

/** Shows how an action went. What it `reads` goes to the pager, unless that would replace another dialog. */
export function report(ui: Ui, request: Request, { outcome, problem }: Reply, reads = false): void {
  if (problem) ui.say(`✗ ${problemText(problem)}`, 'bad');
  if (!outcome) return;
  const text = outcome.message.trimEnd() || 'No changes.';
  const most = reads ? 1 : Math.max(messageRoom(ui), 8);
  const isLong = text.split('\n', most + 1).length > most;
  if (isLong && !ui.state.dialog) openPager(ui, describe(request), patchLines(text));
  else ui.say(`${outcome.failed ? '✗' : '✓'} ${text}`, outcome.failed ? 'bad' : 'good');
}

/** Runs an action that needs no question. */
export function perform(ui: Ui, request: Request, reads = false): void {
  void apply(ui, request).then((reply) => report(ui, request, reply, reads));
}
