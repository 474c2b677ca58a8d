import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Change, type Entry, isRegularFile } from '../../../domain/checkpoint';
import { linkStatOf, withScratch } from '../../os/files';
import { type Git, nulJoined, nulSeparated, withVariables } from '../git';
import { listIndex } from '../index-entries';
import { treeChanges } from '../trees/compare';
import { editTree } from '../trees/edit';
import { scanGit, type Tree } from '../trees/tree';
import { checkoutGit, folderGit, newIndexPath, type ScratchRepo } from './scratch';

const PATHS_PER_CALL = 200;

/** The line ends on disk, `lf` or `crlf`, of those files that git stores as text with LF. */
function lineEnds(git: Git, paths: readonly string[]): Map<string, string> {
  const found = new Map<string, string>();
  for (let at = 0; at < paths.length; at += PATHS_PER_CALL) {
    const some = paths.slice(at, at + PATHS_PER_CALL).map((path) => `:(literal)${path}`);
    for (const line of nulSeparated(git(['ls-files', '-z', '--eol', '--', ...some]))) {
      const [, ends, path] = /^i\/lf +w\/(lf|crlf) [^\t]*\t(.*)$/s.exec(line) ?? [];
      if (ends && path) found.set(path, ends);
    }
  }
  return found;
}

/** Under `text=auto` a file may have either kind of line end on disk. git would write its own; the user's stays. */
function keepLineEnds(repo: ScratchRepo, before: string, git: Git, folder: string, paths: readonly string[]): void {
  if (!paths.length) return;
  const checkout = checkoutGit(repo, repo.target.path);
  checkout(['read-tree', before]);
  const now = lineEnds(git, paths);
  for (const [path, ends] of lineEnds(checkout, [...now.keys()])) {
    if (now.get(path) === ends) continue;
    const text = readFileSync(join(folder, path), 'latin1');
    writeFileSync(join(folder, path), text.replace(/\r?\n/g, ends === 'crlf' ? '\r\n' : '\n'), 'latin1');
  }
}

interface TreeChange {
  /** The checkout's own tree, if its files are to keep their line ends. */
  before?: string;
  after: string;
  /** Those of their differences that leave a file or a link. */
  files: readonly Change[];
}

/**
 * The bytes that a checkout gets for stored files, once the user's filters and line-end rules have run. They are saved
 * in the store of `tree`. A file that comes out larger than `maxFileBytes` is left out.
 */
export function workingEntries(
  repo: ScratchRepo,
  tree: Tree,
  { before, after, files }: TreeChange,
  maxFileBytes: number,
): Map<string, Entry> {
  if (!files.length) return new Map();
  return withScratch((folder) => {
    const git = folderGit(repo, folder, after);
    const paths = files.map(({ path }) => path);
    git(['checkout-index', '--force', '-z', '--stdin'], { input: nulJoined(paths) });
    const small = new Set(paths.filter((path) => (linkStatOf(join(folder, path))?.size ?? 0) <= maxFileBytes));
    const changed = files.filter(({ path, from }) => from && small.has(path)).map(({ path }) => path);
    if (before) keepLineEnds(repo, before, git, folder, changed);
    const verbatim = withVariables(scanGit({ ...tree, root: folder }), { GIT_INDEX_FILE: newIndexPath(repo) });
    verbatim(['update-index', '--add', '-z', '--stdin'], { input: nulJoined(small) });
    return new Map(listIndex(verbatim).map(({ path, entry }) => [path, entry]));
  });
}

/**
 * The tree `id`, made fit for a patch from or to `other`. A filter such as git-crypt stores a file in a form that
 * nobody can read, so those that differ get their working form. LFS's stay pointers, as in git's own patches.
 */
export function readableTree(repo: ScratchRepo, id: string, other: string, maxFileBytes: number): string {
  const differing = treeChanges(repo, other, id).filter(({ to }) => isRegularFile(to));
  if (!differing.length) return id;
  const input = nulJoined(differing.map(({ path }) => path));
  const fields = nulSeparated(
    withScratch((folder) =>
      folderGit(repo, folder, id)(['check-attr', '--cached', '-z', '--stdin', 'filter'], { input }),
    ),
  );
  const files = differing.filter((_, at) => !['unspecified', 'unset', 'lfs'].includes(fields[at * 3 + 2] ?? ''));
  const readable = workingEntries(repo, repo, { after: id, files }, maxFileBytes);
  return editTree(
    repo,
    id,
    [...readable].map(([path, to]) => ({ path, to })),
  );
}
