import { readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readDocument, writeDocument } from '../../../data/os/documents';
import { decode } from '../../../data/os/encoding';
import { listFolder, makeFolder, remove } from '../../../data/os/files';
import { isAlive } from '../../../data/os/processes';
import { cacheFolder } from '../../../data/os/user-folders';
import { AgentPaths } from '../../../data/store/paths';
import type { ProcessRef } from '../../../domain/process';
import { type Recording, recordSafely } from '../../record/recording';
import { type Identity, identify, identifyServed } from '../identity';
import { Decision, type Hook, type HookAdapter, type Payload, PayloadSchema } from './adapter';
import { followTranscript, harnessProcess, openSession } from './session';

/** Which agent a hook belongs to. */
interface Owner {
  agent: AgentPaths;
  process: ProcessRef | null;
  /** Set when a session that was started by hand has just been looked up. */
  identity?: Identity;
}

const LinkSchema = v.object({ version: v.literal(1), root: v.string(), name: v.string(), served: v.boolean() });

function launchedOwner(): Owner | undefined {
  const { PI_WORKSPACE_ROOT: root, PI_AGENT_NAME: name } = process.env;
  return root && name ? { agent: new AgentPaths(root, name), process: harnessProcess() } : undefined;
}

function dropDeadLinks(folder: string): void {
  for (const name of listFolder(folder)) {
    const [pid = '', start = ''] = name.split('+');
    if (!isAlive({ pid: Number(pid), start: decodeURIComponent(start) })) remove(join(folder, name));
  }
}

/** The answer is kept for the session's other hooks: finding a workspace runs git, and the harness may change folder. */
function handStartedOwner(adapter: HookAdapter, payload: Payload, mayLookUp: boolean): Owner | undefined {
  const self = harnessProcess();
  const folder = cacheFolder('sessions');
  const key = [self.pid, self.start ?? '', payload.session_id.slice(-64)].map(encodeURIComponent).join('+');
  const link = payload.hook_event_name === 'SessionStart' ? undefined : readDocument(join(folder, key), LinkSchema);
  if (link) return { agent: new AgentPaths(link.root, link.name), process: link.served ? null : self };
  if (!mayLookUp && !process.env.PI_AGENT_NAME) return undefined;
  const cwd = payload.cwd ?? process.cwd();
  const served = adapter.modeOf(payload, self) === 'served';
  const identity = served ? identifyServed(adapter.name, payload.session_id, cwd) : identify(adapter.name, self, cwd);
  if (!identity) return undefined;
  const { agent } = identity;
  dropDeadLinks(makeFolder(folder, 0o700));
  const fresh = { version: 1, root: agent.root, name: agent.name, served } as const;
  writeDocument(join(folder, key), fresh);
  return { agent, process: served ? null : self, identity };
}

/** Records the event on standard input. `isLaunched` tells the hooks of one run from those that `setup` wrote. */
export async function runHook(
  adapter: HookAdapter,
  isLaunched: boolean,
  supervise: (recording: Recording) => void,
): Promise<void> {
  const given = v.parse(PayloadSchema, JSON.parse(decode(readFileSync(0))));
  const payload = adapter.amend?.(given) ?? given;
  const { hook_event_name: event, agent_id: subagent } = payload;
  const [, handler] = adapter.events[event] ?? [];
  const opens = !subagent && (event === 'SessionStart' || event === 'UserPromptSubmit');
  const owner =
    !!(handler || payload.told) && (isLaunched ? launchedOwner() : handStartedOwner(adapter, payload, opens));
  if (!owner) return;
  const { agent, process, identity } = owner;
  const record: Hook['record'] = (work) =>
    recordSafely(agent, (recording) => {
      followTranscript(recording, payload);
      return work(recording);
    });
  const hook: Hook = { agent, process, payload, record };
  const listen = (recording: Recording): object | undefined => {
    if ((opens || identity) && openSession(recording, adapter, hook, identity)) supervise(recording);
    return adapter.hear?.(recording, hook);
  };
  const heard = opens || identity || payload.told ? hook.record(listen) : undefined;
  const answer = handler ? await handler(hook) : heard && new Decision(heard);
  const print = (fields: object): number =>
    writeSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName: event, ...fields } }));
  if (typeof answer === 'string') print({ additionalContext: answer });
  else if (answer instanceof Decision) print(answer.fields);
}
