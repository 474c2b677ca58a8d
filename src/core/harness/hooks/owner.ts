import { basename, join } from 'node:path';
import * as v from 'valibot';
import { readDocument, writeDocument } from '../../../data/os/documents';
import { listFolder, makeFolder, remove } from '../../../data/os/files';
import { inspectProcess, isAlive, refOf } from '../../../data/os/processes';
import { cacheFolder } from '../../../data/os/user-folders';
import { AgentPaths } from '../../../data/store/paths';
import type { ProcessRef } from '../../../domain/process';
import { type Identity, identify, identifyServed } from '../identity';
import type { HookAdapter } from './adapter';
import type { Payload } from './payload';

/** Which agent a hook belongs to. */
export interface Owner {
  agent: AgentPaths;
  process: ProcessRef | null;
  /** Set when a session that was started by hand has just been looked up. */
  identity?: Identity;
}

const SHELL = /^-?(ba|da|z|k|a|fi|c|tc)?sh$/;
const LinkSchema = v.object({ version: v.literal(1), root: v.string(), name: v.string(), served: v.boolean() });

/** Only shells stand between a harness and its hook. */
export function harnessProcess(): ProcessRef {
  let info = inspectProcess(process.ppid);
  while (info && SHELL.test(basename(info.command))) info = inspectProcess(info.parent);
  return info ? { pid: info.pid, start: info.start } : refOf(process.ppid);
}

export function launchedOwner(): Owner | undefined {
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
export function handStartedOwner(adapter: HookAdapter, payload: Payload, mayLookUp: boolean): Owner | undefined {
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
