import { existsSync, mkdirSync } from 'node:fs';
import { makeHome } from '../core/agent/recording';
import type { Harness } from '../core/runtime/harness';
import { removeWorktree } from '../data/git/worktrees';
import { makeFolder, remove } from '../data/os/files';
import { AgentPaths } from '../data/store/paths';
import { setUpWorkspace, type Workspace } from '../data/store/workspace';
import type { Limits, Target } from '../domain/agent';
import { type Config, priceFor } from '../domain/config';
import { checkNewName } from '../domain/names';
import { errorCode, Refusal } from '../domain/refusal';
import { forget } from './rm';

function taken(name: string): Refusal {
  return new Refusal(
    'name_taken',
    `There is already an agent ${name}.`,
    `Choose another name, or remove it with \`mission-control rm ${name}\`.`,
  );
}

/** A folder that holds only files for the agent to start from, such as a plan.md, is free. */
export function requireFreeName(root: string, name: string): AgentPaths {
  const agent = new AgentPaths(root, checkNewName(name));
  if (existsSync(agent.repo) || existsSync(agent.audit)) throw taken(name);
  return agent;
}

export function requireEnforceable(
  { maxCost }: Limits,
  harness: Harness,
  model: string | undefined,
  config: Config,
): void {
  if (maxCost === undefined || harness.reportsCost || priceFor(config, harness.name, model)) return;
  throw new Refusal(
    'no_price',
    `${harness.name} gives no cost for a turn, so a cost limit could not be enforced.`,
    `Add "prices": {"${model ?? harness.name}": {"input": USD, "output": USD}}, per million tokens, to config.json, or use --max-turns.`,
  );
}

/** Claims a name and runs `fill`. If that fails, the agent and the worktrees that it reported are removed again. */
export function createAgent<T>(
  workspace: Workspace,
  name: string,
  fill: (agent: AgentPaths, made: (target: Target) => void) => T,
): T {
  const agent = requireFreeName(workspace.root, name);
  setUpWorkspace(workspace);
  const hadFolder = existsSync(agent.dir);
  makeFolder(agent.dir);
  try {
    mkdirSync(agent.repo);
  } catch (error) {
    throw errorCode(error) === 'EEXIST' ? taken(name) : error;
  }
  const worktrees: Target[] = [];
  try {
    makeHome(agent);
    return fill(agent, (target) => worktrees.push(target));
  } catch (error) {
    for (const target of worktrees) removeWorktree(target);
    for (const path of hadFolder ? [agent.repo, agent.audit] : [agent.dir]) remove(path);
    forget(agent);
    throw error;
  }
}
