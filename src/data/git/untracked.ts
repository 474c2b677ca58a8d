import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { anyExit, nulJoined, nulSeparated, userGit } from './git';
import { ignoredFiles } from './repo';

/** The ignored files of a checkout that its `.worktreeinclude` names. */
export function includedFiles(project: string): string[] {
  const list = join(project, '.worktreeinclude');
  if (!existsSync(list)) return [];
  const git = userGit(project);
  const named = nulSeparated(git(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]));
  const options = { input: nulJoined(named.map((file) => `./${file}`)), allow: (code: number) => code === 1 };
  return nulSeparated(git(['check-ignore', '-z', '--stdin'], options)).map((file) => file.slice(2));
}

/** Every file that a checkout does not track, one by one, and the folders that hold only ignored ones. */
export function untrackedFiles(checkout: string): { ignored: string[]; others: string[]; ignoredFolders: string[] } {
  const list = ['ls-files', '-z', '--others', '--exclude-standard'];
  const listed = userGit(checkout)([...list, '--ignored'], { beside: list });
  const ignoredFolders = ignoredFiles(checkout).flatMap((path) => (path.endsWith('/') ? path.slice(0, -1) : []));
  return { ignored: nulSeparated(listed), others: nulSeparated(listed.beside), ignoredFolders };
}

/** The files at a checkout's root that are neither tracked nor ignored. */
export function untrackedAtRoot(checkout: string): string[] {
  return nulSeparated(userGit(checkout)(['ls-files', '-z', '--others', '--exclude-standard', '--', ':(glob)*']));
}

/** Whether git tracks the file at `path`, or any in the folder there. */
export function holdsTrackedFiles(checkout: string, path: string): boolean {
  const args = ['ls-files', '--error-unmatch', '--', `:(literal)${path}`];
  return userGit(checkout)(args, { allow: anyExit, stdout: 'ignore' }).code === 0;
}

/** An ignore pattern that matches only this path. */
export function literalPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`;
}
