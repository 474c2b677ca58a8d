import { readState } from '../../core/fleet/state';
import { hasUrgentMessage } from '../../core/record/inbox';
import { askUser } from '../../core/record/questions';
import { recordSafely } from '../../core/record/recording';
import { askPerson, noteAnswer } from '../../core/record/turns';
import { logError } from '../../data/os/debug-log';
import type { AgentState } from '../../domain/agent-state';
import { ALLOW_OR_DENY, type Answer, type Asking, choiceAmong } from '../../domain/question';
import { type DialogOptions, listen, type Pi, type PiContext, type PiEvent } from './api';
import type { Link } from './link';

/** pi asks nothing itself, but other extensions open dialogs. They all share one `ui`, whose dialogs we wrap. */

type Dialogs = Pick<PiContext['ui'], 'confirm' | 'select' | 'input'>;

/** Any other dialog comes of what the user does in the pane. */
function isAtOurWork({ turn, inbox }: AgentState): boolean {
  return turn.stage === 'open' || inbox.prompt?.isCommand === true;
}

/** Opens pi's own dialog and posts the question. The first answer wins, and closes the other. */
async function firstAnswer<T>(
  { agent, steer }: Link,
  asking: Asking,
  dialog: { open(options: DialogOptions): Promise<T>; options?: DialogOptions; resultOf(answer: Answer): T },
): Promise<T> {
  const { open, options = {}, resultOf } = dialog;
  if (!agent || !isAtOurWork(readState(agent))) return open(options);
  const closing = new AbortController();
  let isClosed = false;
  const isOver = (): boolean => isClosed || hasUrgentMessage(agent, 'interrupt');
  const ours = askUser(agent, [asking], { isOver }).catch((error) => logError("posting pi's dialog", error));
  const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])]);
  const own = open({ ...options, signal }).finally(() => {
    isClosed = true;
  });
  const [answer] = (await Promise.race([ours, own.then(() => ours)])) ?? [];
  if (answer || (!isClosed && isOver())) closing.abort();
  if (!answer) return own;
  // A call that is blocked has no result, after which the answer's message would go.
  steer?.();
  return resultOf(answer);
}

function wrapped(ui: Dialogs, link: Link, calls: ReadonlyMap<unknown, PiEvent>): Dialogs {
  const textOf = ({ accepted, chosen }: Answer): string | undefined => (accepted ? chosen[0] : undefined);
  return {
    confirm(title, message, options): Promise<boolean> {
      // With several calls under way, nothing says which one it asks about.
      const [call] = calls.size === 1 ? calls.values() : [];
      const asked = { text: `${title}\n${message}`.trim(), tool: call?.toolName ?? null, input: call?.args };
      const open = (given: DialogOptions): Promise<boolean> => ui.confirm(title, message, given);
      const asking: Asking = { kind: 'permission', ...asked, choices: ALLOW_OR_DENY };
      return firstAnswer(link, asking, { open, options, resultOf: ({ accepted }) => accepted });
    },
    select(title, labels, options): Promise<string | undefined> {
      const choices = labels.map((label) => ({ label }));
      const asking = choiceAmong(title, choices);
      return firstAnswer(link, asking, { open: (given) => ui.select(title, labels, given), options, resultOf: textOf });
    },
    input(title, hint, options): Promise<string | undefined> {
      const asking = choiceAmong(title, []);
      return firstAnswer(link, asking, { open: (given) => ui.input(title, hint, given), options, resultOf: textOf });
    },
  };
}

export function relayDialogs(pi: Pi, link: Link): void {
  const calls = new Map<unknown, PiEvent>();
  listen(pi, 'tool_execution_start', (event) => void calls.set(event.toolCallId, event));
  listen(pi, 'tool_execution_end', (event) => void calls.delete(event.toolCallId));

  let unwrap = (): unknown => undefined;
  listen(pi, 'session_start', (_, { ui, hasUI }) => {
    unwrap();
    const { confirm, select, input } = ui;
    if (!hasUI) return;
    Object.assign(ui, wrapped({ confirm, select, input }, link, calls));
    unwrap = (): unknown => Object.assign(ui, { confirm, select, input });
  });
  listen(pi, 'session_shutdown', () => void unwrap());

  // The new line also tells of other dialogs, such as an editor. Only pi's terminal can answer those.
  let isOtherDialog = false;
  listen(pi, 'ui_prompt_start', ({ title = 'a question', kind = '' }) => {
    isOtherDialog = !['confirm', 'select', 'input'].includes(kind);
    if (isOtherDialog && link.agent)
      recordSafely(link.agent, (recording) => isAtOurWork(recording.state) && askPerson(recording, title));
  });
  listen(pi, 'ui_prompt_end', () => {
    if (isOtherDialog && link.agent) recordSafely(link.agent, noteAnswer);
  });
}
