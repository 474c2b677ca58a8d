import type { AgentRef } from '../domain/agent';
import { labelOf, type Visit } from '../domain/feed';
import { hasUsedText } from '../domain/note';
import type { Plan } from '../domain/plan';
import { problemOf, problemText } from '../domain/refusal';
import type { Reply, Request } from '../domain/request';
import type { AtTerminal, TerminalEnd } from '../domain/terminal-command';
import { withTilde } from '../domain/text';
import { openPager, wrappedLines } from './dialogs/pager';
import { asking } from './dialogs/question';
import { fitsAsMessage } from './frame';
import { patchLines } from './parts/diff-lines';
import type { Ui } from './ui';

/** "rollback auth". */
export function describe({ state: { data } }: Ui, { action, input, workspace = data.workspace }: Request): string {
  const names = [('agent' in input && input.agent) || ('agents' in input && input.agents) || []].flat();
  return [action, ...names.map((name) => labelOf(data, { workspace, name }))].join(' ');
}

/** Lends the terminal to a command of an action's that may ask for a passphrase. */
export function lendTerminal(ui: Ui): AtTerminal {
  return async (command) => {
    let end: TerminalEnd = { status: null, stdout: '', stderr: 'It could not be given the terminal.' };
    await handOver(ui, async () => {
      end = await ui.terminal.run(command);
    });
    return end;
  };
}

/** Runs an action with its progress on screen. The keys go on working meanwhile. The notes in `uses` go if it succeeds. */
export async function apply(
  ui: Ui,
  request: Request,
  approved?: Plan,
  uses = approved ? (asking.of(ui).question.uses ?? []) : [],
): Promise<Reply & { isWaiting: boolean }> {
  const [own, { presses }] = [{}, ui.state];
  const show = (text: string): void => ui.set({ jobs: new Map(ui.state.jobs).set(own, text) });
  show(`${describe(ui, request)}…`);
  const reply = await ui.dispatch.apply(
    request,
    approved,
    (text) => show(`${describe(ui, request)}: ${text}`),
    lendTerminal(ui),
    uses,
  );
  if (uses.length && hasUsedText(request.action, reply)) ui.feed.dropNotes(uses);
  ui.feed.refresh();
  ui.set({ jobs: new Map([...ui.state.jobs].filter(([job]) => job !== own)) });
  // A dialog that opened while the user types something else would take those keys for its answer.
  return { ...reply, isWaiting: ui.state.presses === presses && !ui.state.dialog };
}

/** Shows how an action went. A result of several lines that does not fit goes to the pager, unless a dialog is open. */
export function report(ui: Ui, request: Request, { outcome, problem }: Reply, reads = false): void {
  if (problem) ui.say(`✗ ${problemText(problem)}`, 'bad');
  if (!outcome) return;
  const message = outcome.message.trimEnd() || 'No changes.';
  const text = reads && message.includes('\n') ? message : withTilde(message, ui.settings.home);
  const [marked, tone] = outcome.failed ? [`✗ ${text}`, 'bad' as const] : [`✓ ${text}`, 'good' as const];
  if (ui.state.dialog || !text.includes('\n')) ui.say(marked, tone);
  else if (reads) {
    const lines = patchLines(text);
    openPager(ui, describe(ui, request), () => lines);
  } else if (fitsAsMessage(ui, marked)) ui.say(marked, tone);
  else openPager(ui, describe(ui, request), (width) => wrappedLines(marked, width, 'plain'));
}

/** Runs an action that needs no question. */
export function perform(ui: Ui, request: Request, reads = false): void {
  void apply(ui, request).then((reply) => report(ui, request, reply, reads));
}

/** Gives the terminal to an editor or a shell, and says so if that fails. */
export async function handOver(ui: Ui, work: () => Promise<void>): Promise<void> {
  try {
    await ui.suspend(work);
  } catch (error) {
    ui.say(problemText(problemOf(error)), 'bad');
  }
  ui.feed.refresh();
}

/** Opens a shell or an editor in an agent's folder: beside the dashboard in tmux, and else in its place. */
export function visit(ui: Ui, { workspace, name }: AgentRef, folder: string, edits?: Visit['edits']): void {
  const wanted = { agent: { workspace, name }, folder, edits };
  try {
    if (!ui.terminal.visitBeside(wanted)) void handOver(ui, () => ui.terminal.visit(wanted));
  } catch (error) {
    ui.say(problemText(problemOf(error)), 'bad');
  }
}
