import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { linkStatOf, listFolder, readText, remove } from '../os/files';
import { pathOfEntry } from './commits';
import {
  anyExit,
  type Git,
  lineJoined,
  nulJoined,
  nulSeparated,
  OUR_EMAIL,
  OUR_NAME,
  userGit,
  withVariables,
} from './git';
import { editIndex } from './index-entries';
import { savePack, unpackAll } from './kept-objects';
import { describeObjects } from './objects';
import { LIST_IGNORED } from './status';
import { ensureStore, linkObjects, writeRef } from './trees/store';
import { type AgentFolders, storeGit, targetTree } from './trees/tree';

/**
 * Once a repo no longer lists a worktree, `git gc` prunes what only that worktree named: what was staged, a detached
 * HEAD, its reflog, a rebase under way. The user may also rewrite the history that it began from. So the agent's store
 * keeps all of that while the worktree is in the trash.
 */

const HOLDERS = 'refs/removed';
const NAMES_OBJECTS =
  /^(HEAD|(?!FETCH_)\w+_HEAD|AUTO_MERGE|MERGE_AUTOSTASH|BISECT_\w+|logs|refs|rebase-\w+|sequencer)$/;
const MOST_BYTES_READ = 8_000_000;
const NOT_IN_A_REF = ['--not', '--branches', '--tags', '--remotes'];

/** It also works on a git folder that lies in the trash. */
function gitInFolder({ commonDir }: Target, gitDir: string, workTree = '/'): Git {
  return withVariables(userGit(workTree), { GIT_DIR: gitDir, GIT_COMMON_DIR: commonDir, GIT_WORK_TREE: workTree });
}

/** As `ignoredFiles`, for a worktree whose files and git folder lie there. */
export function ignoredInTrash(target: Target, gitDir: string, workTree: string): string[] {
  return nulSeparated(gitInFolder(target, gitDir, workTree)(LIST_IGNORED));
}

/** The files of a git folder that name objects, each with those names. A list of commits to pick has short ones. */
function namesInFiles(gitDir: string): [file: string, names: string[]][] {
  const under = (path: string): [string, string[]][] => {
    const stats = linkStatOf(path);
    if (stats?.isDirectory()) return listFolder(path).flatMap((name) => under(join(path, name)));
    if (!stats?.isFile() || stats.size > MOST_BYTES_READ) return [];
    const pattern = /(todo|done)$/.test(path) ? /\b[0-9a-f]{7,64}\b/g : /\b[0-9a-f]{40,64}\b/g;
    return [[path, (readText(path)?.match(pattern) ?? []).filter((name) => !/^0+$/.test(name))]];
  };
  return listFolder(gitDir).flatMap((name) => (NAMES_OBJECTS.test(name) ? under(join(gitDir, name)) : []));
}

/** The type of each of these objects that exists, by its whole id. */
function typesOf(git: Git, names: readonly string[]): Map<string, string> {
  const objects = describeObjects(git, names);
  return new Map(objects.flatMap((found) => (found && found.type !== 'tag' ? [[found.id, found.type]] : [])));
}

/** The objects that a worktree's git folder names, as far as `git` has them. */
function rootsOf(git: Git, gitDir: string, head: string | undefined, tips: readonly string[]): Map<string, string> {
  const listed = (args: string[]): string[] => git(args, { allow: anyExit }).lines;
  const inIndex = ['--objects', '--no-object-names', '--missing=allow-any', '--single-worktree', '--indexed-objects'];
  const names = [
    ...tips,
    ...namesInFiles(gitDir).flatMap(([, found]) => found),
    // With reftable, these are in no plain file.
    ...(existsSync(join(gitDir, 'reftable')) ? listed(['rev-list', '--walk-reflogs', 'HEAD']) : []),
    ...listed(['rev-list', '--ignore-missing', ...inIndex, '--not', `${head ?? 'HEAD'}^{tree}`]),
    // Older versions of git leave the sides of a resolved conflict out of the list above.
    ...listed(['ls-files', '--resolve-undo']).map((line) => line.split(' ')[1] ?? ''),
  ];
  return typesOf(git, [...new Set(names)]);
}

/** Part of its history lies elsewhere, so no store can hold it whole. */
function isPartial({ commonDir }: Target): boolean {
  const promises = listFolder(join(commonDir, 'objects/pack')).some((file) => file.endsWith('.promisor'));
  return promises || ['shallow', 'objects/info/alternates'].some((file) => existsSync(join(commonDir, file)));
}

/** One commit that leads to all of `roots`. */
function writeHolder(git: Git, roots: ReadonlyMap<string, string>): string {
  const entries = [...roots].flatMap(([id, type]) =>
    type === 'commit' ? [] : `${type === 'tree' ? '040000' : '100644'} ${type} ${id}\t${id}`,
  );
  const parents = [...roots].flatMap(([id, type]) => (type === 'commit' ? `parent ${id}` : []));
  const by = `${OUR_NAME} <${OUR_EMAIL}> 0 +0000`;
  const fields = [
    `tree ${git(['mktree'], { input: lineJoined(entries) }).text}`,
    ...parents,
    `author ${by}`,
    `committer ${by}`,
  ];
  const input = `${fields.join('\n')}\n\nWhat a removed worktree needs\n`;
  return git(['hash-object', '-w', '-t', 'commit', '--stdin'], { input }).text;
}

