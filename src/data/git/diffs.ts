import { nulSeparated, userGit } from './git';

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
  const fields = nulSeparated(userGit(repo)([...PLAIN_DIFF, '-z', '--name-status', ...range, '--']));
  return fields.flatMap((how, at) => (at % 2 ? [] : [{ how, path: fields[at + 1] ?? '' }]));
}

export function patchBetween(repo: string, from: string, to: string, ...paths: string[]): string {
  return userGit(repo)(['--literal-pathspecs', ...PLAIN_DIFF, from, to, '--', ...paths]).text;
}
