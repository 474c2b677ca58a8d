import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { configPath } from '../../data/store/config';
import { usersCheckout } from '../../data/store/project';
import type { Target } from '../../domain/agent';
import { expandAll, type Variables } from '../../domain/variables';
import { Isolation } from './isolation';

/** The variables of whatever runs in a worktree or a copy: the agent, `setup`, `dev`, `teardown` and checks. */

/** Whose ports and containers those are: an agent's, a run's or a check's. */
export interface Owner {
  id: string;
  port: number | undefined;
}

export const PYTHON_PROJECT_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg'];

/** Compose takes lower-case letters, digits, dashes and underscores. */
function composeName(folder: string, id: string): string {
  const label = basename(folder)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 30);
  return `mc-${label}-${hash('sha1', id).slice(0, 8)}`;
}

/** Ours, and the config's `env`. That can name ours, and the `inherited` ones as they are there. */
export function ownVariables(
  { path, project }: { path: string; project?: string },
  { id, port }: Owner,
  env: Record<string, string>,
  inherited: Variables,
): Variables {
  const ours = {
    MISSION_CONTROL_PORT: port?.toString(),
    MISSION_CONTROL_WORKTREE: path,
    COMPOSE_PROJECT_NAME: composeName(path, id),
  };
  const known = { ...process.env, ...inherited, ...ours, PWD: path, MISSION_CONTROL_PROJECT: project };
  return { ...ours, ...expandAll(env, known) };
}

/** `earlier` are the worktrees that its files came from. */
export function isolationOf(
  root: string,
  { path, project, gitDir }: Target,
  earlier: readonly string[] = [],
): Isolation {
  const sources = [...new Set([project, usersCheckout(project), ...earlier])];
  const shadows = join(gitDir, 'mission-control-shadows');
  const isPython = PYTHON_PROJECT_FILES.some((name) => existsSync(join(path, name)));
  return new Isolation({ copy: path, shadows, sources, spared: [root], config: configPath(root) }, [], isPython);
}

/** What differs from our own variables. In the user's checkout itself, their paths are the right ones. */
export function variablesIn(root: string, target: Target, owner: Owner, env: Record<string, string>): Variables {
  const isolation = target.path !== target.project && existsSync(target.gitDir) ? isolationOf(root, target) : undefined;
  isolation?.makeShadows();
  const inherited = isolation?.variables() ?? {};
  return { ...inherited, ...ownVariables(target, owner, env, inherited) };
}
