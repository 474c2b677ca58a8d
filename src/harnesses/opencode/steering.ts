import { parseArgs } from 'node:util';
import * as v from 'valibot';
import { stateWatcher } from '../../core/fleet/state';
import { dropUnseen, hasMessage, hasUrgentMessage, steerThrough, takeMessage } from '../../core/record/inbox';
import { specOf } from '../../core/record/recording';
import { endRun } from '../../core/record/turns';
import { logError } from '../../data/os/debug-log';
import { isFree } from '../../domain/agent-state';
import { messageOf } from '../../domain/refusal';
import { type Handlers, InSessionSchema, type Link } from './link';
import { IdSchema, type Info } from './schemas';
import { modelNamed } from './settings';

const TICK_MS = 100;

/** The mode and the model that the launch asked for. OpenCode's terminal applies them only to what is typed there. */
function launchChoices(link: Link): Pick<Info, 'agent' | 'model'> {
  const { args, model: spawnedWith } = specOf(link.agent);
  const options = { agent: { type: 'string' }, model: { type: 'string', short: 'm' } } as const;
  const { agent, model = spawnedWith } = parseArgs({ args, options, strict: false }).values;
  return { agent: typeof agent === 'string' ? agent : undefined, model: modelNamed(model) };
}

/** Hands OpenCode the messages from the inbox, past its input box, and interrupts it. `shown` is its first session. */
export function obeyActions(link: Link, shown: string | undefined): Handlers {
  const { agent, api } = link;
  const startedAt = Date.now();

  /** It stays in the mode of the last prompt, so a message never takes it from planning to editing. */
  function bodyOf(text: string): object {
    const last = link.session?.lastPrompt;
    const launched = (last?.time.created ?? 0) < startedAt ? launchChoices(link) : {};
    return {
      agent: launched.agent ?? last?.agent,
      model: launched.model ?? last?.model,
      parts: [{ type: 'text', text }],
    };
  }

  async function deliver(text: string): Promise<void> {
    try {
      const id = link.session?.id ?? shown ?? v.parse(v.object({ id: IdSchema }), await api.post('/session')).id;
      await link.follow(id);
      await api.post(`/session/${id}/prompt_async`, bodyOf(text));
      await api.post('/tui/select-session', { sessionID: id }).catch((error) => logError('showing a session', error));
    } catch (error) {
      link.record((recording) => {
        dropUnseen(recording);
        endRun(recording, { error: messageOf(error) });
      });
    }
  }

  const currentState = stateWatcher(agent);
  async function tick(): Promise<void> {
    const state = currentState();
    if (link.isBusy && hasUrgentMessage(agent, 'interrupt')) await api.post(`/session/${link.session?.id}/abort`);
    if (link.isBusy || !isFree(state) || !hasMessage(agent)) return;
    const text = link.record(takeMessage)?.text;
    if (text !== undefined) await deliver(text);
  }
  function keepTicking(): void {
    const report = (error: unknown): void => logError('steering OpenCode', error);
    setTimeout(() => tick().catch(report).finally(keepTicking), TICK_MS);
  }
  if (!link.isHeadless) keepTicking();

  return {
    // OpenCode waits for this hook, so the message is there before the next request.
    async 'tool ended'(data): Promise<void> {
      const session = link.own(v.parse(InSessionSchema, data).sessionID);
      if (!session || !currentState().inbox.queued) return;
      await steerThrough(agent, (text) =>
        api.post(`/session/${session.id}/message`, { ...bodyOf(text), noReply: true }),
      );
    },
  };
}
