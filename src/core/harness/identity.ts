import { existsSync } from 'node:fs';
import { realPath } from '../../data/os/files';
import { isAlive, TAG_VARIABLE } from '../../data/os/processes';
import { AgentPaths } from '../../data/store/paths';
import { agentNames, checkWorkspace, findWorkspace } from '../../data/store/workspace';
import type { AgentSpec } from '../../domain/agent';
import { freeName } from '../../domain/names';
import type { ProcessRef } from '../../domain/process';
import { errorCode } from '../../domain/refusal';
import { readState } from '../fleet/state';
import type { Recording } from '../record/recording';
import {
  belongsToAnother,
  createAgentDir,
  isDisabledByVariable,
  register,
  targetBranchByVariable,
  targetsByVariable,
  usableTargets,
} from '../record/sessions';

/** Which agent a running harness is recorded as. */
export interface Identity {
  agent: AgentPaths;
  /** Registers the agent, unless it is known. */
  introduce(recording: Recording, fields: Partial<AgentSpec>): void;
}

function automaticName(root: string, harness: string, process: ProcessRef): string {
  const taken = new Set(agentNames(root));
  const isAnothers = (name: string): boolean => {
    const agent = new AgentPaths(root, name);
    if (!taken.has(name) || !existsSync(agent.home)) return false;
    const known = readState(agent).process;
    return known?.pid !== process.pid || !isAlive(known);
  };
  return freeName(`${harness}-${process.pid}`, isAnothers);
}

/**
 * The variables name the agent. Without them, a harness is recorded only where a workspace exists, under a
 * name of its own. One that another agent started, and that would write into that agent's timeline, gets none.
 */
export function identify(harness: string, self: ProcessRef, cwd: string): Identity | undefined {
  const named = process.env.PI_AGENT_NAME?.trim();
  if (!named && (process.env[TAG_VARIABLE] || isDisabledByVariable())) return undefined;
  try {
    const workspace = findWorkspace(undefined, cwd);
    if (!(named && process.env.PI_WORKSPACE_ROOT) && !checkWorkspace(workspace.root)) return undefined;
    const agent = createAgentDir(workspace, named || automaticName(workspace.root, harness, self));
    if (existsSync(agent.home) && belongsToAnother({ state: readState(agent) }, self)) return undefined;
    const introduce: Identity['introduce'] = (recording, fields) => {
      const isLaunched = process.env[TAG_VARIABLE] === recording.spec.id;
      const paths = [...targetsByVariable(), ...(workspace.checkout ? [workspace.checkout] : [])];
      const targets = isLaunched ? [] : usableTargets(recording, paths);
      register(recording, { harness, cwd, targetBranch: targetBranchByVariable(), targets, ...fields });
      if (!isLaunched) recording.changeSpec({ harness, cwd, targetBranch: targetBranchByVariable(), ...fields });
    };
    return { agent, introduce };
  } catch (error) {
    if (errorCode(error) === 'no_workspace') return undefined;
    throw error;
  }
}

/** A daemon serves many sessions with the variables of the first, so those count only for one with no other workspace. */
export function identifyServed(harness: string, session: string, cwd: string): Identity | undefined {
  const { PI_WORKSPACE_ROOT } = process.env;
  const targets = targetsByVariable().filter((path) => `${cwd}/`.startsWith(`${realPath(path)}/`));
  for (const name of Object.keys(process.env)) if (name.startsWith('PI_')) delete process.env[name];
  delete process.env[TAG_VARIABLE];
  process.env.PI_AGENT_NAME = `${harness}-${session.replace(/\W/g, '').slice(-8)}`;
  const nobody = { pid: 0, start: null };
  const own = identify(harness, nobody, cwd);
  if (own || !PI_WORKSPACE_ROOT || !checkWorkspace(PI_WORKSPACE_ROOT)) return own;
  Object.assign(process.env, { PI_WORKSPACE_ROOT, PI_TARGET_REPOS: targets.join(',') });
  return identify(harness, nobody, cwd);
}

/** For what an agent starts: `stop` finds those processes by the tag, and our commands among them know their agent. */
export function agentVariables(agent: AgentPaths, spec: AgentSpec): Record<string, string> {
  return { [TAG_VARIABLE]: spec.id, PI_WORKSPACE_ROOT: agent.root, PI_AGENT_NAME: agent.name };
}
