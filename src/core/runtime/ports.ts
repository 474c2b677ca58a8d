import { configOrDefaults } from '../../data/store/config';
import type { AgentPaths } from '../../data/store/paths';
import { leasedPort, leasePorts } from '../../data/store/ports';
import { withTrusted } from '../../data/store/project';
import type { AgentSpec } from '../../domain/agent';
import type { Variables } from '../../domain/variables';
import { type Owner, ownVariables, variablesIn } from '../checkout/variables';
import { specOf, withRecording } from '../record/recording';

/** An agent's own ports, and the variables that tell of them. */

/** The agents of a run take turns in its worktree, and share what `setup` started there. */
function runWorktreeOf({ run, targets: [target] }: AgentSpec): string | undefined {
  return run && target && !target.owned ? target.path : undefined;
}

export function ownerOf(spec: AgentSpec): Owner {
  return { id: runWorktreeOf(spec) ?? spec.id, port: spec.port };
}

/** It loses its ports while it is in the trash, and gets the same back if they are still free. */
export async function ensurePorts(agent: AgentPaths): Promise<number> {
  const spec = specOf(agent);
  const folder = runWorktreeOf(spec) ?? agent.home;
  const held = leasedPort(folder);
  const isOwn = held !== undefined && (held === spec.port || folder !== agent.home);
  const port = isOwn ? held : await leasePorts(folder, configOrDefaults(agent.root).ports, spec.port);
  if (port !== spec.port) withRecording(agent, (recording) => recording.changeSpec({ port }));
  return port;
}

/** What differs from our own variables where the agent works. A sandbox hides the user's checkout anyway. */
export function workVariables({ root, dir }: AgentPaths, spec: AgentSpec): Variables {
  const [target] = spec.targets;
  const { env } = withTrusted(configOrDefaults(root), target?.project);
  const owner = ownerOf(spec);
  return target && !spec.sandbox
    ? variablesIn(root, target, owner, env)
    : ownVariables(target ?? { path: dir }, owner, env, {});
}

/** For a program of ours or the user's. Through PATH or NODE_OPTIONS, it could come to run what a sandbox wrote. */
export function hostVariables(agent: AgentPaths, spec: AgentSpec): Variables {
  const [target] = spec.targets;
  return target && spec.sandbox ? ownVariables(target, ownerOf(spec), {}, {}) : workVariables(agent, spec);
}
