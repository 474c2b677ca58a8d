import { blobOf, type Change, type Entry, isRegularFile } from '../../../domain/checkpoint';
import { anyExit, nulSeparated } from '../git';
import { storeGit } from '../trees/tree';
import type { ScratchRepo } from './scratch';

const MARKER = '^(<{7,}|>{7,}) ';
/** Only a merge of ours names its side so. */
const OUR_MARKER = /^>{7,} theirs-side/m;

export interface MarkedFile {
  path: string;
  /** `merge --resolve` put the markers there, so they are no part of the file's real text. */
  isOurs: boolean;
}

/** The files that have gained conflict markers on the way from `base` to `tree`. */
export function markedFiles(
  repo: ScratchRepo,
  { base, tree, changes }: { base: string; tree: string; changes: Change[] },
): MarkedFile[] {
  if (!changes.length) return [];
  const git = storeGit(repo);
  const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', `-G${MARKER}`, base, tree];
  const suspects = new Set(nulSeparated(git(args, { allow: anyExit })));
  const textOf = (entry: Entry): string => (isRegularFile(entry) ? git(['cat-file', 'blob', blobOf(entry)]).text : '');
  const count = (text: string): number => text.match(new RegExp(MARKER, 'gm'))?.length ?? 0;
  return changes.flatMap(({ path, from, to }) => {
    if (!suspects.has(path)) return [];
    const [before, after] = [textOf(from), textOf(to)];
    return count(after) > count(before) ? { path, isOurs: OUR_MARKER.test(after) } : [];
  });
}
