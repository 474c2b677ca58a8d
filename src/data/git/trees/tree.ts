import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Target } from '../../../domain/agent';
import { type Change, isAtOrUnder } from '../../../domain/checkpoint';
import { makeFolder, remove } from '../../os/files';
import { slugOf } from '../../os/user-folders';
import { type Git, privateGit } from '../git';

/** Where git's work for one agent lies. */
export interface AgentFolders {
  /** The workspace, the agent's own folder, and the repo of that. */
  root: string;
  dir: string;
  repo: string;
  file(name: 'stores' | 'scans' | 'commits'): string;
}

/** A folder that checkpoints hold: an agent's own, or a target. */
export interface Tree {
  root: string;
  /** The repo that holds its snapshots and their refs. */
  store: string;
  /** Where new objects go: the store's folder, or a scratch one for a preview. */
  objects: string;
  /** A minimal git folder with our own index, so neither the user's index nor their settings take part. */
  scan: string;
  target: Target | null;
  /** Paths under `root` that are never part of it. */
  excluded: string[];
  /** A scratch repo remembers how two trees differ, since a merge asks that of the same two again and again. */
  differences?: Map<string, Change[]>;
}

export type TreeStore = Pick<Tree, 'store' | 'objects'>;

const WORKSPACE_FILES = [
  'agents',
  'worktrees',
  'target-patches',
  'manifest.json',
  '.manifest.lock',
  '.restoring',
  '.creating',
  '.trash',
  'operations.jsonl',
];
/** New files are made here first, on the checkout's own disk, so that a rename puts each in place whole. */
export const STAGING = '.mission-control-staging';
const NO_CONVERSIONS = '* -text -eol -crlf -filter -ident -working-tree-encoding !diff\n';

export function folderTree(agent: AgentFolders): Tree {
  const scan = join(agent.file('scans'), 'folder');
  const objects = join(agent.repo, 'objects');
  return { root: agent.dir, store: agent.repo, objects, scan, target: null, excluded: ['audit.jsonl'] };
}

export function targetTree(agent: AgentFolders, target: Target): Tree {
  const root = target.path;
  const store = join(agent.file('stores'), target.store);
  const inside = isAtOrUnder(agent.root, root) ? [relative(root, agent.root)] : [];
  const excluded = agent.root === root ? WORKSPACE_FILES : inside;
  const scan = join(agent.file('scans'), slugOf(root));
  return { root, store, objects: join(store, 'objects'), scan, target, excluded };
}

export function treesOf(agent: AgentFolders, targets: readonly Target[]): Tree[] {
  return [folderTree(agent), ...targets.map((target) => targetTree(agent, target))];
}

/** git on the tree's files, through our index. */
export function scanGit({ root, scan, objects }: Tree): Git {
  return privateGit(root, { GIT_DIR: scan, GIT_WORK_TREE: root, GIT_OBJECT_DIRECTORY: objects });
}

/** git on the tree's snapshots alone. It works when the folder itself is gone. */
export function storeGit({ store, objects }: TreeStore): Git {
  return privateGit('/', { GIT_DIR: store, GIT_OBJECT_DIRECTORY: objects });
}

/** Writes the few files that make a folder a git repo. HEAD comes last, and marks it complete. */
export function makeGitFolder(folder: string, objectFormat: string, coreSettings: string[]): void {
  for (const part of ['refs', 'info', 'objects']) makeFolder(join(folder, part));
  const format = `repositoryformatversion = ${objectFormat === 'sha1' ? 0 : 1}`;
  const extensions = objectFormat === 'sha1' ? [] : ['[extensions]', `objectformat = ${objectFormat}`];
  writeFileSync(join(folder, 'config'), ['[core]', format, ...coreSettings, ...extensions, ''].join('\n'));
  writeFileSync(join(folder, 'info', 'attributes'), NO_CONVERSIONS);
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/none\n');
}

export function ensureScanFolder({ scan, target }: Tree): void {
  if (existsSync(join(scan, 'HEAD'))) return;
  remove(scan);
  if (target) symlinkSync(join(target.commonDir, 'info', 'exclude'), join(makeFolder(join(scan, 'info')), 'exclude'));
  const excludes = target?.excludesFile ? [`excludesFile = ${JSON.stringify(target.excludesFile)}`] : [];
  makeGitFolder(scan, target?.objectFormat ?? 'sha1', ['protectNTFS = false', ...excludes]);
}
