import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import type { GitState, Stash } from '../../domain/git-state';
import { stampOf, statOf } from '../os/files';
import { type Git, nulPairs, nulSeparated, tryGit, userGit } from './git';
import { listIndex } from './index-entries';
import { entryOf } from './trees/compare';

/** The files and folders in which git keeps an operation that is under way. */
export const OPERATION_FILES = [
  ...['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE', 'MERGE_AUTOSTASH', 'AUTO_MERGE', 'SQUASH_MSG', 'ORIG_HEAD'],
  ...['CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD', 'rebase-merge', 'rebase-apply', 'sequencer'],
  ...['START', 'LOG', 'TERMS', 'NAMES', 'EXPECTED_REV', 'ANCESTORS_OK', 'HEAD'].map((name) => `BISECT_${name}`),
  ...['refs/bisect', 'refs/rewritten'],
];
export const SPARSE_PATTERNS = 'info/sparse-checkout';
export const STATE_FILES = [...OPERATION_FILES, SPARSE_PATTERNS, 'config.worktree'];

const EMPTY_BLOB =
  /^\d+ (e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813)$/;

/** Changes whenever the state may have, and costs no git process. */
export function gitStateStamp({ gitDir, commonDir, owned }: Target, head: string | undefined): string {
  const own = ['index', 'HEAD', ...(owned ? ['logs/HEAD', ...STATE_FILES] : [])];
  const shared = ['logs/refs/stash', 'reftable/tables.list', ...(owned ? ['refs/heads'] : [])];
  const files = [...own.map((name) => join(gitDir, name)), ...shared.map((name) => join(commonDir, name))];
  return [head, ...files.map((file) => stampOf(statOf(file)))].join();
}

export function stagedAgainst(git: Git, head: string, ...flags: string[]): GitState['staged'] {
  const listed = git(['diff-index', '--cached', '-z', '--ignore-submodules=none', ...flags, head, '--']);
  const rows = nulPairs(listed).map(([line, path]) => ({ facts: line.split(' '), path }));
  const merged = rows.filter(({ facts }) => facts[4] !== 'U');
  const plain = merged.map(({ facts, path }) => ({ path, stage: 0, entry: entryOf(facts[1], facts[3]) }));
  return merged.length < rows.length ? [...plain, ...listIndex(git, 'unmerged')] : plain;
}

export function readIndex({ path }: Target, head: string | undefined): Pick<GitState, 'staged' | 'intended'> {
  const git = userGit(path);
  const all = head ? stagedAgainst(git, head) : [];
  // An intent to add looks like a new empty file.
  if (!head || !all.some(({ entry }) => EMPTY_BLOB.test(entry ?? ''))) return { staged: all, intended: [] };
  const staged = stagedAgainst(git, head, '--ita-invisible-in-index');
  const real = new Set(staged.map((entry) => entry.path));
  return { staged, intended: all.map((entry) => entry.path).filter((name) => !real.has(name)) };
}

/** Newest first. Empty where there is no such ref. */
export function readReflog({ path }: Target, ref: string): Stash[] {
  const args = ['log', '-g', '-z', '--no-show-signature', '--format=%H %gs', ref, '--'];
  return nulSeparated(tryGit(path, args)).map((line) => {
    const space = line.indexOf(' ');
    return { commit: line.slice(0, space), subject: line.slice(space + 1) };
  });
}

export function readStateFiles({ gitDir }: Target): GitState['files'] {
  const contents = (name: string): [string, string][] => {
    const path = join(gitDir, name);
    const stats = statOf(path);
    if (stats?.isDirectory()) return readdirSync(path).flatMap((inner) => contents(`${name}/${inner}`));
    return stats?.isFile() ? [[name, readFileSync(path, 'base64')]] : [];
  };
  return Object.fromEntries(STATE_FILES.flatMap(contents));
}

export function readStash(target: Target): Stash[] {
  const mayHaveOne = ['logs/refs/stash', 'reftable'].some((name) => statOf(join(target.commonDir, name)));
  return mayHaveOne ? readReflog(target, 'refs/stash') : [];
}

/** `place` counts from the newest. */
export function dropStash({ path }: Target, place: number): void {
  userGit(path)(['stash', 'drop', '-q', `stash@{${place}}`]);
}

export function storeStash({ path }: Target, { commit, subject }: Stash): void {
  userGit(path)(['stash', 'store', '-q', '-m', subject, commit]);
}
