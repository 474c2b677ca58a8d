import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { quote } from 'shell-quote';
import which from 'which';
import { withoutRepoVariables } from '../../../data/git/environment';
import { makeFolder, remove } from '../../../data/os/files';
import { savedEnvironment } from '../../../data/os/saved-environment';
import { TERMINAL_VARIABLES } from '../../../data/os/tmux';
import type { AgentPaths } from '../../../data/store/paths';
import type { AgentSpec } from '../../../domain/agent';
import type { AgentState } from '../../../domain/agent-state';
import { isAtOrUnder } from '../../../domain/checkpoint';
import type { Harness } from '../../harness/harness';
import { agentVariables } from '../../harness/identity';
import { hostVariables } from '../ports';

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

/**
 * An agent can write to a folder such as `.venv/bin`, which comes first on its PATH. Its harness and our hooks run outside
 * its permissions, so the programs that they need stay the user's.
 */
function pinPrograms(agent: AgentPaths, { targets }: AgentSpec, { program }: Harness, agentsPath = ''): void {
  const bin = agent.file('bin');
  const isAgents = (folder: string): boolean =>
    targets.some(({ path, project }) => path !== project && isAtOrUnder(folder, path));
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => folder !== bin && !isAgents(folder));
  const isExposed = agentsPath.split(delimiter).some(isAgents);
  for (const name of ['git', 'node', program?.name ?? []].flat()) {
    const users = isExposed && which.sync(name, { path: folders.join(delimiter), nothrow: true });
    if (users) writeFileSync(join(makeFolder(bin), name), `#!/bin/sh\nexec ${quote([users])} "$@"\n`, { mode: 0o700 });
    else remove(join(bin, name));
  }
}

export function agentEnvironment(agent: AgentPaths, spec: AgentSpec, harness: Harness): NodeJS.ProcessEnv {
  const env = withoutRepoVariables({ ...process.env, ...hostVariables(agent, spec) });
  pinPrograms(agent, spec, harness, env.PATH);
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
