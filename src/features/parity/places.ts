import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { commonSkills } from '../../core/harness/folders';
import type { Harnesses } from '../../core/harness/harness';
import { type HarnessWith, harnessesWith, harnessOf, isInstalled } from '../../core/harness/lookup';
import { findRepo } from '../../data/git/repo';
import { realPath } from '../../data/os/files';
import { expandHome } from '../../data/os/home';
import type { Config } from '../../domain/config';
import { Refusal } from '../../domain/refusal';
import { listAll } from '../../domain/text';

/** A fix never moves an item between scopes: a repo's server must not come to run in every other repo. */
export type Scope = 'user' | 'project';

export type ParityHarness = HarnessWith<'skills' | 'mcp'>;

export interface ParityOptions {
  harnesses: ParityHarness[];
  /** The harness whose servers the others get. */
  source: ParityHarness;
  /** The user's folder whose skills every harness gets. */
  skills: string;
  /** The same in the project. */
  projectSkills: string | undefined;
  /** The one harness that a skill or a server is meant for, by its name. */
  only: Map<string, ParityHarness>;
  project: string | undefined;
}

export interface Location {
  scope: Scope;
  path: string;
}

export function parityHarnesses(all: Harnesses): ParityHarness[] {
  return harnessesWith(all, 'skills', 'mcp');
}

export function defaultSource(all: Harnesses): string {
  return all.find(({ isParitySource }) => isParitySource)?.name ?? '';
}

export function parityOptions(all: Harnesses, cwd: string, { source, skills, only }: Config['parity']): ParityOptions {
  const harnesses = parityHarnesses(all);
  const compared = harnesses.filter((one) => !one.isInParityOnlyIfInstalled || one.name === source || isInstalled(one));
  const named = (harness: string): ParityHarness => {
    const found = harnessOf(harnesses, { harness });
    if (found) return found;
    const names = harnesses.map(({ name }) => name);
    throw new Refusal(
      'bad_config',
      `"parity" in the config names no harness: ${JSON.stringify(harness)}.`,
      `Use ${listAll(names, 'or')}.`,
    );
  };
  const root = findRepo(cwd)?.path ?? realPath(cwd);
  const project = root === realPath(homedir()) ? undefined : root;
  const usual = named(defaultSource(all));
  return {
    harnesses: compared,
    source: source ? named(source) : usual,
    skills: skills ? resolve(cwd, expandHome(skills)) : usual.skills.user(),
    projectSkills: project && join(project, usual.skills.project),
    only: new Map(Object.entries(only).map(([item, harness]) => [item, named(harness)])),
    project,
  };
}

export function serverFiles({ mcp }: ParityHarness, { project }: ParityOptions): Location[] {
  const user: Location = { scope: 'user', path: mcp.userFile() };
  return project ? [user, { scope: 'project', path: join(project, mcp.projectFile) }] : [user];
}

/** In each scope, the harness's own folder comes first. */
export function skillFolders({ skills }: ParityHarness, { project }: ParityOptions): Location[] {
  const inScope = (scope: Scope, own: string, root = homedir()): Location[] =>
    [own, skills.readsCommon ? commonSkills(root) : [], skills.borrowed ? join(root, skills.borrowed) : []]
      .flat()
      .map((path) => ({ scope, path }));
  const user = inScope('user', skills.user());
  return project ? [...user, ...inScope('project', join(project, skills.project), project)] : user;
}
