import { cpSync, existsSync, lutimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { includedFiles, untrackedFiles } from '../../data/git/untracked';
import { linkStatOf, realPath } from '../../data/os/files';
import { parentsOf } from '../../data/os/folder-view';
import { type Provided, readProvided, writeProvided } from '../../data/store/provided';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';

/** The files that we put into a worktree or a copy. They are never an agent's work, whatever becomes of `.gitignore`. */

/** Older than any source, so that make does not take a build of the user's code for a build of this code. */
const LONG_AGO = new Date('2000-01-01');
/** An ignored folder with more files, such as node_modules, is noted as a whole. */
const MOST_LISTED = 100;

/** Whether something can be made at `path`: nothing is there, and no link above it leads out of `root`. */
export function isFreeIn(root: string, path: string): boolean {
  const place = join(root, path);
  const isFolderOrNothing = (parent: string): boolean => linkStatOf(join(root, parent))?.isFile() !== true;
  return !linkStatOf(place) && parentsOf(path).every(isFolderOrNothing) && isAtOrUnder(realPath(dirname(place)), root);
}

export function copyIncluded(project: string, files: readonly string[], root: string): void {
  for (const file of files.filter((path) => isFreeIn(root, path))) {
    cpSync(join(project, file), join(root, file), { recursive: true, verbatimSymlinks: true });
    lutimesSync(join(root, file), LONG_AGO, LONG_AGO);
  }
}

/** Gives a test for whether a path is one of these, or lies in one of the folders among them. */
export function among(paths: readonly string[]): (path: string) => boolean {
  const listed = new Set(paths.map((path) => path.replace(/\/$/, '')));
  return (path) => listed.size > 0 && [path, ...parentsOf(path)].some((each) => listed.has(each));
}

function withLargeFolders(files: readonly string[], folders: readonly string[]): string[] {
  const groups = new Map(folders.map((folder): [string, string[]] => [folder, []]));
  const folderOf = (file: string): string[] | undefined =>
    parentsOf(file).flatMap((parent) => (groups.has(parent) ? [groups.get(parent)] : []))[0];
  const loose = files.filter((file) => !folderOf(file)?.push(file));
  return [...loose, ...[...groups].flatMap(([folder, inner]) => (inner.length > MOST_LISTED ? `${folder}/` : inner))];
}

/** Runs `prepare`, and notes what it adds to the worktree, beside all that `earlier` worktrees were given. */
export async function noteProvided(
  worktree: Target,
  earlier: readonly Target[],
  included: readonly string[],
  prepare: (() => Promise<void>) | undefined,
): Promise<void> {
  const before = new Set(prepare && untrackedFiles(worktree.path).others);
  await prepare?.();
  const { ignored = [], others = [], ignoredFolders = [] } = prepare ? untrackedFiles(worktree.path) : {};
  const known = [worktree, ...earlier].flatMap((each) => readProvided(each) ?? []);
  const all = (list: keyof Omit<Provided, 'version'>, more: string[]): string[] => [
    ...new Set([...known.flatMap((each) => each[list]), ...withLargeFolders([...new Set(more)], ignoredFolders)]),
  ];
  const made = others.filter((path) => !before.has(path));
  writeProvided(worktree, {
    version: 1,
    ignored: all('ignored', [...included, ...ignored]),
    untracked: all('untracked', made),
  });
}

/** For a folder with no note, such as the user's own, the files that would be included today stand in. */
export function providedIn(worktree: Target): Provided {
  const ignored = (): string[] => (existsSync(worktree.project) ? includedFiles(worktree.project) : []);
  return readProvided(worktree) ?? { version: 1, ignored: ignored(), untracked: [] };
}
