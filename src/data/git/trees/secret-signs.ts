import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as v from 'valibot';
import { blobOf } from '../../../domain/checkpoint';
import { linkStatOf } from '../../os/files';
import { parentsOf } from '../../os/folder-view';
import { anyExit, type Git, userGit } from '../git';
import { listIndex } from '../index-entries';
import { describeObjects } from '../objects';
import { filesIn } from './compare';
import { scanGit, storeGit, type Tree } from './tree';

/** Tells from a file's name, its text or its past that it may hold a secret. */

const SECRET_NAME =
  /^\.env(rc|\..*)?$|\.(env|key|pem|p12|pfx|jks|tfvars)$|^\.(npm|net|pypi)rc$|^id_[a-z]*(sa|25519)$|^\.?(secrets?|credentials)(\.(json|ya?ml|toml))?$/i;
const MEANT_FOR_GIT = /\b(example|sample|template|dist|defaults?|test)\b/i;
/** The value of a setting such as `API_KEY`, the password in an address, or a long run of letters and digits. */
const KEY =
  /(?:key|secret|token|pass|pwd|credential)\w{0,40}["']?[ \t]*[=:][ \t]*["']?([^\s"']+)|:\/\/[^\s/:]*:([^\s/@]+)@|([a-z\d]{16,})/gi;

export function isMeantForGit(path: string): boolean {
  return MEANT_FOR_GIT.test(basename(path));
}

export function looksSecret(path: string): boolean {
  return SECRET_NAME.test(basename(path)) && !isMeantForGit(path);
}

/** Gives digests, so that they can be written down. */
export function keysIn(content: Buffer): Set<string> {
  const found = [...content.toString('latin1').matchAll(KEY)];
  return new Set(found.map(([, value, password, run]) => hash('sha1', value ?? password ?? run ?? '')));
}

export function keysAt(git: Git, name: string): Set<string> | undefined {
  const { code, bytes } = git(['cat-file', 'blob', name], { allow: anyExit });
  return code === 0 ? keysIn(bytes) : undefined;
}

/** In a shared folder there is none, since the newest commit may be the agent's own. */
function projectOf({ root, target }: Tree): string | undefined {
  return target && target.project !== root && existsSync(target.project) ? target.project : undefined;
}

/** Those of `paths` at which the project has committed a file. */
export function publishedAmong(tree: Tree, paths: readonly string[]): string[] {
  const asked = paths.filter((path) => !path.includes('\n'));
  const project = asked.length ? projectOf(tree) : undefined;
  if (!project) return [];
  const names = asked.map((path) => `HEAD:${path}`);
  const found = describeObjects(userGit(project), names, { allow: anyExit });
  return asked.filter((_, at) => found[at]?.type === 'blob');
}

export function publishedKeys(tree: Tree, path: string): Set<string> | undefined {
  const project = projectOf(tree);
  return project ? keysAt(userGit(project), `HEAD:${path}`) : undefined;
}

/**
 * The user's keys that a secret brings into the file at `path` when it is copied over that. An example often equals
 * `.env`, so keys that the file had before, or has in the project, are placeholders, and so are the agent's own.
 */
export function spilledKeys(tree: Tree, path: string, copy: Buffer, usersBlobs: readonly string[]): string[] {
  const git = scanGit(tree);
  const before = keysAt(git, `:0:${path}`);
  if (!before) return [];
  const published = publishedKeys(tree, path);
  const users = new Set(usersBlobs.flatMap((blob) => [...(keysAt(git, blob) ?? [])]));
  return [...keysIn(copy)].filter((key) => users.has(key) && !before.has(key) && !published?.has(key));
}

/** The files that were no secret at the last scan. The user's repo cannot tell, since `git add` puts any copy there. */
export class OrdinaryFiles {
  private readonly tree: Tree;
  private readonly isSecret: (path: string) => boolean;
  private listed: { path: string; to: string }[] | undefined;

  /** Use it while the index is still that of the scan before. */
  constructor(tree: Tree, isSecret: (path: string) => boolean) {
    this.tree = tree;
    this.isSecret = isSecret;
  }

  private list(): { path: string; to: string }[] {
    // After `gc` the index is made afresh, and lacks the untracked files that the last snapshot held.
    const newest = ['for-each-ref', '--count=1', '--sort=-v:refname', '--format=%(objectname)', 'refs/snapshots'];
    const last = storeGit(this.tree)(newest).text;
    const indexed = listIndex(scanGit(this.tree)).map(({ path, entry }) => ({ path, to: entry }));
    return [...indexed, ...(last ? filesIn(this.tree, last) : [])];
  }

  private some(matches: (path: string, entry: string) => boolean): boolean {
    this.listed ??= this.list();
    return this.listed.some(({ path, to }) => matches(path, to) && !this.isSecret(path));
  }

  /** An ignored file is often itself a copy, of an example. */
  hold(blob: string): boolean {
    return this.some((_, entry) => blobOf(entry) === blob);
  }

  /** Whether one with this file's name is gone, as when its folder was renamed. */
  movedTo(path: string): boolean {
    const name = basename(path);
    return this.some((old) => basename(old) === name && !linkStatOf(`${this.tree.root}/${old}`));
  }
}

/** Ignored folders and large ignored files are never read, so the secrets among them are told by place, name and age. */

export const UnkeptSchema = v.object({
  /** Those of the last scan, each with whether the user made it. A folder ends in a slash. */
  paths: v.array(v.tuple([v.string(), v.boolean()])),
  /** When the user last had the tree to themselves. A file that was written later is the agent's. */
  usersUntil: v.number(),
});
type Unkept = v.InferOutput<typeof UnkeptSchema>;

/** A folder with more secrets is hidden as a whole. */
const MOST_NAMED = 20;

export function nextUnkept(
  before: Unkept,
  listed: readonly string[],
  isUsersDoing: boolean,
  isUsers: (path: string) => boolean,
): Unkept {
  const known = new Map(before.paths);
  const paths = listed.map((path): [string, boolean] => [path, known.get(path) ?? (isUsersDoing && isUsers(path))]);
  // File times have fractions of a millisecond.
  return { paths, usersUntil: isUsersDoing && paths.length ? Date.now() + 1 : before.usersUntil };
}

/** The secrets among `newFiles` that git ignored at the last scan. */
export function exposedAmong(
  root: string,
  { paths, usersUntil }: Unkept,
  newFiles: readonly string[],
  ordinary: OrdinaryFiles,
): string[] {
  if (!paths.length) return [];
  const isUsers = new Map(paths);
  const isOld = (path: string): boolean => (linkStatOf(`${root}/${path}`)?.mtimeMs ?? 0) < usersUntil;
  const wasMoved = (path: string): boolean =>
    looksSecret(path) && isOld(path) && paths.some(([old]) => !linkStatOf(`${root}/${old}`)) && !ordinary.movedTo(path);
  const byPlace = new Map<string, string[]>();
  for (const path of newFiles) {
    const place = [path, ...parentsOf(path).map((folder) => `${folder}/`)].find((each) => isUsers.has(each));
    const isSecret = place
      ? looksSecret(path) || (isUsers.get(place) && (place === path || isOld(path)))
      : wasMoved(path);
    if (isSecret && !byPlace.get(place ?? path)?.push(path)) byPlace.set(place ?? path, [path]);
  }
  return [...byPlace].flatMap(([place, files]) => (files.length > MOST_NAMED ? place : files));
}
