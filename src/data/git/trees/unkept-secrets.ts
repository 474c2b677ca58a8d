import * as v from 'valibot';
import { linkStatOf } from '../../os/files';
import { parentsOf } from '../../os/folder-view';
import { looksSecret, type OrdinaryFiles } from './secret-signs';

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
