import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { distance } from 'fastest-levenshtein';
import type { AgentSpec } from '../../domain/agent';
import { MAX_AGENTS } from '../../domain/bounds';
import { isFolderName } from '../../domain/names';
import { errorCode, Refusal } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import { findCommonDir, mainCheckoutOf } from '../git/bare-layout';
import { findRepo, refuseUnopened } from '../git/repo';
import { Settings } from '../git/settings';
import { holdsTrackedFiles } from '../git/status';
import { logError, orLog } from '../os/debug-log';
import { linkStatOf, listFolder, makeFolder, orElse, realPath, remove, statOf } from '../os/files';
import { expandHome } from '../os/home';
import { slugOf, stateFolder } from '../os/user-folders';
import { configPath } from './config';
import { abandonedCreations } from './creations';
import { LoadedAgent } from './loaded-agent';
import { readManifest, updateManifest } from './manifest';
import { closeEntries, closeUserFolders, hasOpenEntries } from './migrate/open-folders';
import { AgentPaths } from './paths';
import { readSpec } from './spec';
import { workspaceOfWorktrees } from './worktree-folder';

export interface Workspace {
  root: string;
  /** The checkout that we were started in, when the workspace is that repo's own. */
  checkout?: string;
}

function isWorkspace(folder: string): boolean {
  try {
    if (readManifest(folder)) return true;
  } catch (error) {
    logError(`looking for a workspace in ${folder}`, error);
    if (errorCode(error) === 'newer_format') return true;
    if (errorCode(error) !== 'corrupt_manifest') return false;
  }
  return listFolder(join(folder, 'agents')).some((name) => existsSync(new AgentPaths(folder, name).audit));
}

/**
 * A workspace's config runs with no question, so a clone or an agent must not be able to supply one. The oldest
 * workspaces of pi-shadow-git are repos, but have neither a config nor a remote.
 */
function cameWithRepo(root: string): boolean {
  if (isListed(root) || !findRepo(root)) return false;
  const isTracked = ['manifest.json', 'agents'].some((path) => holdsTrackedFiles(root, path));
  return !!linkStatOf(configPath(root)) || (isTracked && new Settings(root).remotes().length > 0);
}

/** The workspace that a repo has when none is named. */
export function ownWorkspaceOf(commonDir: string): string {
  const main = basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
  return stateFolder('workspaces', slugOf(commonDir, basename(main)));
}

export function findWorkspace(flag: string | undefined, cwd: string): Workspace {
  const chosen = flag || process.env.PI_WORKSPACE_ROOT;
  if (chosen) return { root: realPath(expandHome(chosen)) };
  for (let folder = realPath(cwd); folder !== dirname(folder); folder = dirname(folder)) {
    const root = workspaceOfWorktrees(folder) ?? folder;
    if (isWorkspace(root) && !cameWithRepo(root)) return { root };
  }
  const repo = findRepo(cwd);
  const commonDir = repo?.commonDir ?? findCommonDir(cwd);
  if (!commonDir) {
    refuseUnopened(cwd);
    throw new Refusal(
      'no_workspace',
      'This folder is in no workspace and no git repo.',
      'Run it inside a repo, or name a folder with --workspace. To look around first, run `mission-control demo`.',
    );
  }
  const own = ownWorkspaceOf(commonDir);
  // After the repo was moved, `doctor --fix` leaves a link to the workspace that it had.
  const root = linkStatOf(own)?.isSymbolicLink() ? realPath(own) : own;
  return { root, checkout: repo?.path ?? mainCheckoutOf(commonDir) ?? commonDir };
}

/** undefined outside any workspace and any repo. */
export function workspaceIfAny(find: () => Workspace): Workspace | undefined {
  try {
    return find();
  } catch (error) {
    if (errorCode(error) === 'no_workspace') return undefined;
    throw error;
  }
}

/** Refuses a folder that we must not write to. A damaged manifest is no reason: agents are found without it. */
export function checkWorkspace(root: string): boolean {
  if (statOf(root)?.isDirectory() === false) {
    throw new Refusal('no_workspace', `${root} is a file.`, 'Name a folder with --workspace.');
  }
  try {
    return readManifest(root) !== undefined;
  } catch (error) {
    if (errorCode(error) === 'corrupt_manifest' && existsSync(join(root, 'agents'))) return true;
    throw error;
  }
}

