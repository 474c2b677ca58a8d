import { readState } from '../../core/fleet/state';
import type { Delivery } from '../../core/harness/harness';
import { editMemory, memoryOf } from '../../core/harness/hooks/memory';
import { isEmpty, shows, typeInto, withoutControls } from '../../core/harness/typing';
import { noteHandled, readInbox } from '../../core/record/inbox';
import { type Recording, recordSafely } from '../../core/record/recording';
import { lastOutput } from '../../core/runtime/supervisor/output';
import { pressKey } from '../../data/os/tmux';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentState } from '../../domain/agent-state';
import type { Prompt } from '../../domain/prompt';
import { problemText } from '../../domain/refusal';
import {
  dropRequests,
  hasMod,
  order,
  orderedAt,
  requestInterrupt,
  saveDraft,
  takeEnter,
  withdrawOrder,
} from './channel';
import { failureIn } from './commands';
import { needsRestart, whyNotInPane } from './driving';
import { INPUT_BOX } from './input-box';
import { isAtRest, presenceOf } from './presence';

/** How a prompt reaches a Claude Code in a pane: through our mod, or by typing where that does not run. */

/** A mod that has not taken a prompt in this time has been unloaded. */
const SILENCE_MS = 15_000;
const UNTYPABLE =
  'This Claude Code runs without our mod, and typing would change a tab, a control character or a leading / or !, and a lone word such as exit would end it. Send it in other words.';

/** Settles a prompt that is not to be handed over, and otherwise gives it back. */
function vetted(agent: AgentPaths, prompt: Prompt | undefined, isTyped: boolean): Prompt | undefined {
  if (!prompt) return undefined;
  const problem = whyNotInPane(prompt, readState(agent));
  // Nobody could send a wake or a check's output again in other words.
  const isChanged = isTyped && !prompt.cause && INPUT_BOX.pastes(withoutControls(prompt.text)).join('') !== prompt.text;
  const error = problem ? problemText(problem) : isChanged ? UNTYPABLE : undefined;
  if (!error && prompt.text) return prompt;
  recordSafely(agent, (recording) => noteHandled(recording, error));
  return undefined;
}

export async function deliver(delivery: Delivery): Promise<void> {
  const { agent, state, pane } = delivery;
  const presence = presenceOf(state);
  const [next] = readInbox(agent).messages;
  if (!next || !state.process?.claimed || (presence && !isAtRest(presence))) return;
  const take = (): Prompt | undefined =>
    readInbox(agent).messages[0]?.id === next.id ? vetted(agent, delivery.take(), !hasMod(state)) : undefined;
  if (needsRestart(next, state) && !whyNotInPane(next, state)) {
    if (await (hasMod(state) ? saveDraft(agent) : isEmpty(pane, INPUT_BOX))) await delivery.restart();
  } else if (hasMod(state)) {
    const prompt = take();
    if (prompt) order(agent, prompt);
  } else await typeInto(INPUT_BOX, { ...delivery, take });
}

/** Presses Enter for a mod that asks for it. If it turns out that there is no mod, its prompt is typed. */
export async function watchOrder(agent: AgentPaths, state: AgentState): Promise<void> {
  const { pane } = state.launch;
  const { prompt } = state.inbox;
  if (!pane || !state.process?.claimed) return;
  const presence = presenceOf(state);
  if (presence && !isAtRest(presence)) return;
  if (takeEnter(agent, () => shows(pane, INPUT_BOX.hasFocus))) pressKey(pane, 'Enter');
  const at = orderedAt(agent);
  if (!at || !prompt) return;
  if (hasMod(state)) {
    const silence = Date.now() - Math.max(at, memoryOf(state).since, presence?.statusUpdatedAt ?? 0);
    if (silence > SILENCE_MS) recordSafely(agent, (recording) => (editMemory(recording).hasMod = false));
    return;
  }
  // The launch has seen to the mode and the model.
  const rest = { ...prompt, mode: undefined, model: undefined };
  const take = (): Prompt | undefined => (withdrawOrder(agent) ? vetted(agent, rest, true) : undefined);
  await typeInto(INPUT_BOX, { pane, take, hasArrived: () => !readState(agent).inbox.prompt });
}

export function interruption(agent: AgentPaths, state: AgentState): (() => void) | undefined {
  const { pane, oneShot } = state.launch;
  const { calls, lingering } = memoryOf(state);
  if (!pane || oneShot) return undefined;
  // A mod's interruption would only move a running command to the background.
  if (Object.values(calls).some(Boolean)) return () => pressKey(pane, 'Escape');
  // Before the model has answered, Esc would put the prompt back in the input box.
  return hasMod(state) && !lingering && state.turn.stage === 'open' ? () => requestInterrupt(agent) : undefined;
}

/** A headless command that begins no turn, such as `/compact`, is over when its process is. */
export function afterLastOrder(recording: Recording): void {
  const { agent, state } = recording;
  const { prompt } = state.inbox;
  dropRequests(agent);
  if (!prompt?.isCommand || !state.launch.oneShot || !state.process?.claimed || state.hold) return;
  noteHandled(recording, failureIn(prompt, lastOutput(agent, state, 6).join('\n')));
}
