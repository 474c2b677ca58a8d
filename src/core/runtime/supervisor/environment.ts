import { delimiter } from 'node:path';
import { withoutRepoVariables } from '../../../data/git/environment';
import { remove } from '../../../data/os/files';
import { savedEnvironment } from '../../../data/os/saved-environment';
import { TERMINAL_VARIABLES } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentSpec } from '../../../domain/agent';
import type { AgentState } from '../../../domain/agent-state';
import type { Harness } from '../../harness/harness';
import { agentVariables } from '../../harness/identity';
import { workVariables } from '../ports';

/** Takes over the environment of the command that started us, apart from what describes its terminal. */
export function adoptEnvironment(agent: AgentPaths): void {
  const env = savedEnvironment(agent.file('launch.json')) ?? {};
  remove(agent.file('launch.json'));
  const isInherited = (name: string): boolean => !TERMINAL_VARIABLES.includes(name);
  for (const name of Object.keys(process.env).filter(isInherited)) delete process.env[name];
  for (const name of Object.keys(env).filter(isInherited)) process.env[name] = env[name];
}

/** Its sessions and its log-in are in the harness's folder that it began with, whichever shell sends it a message now. */
export function restoreHome(harness: Harness, { launch: { home } }: AgentState): void {
  const variable = harness.folders?.().variable;
  if (!variable || home === null) return;
  if (home) process.env[variable] = home;
  else delete process.env[variable];
}

export function agentEnvironment(agent: AgentPaths, spec: AgentSpec): NodeJS.ProcessEnv {
  const env = withoutRepoVariables({ ...process.env, ...workVariables(agent, spec) });
  return {
    ...env,
    MISSION_CONTROL_PROJECT: undefined,
    PATH: [agent.file('bin'), env.PATH].join(delimiter),
    PWD: spec.cwd,
    ...agentVariables(agent, spec),
    PI_TARGET_REPOS: spec.targets.map(({ path }) => path).join(',') || undefined,
    PI_TARGET_BRANCH: spec.targetBranch,
    // It became the agent's killswitch, under which status and limits still work.
    PI_SHADOW_GIT_DISABLED: undefined,
  };
}
