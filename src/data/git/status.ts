import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_DOCUMENT_BYTES } from '../../domain/bounds';
import { decode, encodingOf } from '../os/encoding';
import { readBytes, withScratch } from '../os/files';
import { nulJoined, nulSeparated, tryGit, userGit } from './git';

export const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
export const LIST_NEW = ['ls-files', '-z', '--others', '--exclude-standard'];

/** What `git status` names. `untracked` says whether a new folder is named once or by each file; by default the user's setting does. */
export function uncommittedPaths(checkout: string, untracked?: 'normal' | 'all'): string[] {
  const args = ['status', '--porcelain', '-z', '--no-renames'];
  if (untracked) args.push(`--untracked-files=${untracked}`);
  return nulSeparated(userGit(checkout)(args)).map((line) => line.slice(3));
}

/** What a checkout has beside its commit. A folder that is untracked or ignored as a whole is named once, with a slash at its end. */
export interface CheckoutSurvey {
  changed: string[];
  untracked: string[];
  ignored: string[];
}

export function surveyCheckout(checkout: string): CheckoutSurvey {
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignored=matching'];
  const rows = nulSeparated(userGit(checkout)(args));
  const marked = (mark: RegExp): string[] => rows.flatMap((row) => (mark.test(row) ? row.slice(3) : []));
  return { changed: marked(/^[^?!]/), untracked: marked(/^\?/), ignored: marked(/^!/) };
}

export function trackedLinks(checkout: string): string[] {
  const { text } = userGit(checkout)(['ls-files', '-z', '--stage']);
  return [...text.matchAll(/(?:^|\0)120000 [^\t]+\t([^\0]+)/g)].map(([, path = '']) => path);
}

/** The files that are neither tracked nor ignored. A nested repo is named once, with a slash at its end. */
export function newFiles(checkout: string): string[] {
  return nulSeparated(userGit(checkout)(LIST_NEW));
}

/** The same at the checkout's root alone. */
export function untrackedAtRoot(checkout: string): string[] {
  return nulSeparated(userGit(checkout)([...LIST_NEW, '--', ':(glob)*']));
}

/** What is tracked or new in the whole checkout, as seen from a folder in it. */
export function projectFiles(folder: string): string[] {
  const tracked = ['ls-files', '-z', '--recurse-submodules', '--', ':/'];
  const listed = userGit(folder)(tracked, { beside: [...LIST_NEW, '--', ':/'] });
  return [...nulSeparated(listed), ...nulSeparated(listed.beside)];
}

/** The ignored files of a checkout. A folder that is ignored whole is named once. */
export function ignoredFiles(checkout: string): string[] {
  return nulSeparated(userGit(checkout)(LIST_IGNORED));
}

/** The ignored files of a checkout that its `.worktreeinclude` names. */
export function includedFiles(project: string): string[] {
  const rules = readBytes(join(project, '.worktreeinclude'), MAX_DOCUMENT_BYTES);
  if (!rules) return [];
  const git = userGit(project);
  const named = withScratch((folder) => {
    const list = join(folder, 'rules');
    // git reads no rule in UTF-16. Other bytes stay as they are, as the names that they match do.
    writeFileSync(list, encodingOf(rules) === 'utf-8' ? rules : decode(rules));
    return nulSeparated(git(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]));
  });
  const options = { input: nulJoined(named.map((file) => `./${file}`)), allow: (code: number) => code === 1 };
  return nulSeparated(git(['check-ignore', '-z', '--stdin'], options)).map((file) => file.slice(2));
}

/** Every file that a checkout does not track, one by one, and the folders that hold only ignored ones. */
export function untrackedFiles(checkout: string): { ignored: string[]; others: string[]; ignoredFolders: string[] } {
  const listed = userGit(checkout)([...LIST_NEW, '--ignored'], { beside: LIST_NEW });
  const ignoredFolders = ignoredFiles(checkout).flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  return { ignored: nulSeparated(listed), others: nulSeparated(listed.beside), ignoredFolders };
}

export function isIgnored(checkout: string, path: string): boolean {
  return tryGit(checkout, ['check-ignore', '-q', path]).code === 0;
}

/** Whether git tracks the file at `path`, or any in the folder there. */
export function holdsTrackedFiles(checkout: string, path: string): boolean {
  const args = ['ls-files', '--error-unmatch', '--', `:(literal)${path}`];
  return tryGit(checkout, args, { stdout: 'ignore' }).code === 0;
}

export function trackedMatching(checkout: string, pathspecs: readonly string[]): string[] {
  return nulSeparated(tryGit(checkout, ['ls-files', '-z', '--', ...pathspecs]));
}

/** The blobs of the files in a checkout's newest commit. */
export function committedBlobs(checkout: string): string[] {
  const rows = nulSeparated(tryGit(checkout, ['ls-tree', '-r', '-z', 'HEAD']));
  return rows.map((row) => row.split(/[ \t]/)[2] ?? '');
}

/** An ignore pattern that matches only this path. */
export function literalPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
}
