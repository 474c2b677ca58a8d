import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blobOf, type Change, type Entry, isGitlink, isRegularFile } from '../../../domain/checkpoint';
import { Refusal } from '../../../domain/refusal';
import { makeFolder, readText, withScratch } from '../../os/files';
import { anyExit, type Git, nulSeparated, privateGit } from '../git';
import { editIndex, indexInfo, listIndex, treeOfIndex, updateIndex } from '../index-entries';
import { settingsMatching } from '../settings';
import { makeGitFolder, storeGit } from '../trees/tree';
import { type ScratchRepo, settingsAsVariables } from './scratch';

interface MergeSides {
  base: string;
  ours: string;
  theirs: string;
}

export interface MergedTree {
  tree: string;
  conflicts: string[];
}

const MERGE_SETTINGS = '^(merge\\.|diff\\.(renames|renamelimit|algorithm)$|core\\.attributesfile$)';
/** When a file and a folder want one name, git puts the file beside the folder, under the name of its side. */
const SET_ASIDE = /~(HEAD|theirs-side)(_\d+)?$/;

/** A repo whose HEAD is `ours`, and whose branch `theirs-side` forks from it at `base`. */
function setUp(repo: ScratchRepo, scratch: string, { base, ours, theirs }: MergeSides): Git {
  const [gitDir, root] = [join(scratch, 'git'), makeFolder(join(scratch, 'files'))];
  makeGitFolder(gitDir, repo.target.objectFormat, ['protectNTFS = false']);
  const attributes = join(gitDir, 'info', 'attributes');
  const usersAttributes = readText(join(repo.target.commonDir, 'info', 'attributes')) ?? '';
  writeFileSync(attributes, `${usersAttributes}\n${readText(attributes)}`);
  const settings = settingsMatching(repo.target.commonDir, MERGE_SETTINGS);
  const locations = { GIT_DIR: gitDir, GIT_WORK_TREE: root, GIT_OBJECT_DIRECTORY: repo.objects };
  const git = privateGit(root, { ...locations, ...settingsAsVariables(settings, 0) });
  const fork = git(['commit-tree', '-m', 'base', base]).text;
  const commitOf = (tree: string): string => `${git(['commit-tree', '-m', 'side', '-p', fork, tree]).text}\n`;
  writeFileSync(join(makeFolder(join(gitDir, 'refs', 'heads')), 'theirs-side'), commitOf(theirs));
  writeFileSync(join(gitDir, 'HEAD'), commitOf(ours));
  git(['read-tree', ours]);
  // git needs no file on disk but the attributes. A merge driver of the user's may be a script in the repo.
  const hasDriver = settings.some(([key]) => key.endsWith('.driver'));
  const needed = git(['ls-files', '-z', '--', hasDriver ? '.' : ':(glob)**/.gitattributes']).bytes;
  if (needed.length) git(['checkout-index', '--force', '-u', '-z', '--stdin'], { input: needed });
  return git;
}

/**
 * Merges with `git merge` itself, in a scratch repo, so renames, attributes and merge drivers work as they do for the
 * user. In the result a conflict has git's markers, or else their side of it.
 */
export function mergeTrees(repo: ScratchRepo, sides: MergeSides, inConflict: 'markers' | 'theirs'): MergedTree {
  const { base, ours, theirs } = sides;
  if (ours === base) return { tree: theirs, conflicts: [] };
  if (theirs === base || theirs === ours) return { tree: ours, conflicts: [] };
  return withScratch((scratch) => {
    const git = setUp(repo, scratch, sides);
    const flags = ['--no-commit', '--no-ff', '--no-autostash', '--no-verify-signatures', '--no-stat'];
    const choice = inConflict === 'theirs' ? ['--strategy-option=theirs'] : [];
    const { code, stderr, text } = git(['merge', ...flags, ...choice, 'theirs-side'], { allow: (exit) => exit === 1 });
    const unmerged = listIndex(git, 'unmerged');
    const paths = [...new Set(unmerged.map(({ path }) => path))];
    if (code !== 0 && !paths.length) {
      const cause = text.split('\n').find((line) => line.startsWith('CONFLICT')) ?? stderr;
      const hint = 'Have the agent merge your branch into its own, then try again.';
      throw new Refusal('conflict', `git cannot merge the two sides: ${cause}`, hint);
    }
    if (inConflict === 'theirs') {
      const theirEntries = unmerged.filter(({ stage }) => stage === 3);
      const edits = [
        ...paths.map((path) => ({ path, to: null })),
        ...theirEntries.map(({ path, entry }) => ({ path: path.replace(SET_ASIDE, ''), to: entry })),
      ];
      editIndex(git, indexInfo(edits, repo.target.objectFormat));
    } else if (paths.length) {
      const files = unmerged.filter(({ entry }) => !isGitlink(entry)).map(({ path }) => path);
      updateIndex(git, paths, [...new Set(files)]);
    }
    const conflicts = [...new Set(paths.map((path) => path.replace(SET_ASIDE, '')))];
    return { tree: treeOfIndex(git), conflicts };
  });
}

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
