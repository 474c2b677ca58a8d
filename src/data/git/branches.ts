import { freeBranchAmong } from '../../domain/names';
import { tryGit, userGit } from './git';
import { attachHead } from './refs';

export interface Branch {
  tip: string;
  /** The checkout that has it checked out, or an empty string. */
  worktree: string;
}

export function readBranches(folder: string): Map<string, Branch> {
  const format = '--format=%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)';
  const lines = userGit(folder)(['for-each-ref', format, 'refs/heads']).lines;
  return new Map(
    lines.map((line) => line.split('\0')).map(([name = '', tip = '', worktree = '']) => [name, { tip, worktree }]),
  );
}

/** The tip of each local and remote branch, with the branch's own name. */
export function allBranches(repo: string): { commit: string; name: string; isLocal: boolean }[] {
  const { text } = userGit(repo)(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes']);
  const rows = [...text.matchAll(/^(\w+) refs\/(heads|remotes\/[^/]+)\/(.+)$/gm)];
  return rows.map(([, commit = '', place, name = '']) => ({ commit, name, isLocal: place === 'heads' }));
}

/** `wanted`, or the nearest name that no branch has, nor any of `alsoTaken`. */
export function freeBranchName(repo: string, wanted: string, alsoTaken: readonly string[] = []): string {
  const listing = userGit(repo)(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']).lines;
  return freeBranchAmong([...listing, ...alsoTaken], wanted);
}

/** Puts a checkout on a new branch that begins at its HEAD. */
export function startBranch(checkout: string, name: string): void {
  userGit(checkout)(['branch', '--no-track', '--', name]);
  attachHead(checkout, name);
}

/** Returns whether all are gone. git keeps one that is checked out. */
export function deleteBranches(repo: string, names: readonly string[]): boolean {
  return tryGit(repo, ['branch', '-q', '-D', '--', ...names]).code === 0;
}

/** Makes a branch or moves it, unless it is checked out. Gives git's error. */
export function forceBranch(repo: string, name: string, commit: string): string | undefined {
  const { code, stderr } = tryGit(repo, ['branch', '-q', '-f', '--no-track', name, commit]);
  return code ? stderr : undefined;
}

/** Those of these branches that contain `commit`, or that are merged into it, in the order of their names. */
export function branchesAmong(
  repo: string,
  names: readonly string[],
  relation: 'contains' | 'merged',
  commit: string,
): { branch: string; tip: string }[] {
  const args = ['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', `--${relation}`, commit];
  const refs = names.map((name) => `refs/heads/${name}`);
  const lines = refs.length ? tryGit(repo, [...args, ...refs]).lines : [];
  return lines.map((line) => line.split(' ')).map(([branch = '', tip = '']) => ({ branch, tip }));
}

/** Local and remote branches by their short names, each with the subject of its tip. The newest come first. */
export function recentBranches(repo: string): { name: string; subject: string }[] {
  const args = [
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(symref)%00%(refname:lstrip=2)%00%(subject)',
    'refs/heads',
    'refs/remotes',
  ];
  const rows = userGit(repo)(args).lines.map((line) => line.split('\0'));
  return rows.flatMap(([symref, name = '', subject = '']) => (symref ? [] : { name, subject }));
}
