import { decode } from '../os/encoding';
import { nulPairs, nulSeparated, tryGit, userGit } from './git';
import { describeObjects } from './objects';

/** Questions about the commits of a repo. Each takes any checkout of it. */

export function isAncestor(repo: string, older: string, newer: string): boolean {
  return older === newer || tryGit(repo, ['merge-base', '--is-ancestor', older, newer]).code === 0;
}

/** The newest commit that `commit` has in common with any of `others`. */
export function forkPoint(repo: string, commit: string, others: readonly string[]): string | undefined {
  return tryGit(repo, ['merge-base', commit, ...others]).text || undefined;
}

/** The newest commits that all of these hold. */
export function commonAncestors(repo: string, commits: readonly string[]): string[] {
  return tryGit(repo, ['merge-base', '--octopus', '--all', ...commits]).lines;
}

export function treeOf(repo: string, commit: string): string {
  return userGit(repo)(['rev-parse', '--verify', `${commit}^{tree}`]).text;
}

/** Those of `commits` that the repo lacks. */
export function lackingCommits(repo: string, commits: readonly string[]): string[] {
  const found = describeObjects(userGit(repo), commits);
  return [...new Set(commits.filter((_, at) => !found[at]))];
}

export interface ListedCommit {
  id: string;
  subject: string;
}

function logBetween(repo: string, flags: string[], head: string, known: readonly string[]): string[] {
  const input = [head, ...known.map((commit) => `^${commit}`), ''].join('\n');
  return nulSeparated(userGit(repo)(['log', '-z', '--no-show-signature', ...flags, '--stdin', '--'], { input }));
}

/** The commits that lead to `head` and that none of `known` holds, oldest first. */
export function commitsBetween(repo: string, head: string, known: readonly string[]): ListedCommit[] {
  return logBetween(repo, ['--reverse', '--format=%H %s'], head, known).map((line) => {
    const space = line.indexOf(' ');
    return { id: line.slice(0, space), subject: line.slice(space + 1) };
  });
}

/** Every path that one of those commits changes, even if a later one changes it back. */
export function pathsTouched(repo: string, head: string, known: readonly string[]): string[] {
  const flags = ['--format=', '--name-only', '--no-renames', '--no-relative', '--root', '-c'];
  return [...new Set(logBetween(repo, flags, head, known))].filter(Boolean);
}

const CHANGED_PATHS = ['diff-tree', '-r', '-z', '--name-only', '--no-renames'];

/** The paths in which two trees differ. */
export function changedPaths(repo: string, from: string, to: string): string[] {
  return from === to ? [] : nulSeparated(userGit(repo)([...CHANGED_PATHS, from, to]));
}

/** Empty where the commit has no such file. */
export function fileAt(repo: string, commit: string, path: string): string {
  return decode(tryGit(repo, ['cat-file', 'blob', `${commit}:${path}`]).bytes);
}

/** Each file as its mode, a space, its id, a tab and its path. With `folders`, only those directly in one of them. */
export function entriesAt(repo: string, commit: string, folders?: readonly string[]): string[] {
  const format = folders ? [commit, '--', ...folders.map((folder) => `${folder}/`)] : ['-r', commit];
  const lines = nulSeparated(userGit(repo)(['ls-tree', '-z', '--full-tree', ...format]));
  return lines.map((line) => line.replace(/ \w+ /, ' '));
}

export function pathOfEntry(line: string): string {
  return line.slice(line.indexOf('\t') + 1);
}

/** The first remote branch that holds the commit. */
export function pushedTo(repo: string, commit: string): string | undefined {
  const args = ['for-each-ref', '--count=1', '--format=%(refname:short)', `--contains=${commit}`, 'refs/remotes'];
  return tryGit(repo, args).text || undefined;
}

/** The names at the top of `folder` that HEAD holds. */
export function committedNames(folder: string): string[] {
  return nulSeparated(tryGit(folder, ['ls-tree', '-z', '--name-only', 'HEAD']));
}

/** The paths in which HEAD differs from `commit`. None if the repo has lost that. */
export function committedSince(repo: string, commit = 'HEAD'): string[] {
  return nulSeparated(tryGit(repo, [...CHANGED_PATHS, commit, 'HEAD']));
}

/** The commits that lead from `from` to `to`, newest first, each as a message names it. */
export function namedCommits(repo: string, from = '', to = ''): string[] {
  const args = ['log', '--no-show-signature', '--format=%h “%s”', `${from}..${to}`, '--'];
  return from && to && from !== to ? tryGit(repo, args).lines : [];
}

/** The newest commits of a branch, along first parents, for as long as no other ref holds them. */
export function unsharedCommits(repo: string, branch: string, tip: string): (ListedCommit & { parent?: string })[] {
  const elsewhere = ['--not', `--exclude=${branch}`, '--branches', '--remotes', '--tags'];
  const { text } = userGit(repo)(['rev-list', '--first-parent', '-n1000', '--format=%P%x09%s', tip, ...elsewhere]);
  const rows = [...text.matchAll(/^commit (\w+)\n(\w+)?[\w ]*\t(.*)/gm)];
  return rows.map(([, id = '', parent, subject = '']) => ({ id, parent, subject }));
}

/** Differences in a repo of the user's, in a form that none of their settings changes. */

const PLAIN_DIFF = ['diff', '--no-color', '--no-ext-diff', '--no-textconv', '--no-renames', '--no-relative'];

export interface FileChange {
  /** A, M, D or T. */
  how: string;
  path: string;
}

/** From one commit to another, or else to the index. */
export function fileChanges(repo: string, from: string, to?: string): FileChange[] {
  const range = to ? [from, to] : ['--cached', from];
  const listed = userGit(repo)([...PLAIN_DIFF, '-z', '--name-status', ...range, '--']);
  return nulPairs(listed).map(([how, path]) => ({ how, path }));
}

export function commitsPatch(repo: string, from: string, to: string, ...paths: string[]): string {
  return userGit(repo)(['--literal-pathspecs', ...PLAIN_DIFF, from, to, '--', ...paths]).text;
}