export interface WorktreeGit {
  target: Target;
  /** The branch that it is on, and the tips of that and of its other branches. */
  branch?: string;
  tips: Record<string, string>;
}

/** The objects are shared by hard link, so this takes next to no room. The caller holds the agent's action lock. */
export function keepWorktreeObjects(agent: AgentFolders, { target, branch, tips }: WorktreeGit, gitDir: string): void {
  const tree = targetTree(agent, target);
  ensureStore(tree);
  const git = gitInFolder(target, gitDir);
  // Of a worktree that was removed long ago, the store may have what the repo has pruned.
  const roots = rootsOf(
    isPartial(target) ? git : withStore(agent, target, git),
    gitDir,
    tips[branch ?? ''],
    Object.values(tips),
  );
  if (!isPartial(target) && linkObjects(join(target.commonDir, 'objects'), tree.objects)) {
    const holder = writeHolder(storeGit(tree), roots);
    writeRef(tree, `${HOLDERS}/${holder}`, holder);
    return;
  }
  // What a remote has can be fetched again.
  const remote = userGit(target.commonDir)(['for-each-ref', '--format=^%(objectname)', 'refs/remotes']).lines;
  const range = [...roots.keys(), ...remote];
  savePack(agent, target, hash('sha1', range.join()), ['--revs', '--missing=allow-any'], () => range);
}

export function releaseWorktreeObjects(agent: AgentFolders, target: Target): void {
  remove(join(targetTree(agent, target).store, HOLDERS));
}

/** git in the user's repo that also sees the objects of the agent's store. */
function withStore(agent: AgentFolders, target: Target, git: Git): Git {
  const objects = targetTree(agent, target).objects.replace(/["\\]/g, '\\$&');
  return withVariables(git, { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects}"` });
}

/** Gives the repo whatever it lacks of these objects and of all that they lead to, as far as we have it. */
export function returnObjects(agent: AgentFolders, target: Target, ids: readonly string[]): void {
  const git = userGit(target.commonDir);
  const both = withStore(agent, target, git);
  const list = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--ignore-missing', '--stdin'];
  const needed = both([...list, ...NOT_IN_A_REF], { input: lineJoined(ids), allow: anyExit }).lines;
  const present = typesOf(git, needed);
  const lacking = needed.filter((id) => !present.has(id));
  if (lacking.length)
    both(['pack-objects', '-q', join(target.commonDir, 'objects/pack/pack')], { input: lineJoined(lacking) });
}

function isWhole(git: Git, ids: readonly string[], ...flags: string[]): boolean {
  const args = ['rev-list', '--quiet', '--objects', '--missing=allow-promisor', '--stdin', ...flags, ...NOT_IN_A_REF];
  return git(args, { input: lineJoined(ids), allow: anyExit }).code === 0;
}

/** Returns the paths whose staged content is gone. */
function mendIndex(git: Git, gitDir: string): string[] {
  const entries = nulSeparated(git(['ls-files', '-z', '--stage'])).map((line) => {
    const [mode, id = ''] = line.split(' ');
    return { line, id, isGitlink: mode === '160000', path: pathOfEntry(line) };
  });
  const present = typesOf(git, [...new Set(entries.map(({ id }) => id))]);
  const lost = new Set(entries.flatMap(({ id, isGitlink, path }) => (isGitlink || present.has(id) ? [] : path)));
  const inHead = nulSeparated(git(['ls-tree', '-r', '-z', 'HEAD'], { allow: anyExit }));
  const kept = [
    ...entries.flatMap(({ line, path }) => (lost.has(path) ? [] : line)),
    ...inHead.filter((line) => lost.has(pathOfEntry(line))),
  ];
  // A new index also forgets the trees and old conflicts that it named.
  remove(join(gitDir, 'index'));
  editIndex(git, nulJoined(kept));
  return [...lost];
}

/**
 * For a worktree that is back in its repo. What is gone for good, as after a removal by release 0.2, is taken out of its
 * index and its reflog, where it would make the user's `git gc` fail. Returns the paths whose staged content is gone.
 */
export function returnWorktreeObjects(agent: AgentFolders, target: Target): string[] {
  const { path, gitDir } = target;
  const git = userGit(path);
  const logged = namesInFiles(gitDir).flatMap(([file, names]) => (file.startsWith(join(gitDir, 'logs')) ? names : []));
  unpackAll(agent, target);
  returnObjects(agent, target, [...rootsOf(withStore(agent, target, git), gitDir, undefined, []).keys()]);
  if (!isWhole(git, logged))
    git(['reflog', 'expire', '--stale-fix', '--expire=never', '--expire-unreachable=never', 'HEAD']);
  return isWhole(git, [], '--single-worktree', '--indexed-objects') ? [] : mendIndex(git, gitDir);
}
