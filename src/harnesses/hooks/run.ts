import { readFileSync, writeSync } from 'node:fs';
import * as v from 'valibot';
import { recordSafely } from '../../recorder/recording';
import type { Dialect, Hook } from './dialect';
import { PayloadSchema } from './payload';
import { openSession } from './session';
import { handStartedOwner, launchedOwner } from './whose';

/** Records the event on standard input. `isLaunched` tells the hooks of one run from those that `setup` wrote. */
export async function runHook(dialect: Dialect, isLaunched: boolean): Promise<void> {
  const payload = v.parse(PayloadSchema, JSON.parse(new TextDecoder().decode(readFileSync(0))));
  const { hook_event_name: event, agent_id: subagent } = payload;
  const [, handler] = dialect.events[event] ?? [];
  const opens = !subagent && (event === 'SessionStart' || event === 'UserPromptSubmit');
  const owner = handler && (isLaunched ? launchedOwner() : handStartedOwner(dialect, payload, opens));
  if (!handler || !owner) return;
  const { agent, process, identity } = owner;
  const hook: Hook = { agent, process, payload, record: (work) => recordSafely(agent, work) };
  if (opens || identity) hook.record((recording) => openSession(recording, dialect, hook, identity));
  const additionalContext = await handler(hook);
  if (typeof additionalContext !== 'string') return;
  writeSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext } }));
}