/** Closes to other users what an older release left open. It never throws. */
export function keepPrivate(root: string): void {
  orLog(`closing ${root} to other users`, () => {
    closeUserFolders();
    if (hasOpenEntries(root) && isWorkspace(root)) closeEntries(root);
  });
}

export function setUpWorkspace({ root, checkout }: Workspace): void {
  const exists = checkWorkspace(root);
  makeFolder(join(root, 'agents'), 0o700);
  noteWorkspace(root);
  if (!exists) {
    updateManifest(root, (manifest) => {
      manifest.project ??= checkout;
    });
  }
  keepPrivate(root);
}

export function defaultTarget({ root, checkout }: Workspace): string | undefined {
  return orLog('reading the default target from the manifest', () => checkout ?? readManifest(root)?.project);
}

/** The repo to call a workspace by. One that the user named has none of its own, so an agent's stands in. */
export function mainProject(root: string): string | undefined {
  return orLog(`finding the project of ${root}`, () => {
    const [first] = agentNames(root);
    return defaultTarget({ root }) ?? (first && readSpec(new AgentPaths(root, first))?.targets[0]?.project);
  });
}

export function agentNames(root: string): string[] {
  const entries = orElse(() => readdirSync(join(root, 'agents'), { withFileTypes: true }), []);
  if (entries.length > MAX_AGENTS) {
    throw new Refusal('too_many_agents', `${root} holds over ${MAX_AGENTS} agents.`, 'Move old ones out of agents/.');
  }
  // What a killed spawn left is no agent.
  const halfMade = abandonedCreations(root).flatMap(({ name, audit }) => (existsSync(audit) ? [] : name));
  return entries
    .filter((entry) => (entry.isDirectory() || entry.isSymbolicLink()) && !entry.name.startsWith('.'))
    .map(({ name }) => name)
    .filter((name) => !halfMade.includes(name))
    .sort();
}

export function findAgent(root: string, name: string): AgentPaths {
  const agent = new AgentPaths(root, name);
  if (isFolderName(name) && statOf(agent.dir)?.isDirectory()) return agent;
  const names = agentNames(root);
  const near = names.find((other) => distance(other.toLowerCase(), name.slice(0, 200).toLowerCase()) <= 2);
  const hint = names.length
    ? `${near ? `Did you mean ${near}? ` : ''}The agents here: ${listSome(names)}.`
    : `${root} has no agents yet. Start one with \`mission-control spawn NAME PROMPT\`. If you moved the repo, \`mission-control doctor --fix\` finds its agents.`;
  throw new Refusal('unknown_agent', `There is no agent ${JSON.stringify(name.slice(0, 80))}.`, hint);
}

export function allAgents(root: string): AgentPaths[] {
  return agentNames(root).map((name) => new AgentPaths(root, name));
}

export interface KnownAgent {
  agent: AgentPaths;
  spec: AgentSpec;
}

export function agentsWithSpec(root: string): KnownAgent[] {
  return allAgents(root).flatMap((agent) => {
    const spec = orLog(`reading the spec of ${agent.name}`, () => readSpec(agent));
    return spec ? [{ agent, spec }] : [];
  });
}

export function loadAgent(root: string, name: string): LoadedAgent {
  return new LoadedAgent(findAgent(root, name));
}

/** Repos' own workspaces lie in `workspaces`. One that the user put elsewhere has a link in `other-workspaces`. */
function entriesOf(folder: 'workspaces' | 'other-workspaces'): string[] {
  return listFolder(stateFolder(folder)).map((name) => stateFolder(folder, name));
}

/** Every workspace of this user that exists and has had an agent. `current` may be one that was never listed. */
export function knownWorkspaces(current?: { root: string }): string[] {
  const entries = [...(current ? [current.root] : []), ...entriesOf('workspaces'), ...entriesOf('other-workspaces')];
  return [...new Set(entries.filter((path) => existsSync(join(path, 'agents'))).map(realPath))].sort();
}

function linkTo(root: string): string {
  return stateFolder('other-workspaces', slugOf(root));
}

function isListed(root: string): boolean {
  return !!linkStatOf(linkTo(root)) || realPath(dirname(root)) === realPath(stateFolder('workspaces'));
}

/** Makes `--all` find it. */
function noteWorkspace(root: string): void {
  const link = linkTo(root);
  orLog('listing the workspace', () => {
    if (isListed(root)) return;
    for (const other of entriesOf('other-workspaces')) if (!existsSync(other)) remove(other);
    makeFolder(dirname(link), 0o700);
    symlinkSync(root, link);
  });
}
