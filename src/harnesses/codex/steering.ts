import { setTimeout as delay } from 'node:timers/promises';
import { readState, stateWatcher } from '../../core/fleet/state';
import { typeInto } from '../../core/harness/typing';
import { hasMessage, noteHandled, queuedMessages, takeMessage } from '../../core/record/inbox';
import { noteContext, noteSettings } from '../../core/record/readings';
import { type Recording, recordSafely, specOf } from '../../core/record/recording';
import { noteConversation } from '../../core/record/sessions';
import { logError } from '../../data/os/debug-log';
import { waitUntil } from '../../data/os/waiting';
import { saveOffer } from '../../data/store/offer';
import type { AgentPaths } from '../../data/store/paths';
import { type AgentState, isFree } from '../../domain/agent-state';
import { isMode, type Prompt } from '../../domain/prompt';
import { messageOf } from '../../domain/refusal';
import type { Notice } from './app-server';
import { relayAsides } from './asides';
import { followCompactions } from './compactions';
import { INPUT_BOX } from './input-box';
import { commandOf, inputOf, offerOf } from './offer';
import { relayPlans } from './plans';
import { noteCompacted } from './readings';
import { setPlanning, switchTo } from './switching';
import type { Tap } from './tap';
import { compact, modeOf, ownProfile, type Thread } from './thread';
import { watch } from './watch';

/** Gives the agent's messages to the thread on the screen, through the app-server. */

const POLL_MS = 30;
const FOCUS_MS = 3000;
const OPEN_MS = 30_000;

/** Only the interface can show another thread, so this one command is typed. */
async function clear(agent: AgentPaths, tap: Tap, old: Thread): Promise<Thread> {
  const { pane } = readState(agent).launch;
  const hasArrived = (): boolean => tap.thread !== old;
  let isTyped = false;
  const take = (): Prompt => {
    isTyped = true;
    return { text: '/clear' };
  };
  for (const end = Date.now() + FOCUS_MS; pane && !isTyped && Date.now() < end; )
    await typeInto({ ...INPUT_BOX, pastes: (text) => [text] }, { pane, take, hasArrived });
  if (!isTyped) throw new Error('Its pane has a draft or a dialog. Send or close that, and try again.');
  if (!(await waitUntil(hasArrived, OPEN_MS)) || !tap.thread) throw new Error('Codex began no new conversation.');
  return tap.thread;
}

export function steer(agent: AgentPaths, tap: Tap): void {
  const record = (work: (recording: Recording) => void): unknown => recordSafely(agent, work);
  /** Settings are not told before they are the agent's, nor halfway through a change. */
  let isSwitching = true;
  const plans = relayPlans(agent, tap);
  const asides = relayAsides(agent, tap);
  followCompactions(agent, tap);

  function tellSettings(): void {
    const { settings } = tap.thread ?? {};
    if (!settings || isSwitching) return;
    const { model } = settings;
    record((recording) => {
      // A later launch follows the model that the user has chosen in the pane.
      if (recording.state.model && recording.state.model !== model) recording.changeSpec({ model });
      noteSettings(recording, { mode: modeOf(settings), model });
    });
  }

  async function switching(work: () => Promise<unknown>): Promise<void> {
    isSwitching = true;
    try {
      await work();
    } finally {
      isSwitching = false;
      tellSettings();
    }
  }

  /** Says whether that began a turn. */
  async function give(thread: Thread, prompt: Prompt, isApproval: boolean): Promise<boolean> {
    await plans.close();
    if (!prompt.cause && prompt.text) asides.supersede(prompt.text);
    if (prompt.mode || prompt.model) await switching(() => switchTo(tap, thread, prompt));
    else if (isApproval) await switching(() => setPlanning(tap, thread, false));
    const command = commandOf(prompt);
    if (command === 'clear') {
      const mode = modeOf(thread.settings);
      const same = { mode: isMode(mode) ? mode : undefined, model: thread.settings.model };
      await switching(async () => switchTo(tap, await clear(agent, tap, thread), same));
    } else if (command === 'compact') {
      const file = await compact(tap, thread.id);
      record((recording) => noteCompacted(recording, file));
    } else if (prompt.text) {
      await tap.call('turn/start', { threadId: thread.id, input: await inputOf(tap.call, prompt) });
      return true;
    }
    return false;
  }

  async function handle(work: () => Promise<boolean>): Promise<void> {
    try {
      if (!(await work())) record(noteHandled);
    } catch (error) {
      logError('giving Codex a message', error);
      // A stop or a rollback has ended the server, and says itself what it drops.
      record((recording) => recording.state.hold || noteHandled(recording, messageOf(error)));
    }
  }

  function take(recording: Recording, approval: Prompt | undefined): Prompt | undefined {
    if (!isFree(recording.state) || recording.state.hold) return undefined;
    if (!approval) return takeMessage(recording);
    if (approval.mode) recording.changeSpec({ mode: approval.mode });
    recording.note({ event: 'prompt_handed', prompt: approval });
    return approval;
  }

  /** A wake does not take the place of the user's answer to a plan. */
  function isDue(state: AgentState): boolean {
    if (!state.inbox.queued || !hasMessage(agent)) return false;
    return !plans.isOpen() || queuedMessages(agent).some(({ cause }) => !cause);
  }

  async function keepGiving(first: Thread): Promise<void> {
    const { mode, model } = specOf(agent);
    const { prompt: taken } = readState(agent).inbox;
    await handle(async () => {
      // A mode that it has inherited gives way to the user's own profile.
      const isKept = mode === 'plan' || !ownProfile(first.settings);
      await switching(() => switchTo(tap, first, { mode: isKept ? mode : undefined, model }));
      return !taken || give(first, taken, false);
    });
    const currentState = stateWatcher(agent);
    for (; ; await delay(POLL_MS, undefined, { ref: false })) {
      try {
        const [{ thread }, state, approval] = [tap, currentState(), plans.approval()];
        if (!thread || thread.turn || !isFree(state) || !(approval || isDue(state))) continue;
        const prompt = recordSafely(agent, (recording) => take(recording, approval));
        if (prompt) await handle(() => give(thread, prompt, !!approval));
      } catch (error) {
        logError(`steering ${agent.name}`, error);
      }
    }
  }

  async function onNotice({ method, params }: Notice): Promise<void> {
    if (method === 'thread/settings/updated' || method === 'opened') tellSettings();
    // The supervisor would see it only at its next look, and the next message would wait for that.
    if (method === 'turn/completed' && params.threadId === tap.thread?.id) watch(agent, readState(agent));
    if (method === 'opened' && tap.thread) {
      if (params.isFirst) void keepGiving(tap.thread).catch((error) => logError(`steering ${agent.name}`, error));
      else {
        record((recording) => {
          // No hook tells before its first prompt, and until then a launch would go on from the old one.
          if (params.by === 'thread/start') noteConversation(recording, null);
          noteContext(recording, null);
        });
      }
    }
    if (method === 'opened' || method === 'skills/changed') saveOffer(agent, await offerOf(tap.call));
  }

  tap.listen(onNotice);
}
