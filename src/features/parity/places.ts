import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { findRepo } from '../../data/git/repo';
import { realPath } from '../../data/os/files';
import { expandHome, harnessFolders } from '../../data/os/harness-folders';
import type { Config } from '../../domain/config';
import type { ParityHarness } from '../../domain/parity';

/** A fix never moves an item between scopes: a repo's server must not come to run in every other repo. */
export type Scope = 'user' | 'project';

export interface Setting {
  /** The harness whose servers the others get. */
  source: ParityHarness;
  /** The folder whose skills every harness gets. */
  skills: string;
  only: Map<string, ParityHarness>;
  project: string | undefined;
}

export interface Place {
  scope: Scope;
  path: string;
}

const PROJECT_SERVERS = { pi: '.pi/mcp.json', claude: '.mcp.json', codex: '.codex/config.toml' };
/** pi and Codex read this folder besides their own. */
const COMMON_SKILLS = '.agents/skills';

export function settingOf(cwd: string, { source = 'claude', skills, only }: Config['parity']): Setting {
  const root = findRepo(cwd)?.path ?? realPath(cwd);
  return {
    source,
    skills: skills ? resolve(cwd, expandHome(skills)) : harnessFolders('claude').skills,
    only: new Map(Object.entries(only)),
    project: root === realPath(homedir()) ? undefined : root,
  };
}

export function serverFiles(harness: ParityHarness, { project }: Setting): Place[] {
  const user: Place = { scope: 'user', path: harnessFolders(harness).servers };
  return project ? [user, { scope: 'project', path: join(project, PROJECT_SERVERS[harness]) }] : [user];
}

export function commonSkills(root: string): string {
  return join(root, COMMON_SKILLS);
}

/** In each scope, the harness's own folder comes first. */
export function skillFolders(harness: ParityHarness, { project }: Setting): Place[] {
  const inScope = (scope: Scope, own: string, root: string): Place[] =>
    [own, ...(harness === 'claude' ? [] : [commonSkills(root)])].map((path) => ({ scope, path }));
  const user = inScope('user', harnessFolders(harness).skills, homedir());
  return project ? [...user, ...inScope('project', join(project, `.${harness}`, 'skills'), project)] : user;
}
