import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { stateWatcher } from '../../core/fleet/state';
import {
  hasMessage,
  hasUrgentMessage,
  noteHandled,
  readInbox,
  steerThrough,
  takeMessage,
} from '../../core/record/inbox';
import { noteContext } from '../../core/record/readings';
import { noteConversation } from '../../core/record/sessions';
import { logError } from '../../data/os/debug-log';
import { isFree } from '../../domain/agent-state';
import { commandIn, type Prompt } from '../../domain/prompt';
import { messageOf } from '../../domain/refusal';
import { AGENTS } from './choice';
import { type Handlers, InSessionSchema, type Link } from './link';
import { followApproval, isPaneBehind, promptSettings, showSession, switchPane } from './pane';
import { overridesFor } from './permissions';
import { PLAN_TOOL } from './plans';
import { modeOf } from './readings';
import { IdSchema } from './schemas';
import { NOTHING_TO_COMPACT } from './session';
import { nameOf } from './settings';

const TICK_MS = 40;

/** Hands OpenCode the messages from the inbox, past its input box, and interrupts it. `shown` is its first session. */
export function obeyActions(link: Link, shown: string | undefined): Handlers {
  const { agent, api } = link;
  const currentState = stateWatcher(agent);
  /** The session whose plan was approved in the work that is under way. */
  let approved: string | undefined;
  const bodyOf = (text: string): object => ({ ...promptSettings(link), parts: [{ type: 'text', text }] });

  /** With a title, OpenCode makes no request for one. */
  async function newSession(): Promise<string> {
    return v.parse(v.object({ id: IdSchema }), await api.post('/session', { title: agent.name })).id;
  }

  async function clear(): Promise<void> {
    const id = await newSession();
    const session = await link.follow(id);
    await showSession(link, id);
    link.record((recording) => {
      if (session) noteConversation(recording, session.save(recording));
      noteContext(recording, null);
      noteHandled(recording);
    });
  }

  /** OpenCode answers these two calls only once it has done all the work. */
  async function runCommand(id: string, { name, args }: { name: string; args: string }): Promise<unknown> {
    if (name === 'clear') return clear();
    const { model, ...settings } = promptSettings(link);
    if (name !== 'compact')
      return api.post(`/session/${id}/command`, { ...settings, model: nameOf(model), command: name, arguments: args });
    if (!link.session?.hasReplies) throw new Error(NOTHING_TO_COMPACT);
    return api.post(`/session/${id}/summarize`, model);
  }

  async function deliver({ text, isCommand, mode, model }: Prompt): Promise<unknown> {
    const id = link.session?.id ?? shown ?? (await newSession());
    await link.follow(id);
    if (mode && modeOf(link, AGENTS[mode]) !== mode)
      throw new Error(`your rules for edits in OpenCode's settings rule out ${mode}`);
    if (mode || model || isPaneBehind(link)) await switchPane(link, id);
    else void showSession(link, id);
    if (!text) return link.record((recording) => noteHandled(recording));
    const command = isCommand && commandIn(text);
    return command ? runCommand(id, command) : api.post(`/session/${id}/prompt_async`, bodyOf(text));
  }

  /** OpenCode reads its rules once, and what was always allowed goes before them all. A reload renews both. */
  function needsReload(): boolean {
    const mode = readInbox(agent).messages[0]?.mode;
    if (!mode || !link.permissions) return false;
    return (
      !isDeepStrictEqual(overridesFor(link.permissions, mode), link.overrides) ||
      (link.mayAlwaysEdit && mode !== 'edit')
    );
  }

  function failReload(error: unknown): void {
    link.isReloading = false;
    link.record((recording) => takeMessage(recording) && noteHandled(recording, messageOf(error)));
  }

  async function tick(): Promise<void> {
    const state = currentState();
    if (approved && !link.isBusy && isFree(state)) {
      const session = link.own(approved);
      approved = undefined;
      if (session) return followApproval(link, session.id);
    }
    if (!state.inbox.queued) return;
    if (link.isBusy && hasUrgentMessage(agent, 'interrupt')) await api.post(`/session/${link.session?.id}/abort`);
    if (link.isBusy || link.isReloading || !isFree(state) || !hasMessage(agent)) return;
    // The recorder that comes with the reload takes the message.
    if (needsReload()) {
      link.isReloading = true;
      return void (await api.post('/instance/dispose').catch(failReload));
    }
    const prompt = link.record(takeMessage);
    if (!prompt) return;
    deliver(prompt).catch((error) =>
      link.record(
        (recording) => recording.state.inbox.prompt?.text === prompt.text && noteHandled(recording, messageOf(error)),
      ),
    );
  }

  const report = (error: unknown): void => logError('steering OpenCode', error);
  function keepTicking(): void {
    setTimeout(() => tick().catch(report).finally(keepTicking), TICK_MS);
  }
  async function begin(): Promise<void> {
    // Its API answers once it has read its settings.
    await (shown ? link.follow(shown) : api.get('/path'));
    if (shown && !hasMessage(agent) && isPaneBehind(link)) await switchPane(link, shown);
  }
  if (!link.isHeadless) void begin().catch(report).finally(keepTicking);

  return {
    // OpenCode waits for this hook, so the message is there before the next request.
    async 'tool ended'(data): Promise<void> {
      const { sessionID, tool } = v.parse(v.object({ ...InSessionSchema.entries, tool: v.string() }), data);
      const session = link.own(sessionID);
      if (session && tool === PLAN_TOOL) approved = session.id;
      if (!session || !currentState().inbox.queued) return;
      await steerThrough(agent, (text) =>
        api.post(`/session/${session.id}/message`, { ...bodyOf(text), noReply: true }),
      );
    },
  };
}
