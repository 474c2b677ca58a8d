import { readFileSync, writeSync } from 'node:fs';
import * as v from 'valibot';
import { decode } from '../../../data/os/encoding';
import { type Recording, recordSafely } from '../../record/recording';
import { type Hook, type HookAdapter, Verdict } from './adapter';
import { handStartedOwner, launchedOwner } from './owner';
import { PayloadSchema } from './payload';
import { followTranscript, openSession } from './session';

/** Records the event on standard input. `isLaunched` tells the hooks of one run from those that `setup` wrote. */
export async function runHook(
  adapter: HookAdapter,
  isLaunched: boolean,
  supervise: (recording: Recording) => void,
): Promise<void> {
  const payload = v.parse(PayloadSchema, JSON.parse(decode(readFileSync(0))));
  const { hook_event_name: event, agent_id: subagent } = payload;
  const [, handler] = adapter.events[event] ?? [];
  const opens = !subagent && (event === 'SessionStart' || event === 'UserPromptSubmit');
  const owner = handler && (isLaunched ? launchedOwner() : handStartedOwner(adapter, payload, opens));
  if (!handler || !owner) return;
  const { agent, process, identity } = owner;
  const record: Hook['record'] = (work) =>
    recordSafely(agent, (recording) => {
      followTranscript(recording, payload);
      return work(recording);
    });
  const hook: Hook = { agent, process, payload, record };
  if (opens || identity)
    hook.record((recording) => openSession(recording, adapter, hook, identity) && supervise(recording));
  const answer = await handler(hook);
  const print = (fields: object): number =>
    writeSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName: event, ...fields } }));
  if (typeof answer === 'string') print({ additionalContext: answer });
  else if (answer instanceof Verdict) print(answer.fields);
}
