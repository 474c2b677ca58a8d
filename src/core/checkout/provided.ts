import { constants, cpSync, existsSync, lutimesSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { objectId } from '../../data/git/loose-objects';
import { committedBlobs, includedFiles, untrackedFiles } from '../../data/git/status';
import { linkStatOf, realPath, remove, statOf } from '../../data/os/files';
import { FolderView, parentsOf } from '../../data/os/folder-view';
import { type Provided, readProvided, writeProvided } from '../../data/store/provided';
import type { Target } from '../../domain/agent';
import { DEFAULT_MAX_FILE_BYTES } from '../../domain/bounds';
import { type Change, isAtOrUnder } from '../../domain/checkpoint';
import { entryOnDisk } from './write';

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

function copy(from: string, to: string): void {
  // A reflink, where the disk can.
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  lutimesSync(to, LONG_AGO, LONG_AGO);
}

/**
 * A copied link must neither dangle nor lead to the user's files. One to a file becomes a copy of that file, unless `root`
 * has its own. One to a folder outside the checkout still leads there.
 */
function mendLink(project: string, path: string, root: string): void {
  const [original, link] = [join(project, path), join(root, path)];
  const text = readlinkSync(link);
  const [named, real] = [resolve(realPath(dirname(original)), text), realPath(original)];
  const own = isAtOrUnder(named, project) ? join(root, relative(project, named)) : undefined;
  const relink = (destination: string): void => {
    remove(link);
    symlinkSync(destination, link);
  };
  if (own && own !== link && existsSync(own)) {
    if (isAbsolute(text)) relink(own);
  } else if (statOf(real)?.isFile()) {
    remove(link);
    copy(real, link);
  } else if (!own && !isAbsolute(text)) relink(named);
}

export function copyIncluded(project: string, files: readonly string[], root: string): void {
  const free = [...new Set(files)].filter((path) => isFreeIn(root, path));
  for (const file of free) copy(join(project, file), join(root, file));
  for (const file of free) if (linkStatOf(join(root, file))?.isSymbolicLink()) mendLink(project, file, root);
}

/** Gives a test for whether a path is one of these, or lies in one of the folders among them. */
export function among(paths: readonly string[]): (path: string) => boolean {
  const bare = (path: string): string => path.replace(/\/$/, '');
  const listed = new Set(paths.map(bare));
  return (path) => listed.size > 0 && [bare(path), ...parentsOf(path)].some((each) => listed.has(each));
}

function withLargeFolders(files: readonly string[], folders: readonly string[]): string[] {
  const groups = new Map(folders.map((folder): [string, string[]] => [folder, []]));
  const folderOf = (file: string): string[] | undefined =>
    parentsOf(file).flatMap((parent) => (groups.has(parent) ? [groups.get(parent)] : []))[0];
  const loose = files.filter((file) => !folderOf(file)?.push(file));
  return [...loose, ...[...groups].flatMap(([folder, inner]) => (inner.length > MOST_LISTED ? `${folder}/` : inner))];
}

/** The file as a line of `asMade`. None for one that is too large for any commit of ours. */
function linesOnDisk(target: Target, path: string): string[] {
  const { path: root } = target;
  const isSmall = (linkStatOf(join(root, path))?.size ?? 0) <= DEFAULT_MAX_FILE_BYTES;
  return isSmall ? [`${entryOnDisk({ root, target }, new FolderView(root), path)}\t${path}`] : [];
}

/** An ignored file that the user puts into a worktree by hand is no more the agent's work than one that we put there. */
export function noteSecrets(worktree: Target, paths: readonly string[], released: readonly string[]): void {
  if (!(paths.length + released.length)) return;
  const provided = providedIn(worktree);
  const earlier = provided.secrets?.filter((path) => !released.includes(path)) ?? [];
  const secrets = [...new Set([...earlier, ...paths])];
  if (!isDeepStrictEqual(secrets, provided.secrets)) writeProvided(worktree, { ...provided, secrets });
}

/** Those of a worktree's new files that `setup` made, and that are still as it made them. */
export function unchangedAmong(worktree: Target, added: readonly string[], { untracked, asMade }: Provided): string[] {
  const lines = new Set(asMade);
  return added.filter(among(untracked)).filter((path) => linesOnDisk(worktree, path).some((line) => lines.has(line)));
}

/** Runs `prepare`, and notes what it adds to the worktree, beside all that `earlier` worktrees were given. `unlisted` was copied unasked. */
export async function noteProvided(
  worktree: Target,
  earlier: readonly Target[],
  included: readonly string[],
  unlisted: readonly string[],
  prepare: (() => Promise<void>) | undefined,
): Promise<void> {
  const before = new Set(prepare && untrackedFiles(worktree.path).others);
  await prepare?.();
  const { ignored = [], others = [], ignoredFolders = [] } = prepare ? untrackedFiles(worktree.path) : {};
  const known = [worktree, ...earlier].flatMap((each) => readProvided(each) ?? []);
  const all = (list: keyof Omit<Provided, 'version'>, more: string[]): string[] => [
    ...new Set([...known.flatMap((each) => each[list] ?? []), ...withLargeFolders([...new Set(more)], ignoredFolders)]),
  ];
  const made = others.filter((path) => !before.has(path));
  writeProvided(worktree, {
    version: 1,
    ignored: all('ignored', [...included, ...ignored]),
    untracked: all('untracked', made),
    secrets: all('secrets', []),
    unlisted: all('unlisted', [...unlisted]),
    asMade: all(
      'asMade',
      made.flatMap((path) => linesOnDisk(worktree, path)),
    ),
  });
}

/** For a folder with no note, such as the user's own, the files that would be included today stand in. */
export function providedIn(worktree: Target): Provided {
  const ignored = (): string[] => (existsSync(worktree.project) ? includedFiles(worktree.project) : []);
  return readProvided(worktree) ?? { version: 1, ignored: ignored(), untracked: [], asMade: [] };
}

/** Those of a worktree's changed files that a secret was copied over. */
export function spilledAmong(worktree: Target, changes: readonly Change[]): string[] {
  const edited = changes.flatMap(({ path, from, to }) => (from && to ? path : []));
  const secrets = new Set(edited.length ? readProvided(worktree)?.secrets : []);
  return edited.filter((path) => secrets.has(path));
}

/** Those of a worktree's new files that are among what was `provided`, or are a private one of those by another name. */
export function providedAmong(worktree: Target, added: readonly string[], provided: readonly string[]): string[] {
  const { path: root, project } = worktree;
  const note = readProvided(worktree);
  const isProvided = among([...provided, ...(note?.secrets ?? [])]);
  const sizeOf = (path: string): number | undefined => {
    const stats = linkStatOf(path);
    return stats?.isFile() ? stats.size : undefined;
  };
  const sizes = new Set(added.map((path) => sizeOf(join(root, path))));
  const unlisted = new Set(note?.unlisted);
  const originals = [...new Set([...provided, ...unlisted])].filter((path) =>
    [root, project].some((folder) => sizes.has(sizeOf(join(folder, path)) ?? -1)),
  );
  // What `setup` builds or installs is no secret, and the agent may well write the same.
  const included = new Set(originals.length && existsSync(project) ? includedFiles(project) : []);
  const contents = originals
    .filter((path) => included.has(path) || unlisted.has(path) || basename(path).startsWith('.env'))
    .flatMap((path) =>
      [root, project].flatMap((folder) => (sizeOf(join(folder, path)) ? readFileSync(join(folder, path)) : [])),
    )
    .filter((bytes) => /[a-z]/i.test(bytes.toString('latin1')));
  // Nor is a `.env` that is still a copy of the project's example.
  const published = new Set(contents.length && existsSync(project) ? committedBlobs(project) : []);
  const secrets = contents.filter((bytes) => !published.has(objectId('blob', bytes, worktree.objectFormat)));
  const isSecret = (file: string): boolean =>
    secrets.some((bytes) => bytes.length === sizeOf(file) && bytes.equals(readFileSync(file)));
  // Untracked settings are no copy of themselves: an edit to them is work.
  return added.filter((path) => isProvided(path) || (!unlisted.has(path) && isSecret(join(root, path))));
}
