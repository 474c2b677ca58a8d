import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import type { Change } from '../../domain/checkpoint';
import type { IndexEntry } from '../../domain/git-state';
import { Refusal } from '../../domain/refusal';
import { remove, stampOf, statOf } from '../os/files';
import { blockUntil } from '../os/waiting';
import { type Git, type GitResult, nulJoined, nulSeparated, tryGit, userGit, withVariables } from './git';

const LOCK_WAIT_MS = 2000;

export type Edit = Pick<Change, 'path' | 'to'>;

export const ADD_TO_INDEX = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];

/** All entries of the index, or only the sides of each conflict. */
export function listIndex(git: Git, which: 'stage' | 'unmerged' = 'stage'): (IndexEntry & { entry: string })[] {
  return nulSeparated(git(['ls-files', '-z', `--${which}`])).map((line) => {
    const tab = line.indexOf('\t');
    const [mode, id, stage] = line.slice(0, tab).split(' ');
    return { path: line.slice(tab + 1), stage: Number(stage), entry: `${mode} ${id}` };
  });
}

/** Each path's entry in a checkout's index. Of a conflict, it is the last side. */
export function indexEntries(checkout: string): Map<string, string> {
  return new Map(listIndex(userGit(checkout)).map(({ path, entry }) => [path, entry]));
}

/** Takes paths out of the index, and then adds files as they are on disk. */
export function updateIndex(git: Git, removed: readonly string[], added: readonly string[] = []): void {
  if (removed.length) git(['update-index', '--force-remove', '-z', '--stdin'], { input: nulJoined(removed) });
  if (added.length) git(ADD_TO_INDEX, { input: nulJoined(added) });
}

/** The input of `git update-index -z --index-info`. Removals come first, to make room. */
export function indexInfo(edits: readonly Edit[], objectFormat = 'sha1'): string {
  const removal = `0 ${'0'.repeat(objectFormat === 'sha1' ? 40 : 64)}`;
  const ordered = [...edits.filter(({ to }) => !to), ...edits.filter(({ to }) => to)];
  return nulJoined(ordered.map(({ path, to }) => `${to ?? removal}\t${path}`));
}

/** `input` is from `indexInfo`, or lines as `ls-files --stage` prints them. */
export function editIndex(git: Git, input: string): void {
  git(['update-index', '-z', '--index-info'], { input });
}

/** A sparse or partial clone lacks the blobs of files that it never checked out, so missing ones are no error. */
export function treeOfIndex(git: Git): string {
  return git(['write-tree', '--missing-ok']).text;
}

export function requireIndexUnlocked({ gitDir }: Target): void {
  const lock = join(gitDir, 'index.lock');
  if (blockUntil(() => !existsSync(lock), LOCK_WAIT_MS)) return;
  throw new Refusal(
    'target_busy',
    `Another git command holds ${lock}. Nothing was changed.`,
    'Wait for it to end. If none is running, delete that file.',
  );
}

/** The two ways to make git overlook a file's changes, each with how `git ls-files -v` marks it. */
const FLAGS = { '--skip-worktree': /^[Ss] /, '--assume-unchanged': /^[a-z] / };
export const LIST_FLAGS = ['ls-files', '-z', '-v'];

/** For each flag that a file has in this listing, the paths that have it. */
export function flaggedIn(
  listing: Pick<GitResult, 'bytes'>,
  isWanted: (path: string) => boolean,
): [string, string[]][] {
  const lines = nulSeparated(listing).filter((line) => !line.startsWith('H'));
  return Object.entries(FLAGS).flatMap(([flag, mark]) => {
    const paths = lines.flatMap((line) => (mark.test(line) && isWanted(line.slice(2)) ? line.slice(2) : []));
    return paths.length ? [[flag, paths]] : [];
  });
}

/** Replaces whatever a checkout's index holds for each of these paths. A file keeps its flags. */
export function setIndexEntries({ path: root, gitDir, objectFormat }: Target, entries: readonly IndexEntry[]): void {
  if (!entries.length) return;
  const git = userGit(root);
  const removals = entries.map(({ path }) => ({ path, to: null }));
  const additions = entries.flatMap(({ path, stage, entry }) => (entry ? `${entry} ${stage}\t${path}` : []));
  const staying = new Set(entries.flatMap(({ path, stage, entry }) => (entry && !stage ? path : [])));
  const flagged = flaggedIn(git(LIST_FLAGS), (path) => staying.has(path));
  const input = indexInfo(removals, objectFormat) + nulJoined(additions);
  if (!flagged.length) return void editIndex(git, input);
  // It takes several calls, and a kill between them must not clear a flag. So they work on a copy.
  const [index, draft] = [join(gitDir, 'index'), join(gitDir, 'index.mission-control')];
  const [env, stamp] = [{ GIT_INDEX_FILE: draft }, stampOf(statOf(index))];
  remove(`${draft}.lock`);
  cpSync(index, draft, { preserveTimestamps: true });
  editIndex(withVariables(git, env), input);
  for (const [flag, paths] of flagged) git(['update-index', flag, '-z', '--stdin'], { env, input: nulJoined(paths) });
  if (stampOf(statOf(index)) !== stamp || existsSync(`${index}.lock`)) {
    remove(draft);
    throw new Refusal('changed_meanwhile', `The index of ${root} changed while we were at work.`, 'Try again.');
  }
  renameSync(draft, index);
}

/** Makes the index hold `tree`. No file changes. */
export function resetIndex(checkout: string, tree: string, wasSparse: boolean): void {
  // `--reset` keeps what the index knows of each file, and so also that a sparse checkout hid it.
  userGit(checkout)(['read-tree', ...(wasSparse ? [] : ['--reset', '-i']), '--no-recurse-submodules', tree]);
}

/** As `git add -N`, for those of the files that are there. */
export function intendToAdd(checkout: string, paths: readonly string[]): void {
  const input = nulJoined(paths.map((path) => `:(literal)${path}`));
  const add = ['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (paths.length) tryGit(checkout, add, { input });
}

/** Lets the index see again which files are unchanged. */
export function refreshIndex(checkout: string): void {
  tryGit(checkout, ['update-index', '-q', '--unmerged', '--refresh']);
}

export function reapplySparsePatterns(checkout: string): void {
  tryGit(checkout, ['sparse-checkout', 'reapply']);
}

export function stageAll(checkout: string): void {
  userGit(checkout)(['add', '-A']);
}

/** Makes the index hold these paths as `commit` does. No file changes. */
export function stageFrom(checkout: string, commit: string, paths: readonly string[]): void {
  const reset = ['--literal-pathspecs', 'reset', '-q', commit, '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (paths.length) userGit(checkout)(reset, { input: nulJoined(paths) });
}
