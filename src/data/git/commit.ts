import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { Refusal } from '../../domain/refusal';
import type { AtTerminal } from '../../domain/terminal-command';
import { lastLines } from '../../domain/text';
import { duringScratch } from '../os/files';
import { withoutRepoVariables } from './environment';
import { AS_US, type Git, tryGit, userGit } from './git';
import { terminalGit } from './remote-git';

/** Makes commits in the user's repo, with their identity. It runs no hook. */

export interface CommitDraft {
  /** The repo must have it: see `exportTree`. */
  tree: string;
  parents: string[];
  message: string;
  /** The variables that date it, where that is not now. */
  dates?: Record<string, string>;
}

function hasIdentity(path: string): boolean {
  return ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].every((name) => !tryGit(path, ['var', name]).code);
}

const withIdentity = new Set<string>();

/** git as the user, or as us on a machine that has no name for them. */
export function authorGit(path: string): Git {
  const git = userGit(path);
  if (!withIdentity.has(path) && !hasIdentity(path)) return (args, options) => git([...AS_US, ...args], options);
  withIdentity.add(path);
  return git;
}

export function requireIdentity({ path }: Target): void {
  if (hasIdentity(path)) return;
  throw new Refusal(
    'no_identity',
    `git has no identity to commit with in ${path}. Nothing was changed.`,
    'Run `git config --global user.name NAME` and `git config --global user.email ADDRESS`, then try again.',
  );
}

/** As `git commit --cleanup=whitespace` leaves it. */
function tidied(message: string): string {
  return `${message
    .replace(/[ \t\r]+$/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '')}\n`;
}

function commitTree({ tree, parents }: CommitDraft): string[] {
  return ['commit-tree', ...parents.flatMap((parent) => ['-p', parent]), tree];
}

export function makeCommit(repo: string, draft: CommitDraft, git = userGit(repo)): string {
  return git(commitTree(draft), { input: tidied(draft.message), env: draft.dates }).text;
}

/** Commits the index of a worktree of ours, and moves its HEAD. */
export function commitIndex(worktree: string, message: string): void {
  authorGit(worktree)(['commit', '-q', '--cleanup=whitespace', '-m', message]);
}

/** Not through `userGit`, which hands our locks on: a signing agent that git starts would hold them for good. */
export function makeSignedCommit(repo: string, draft: CommitDraft, atTerminal: AtTerminal): Promise<string> {
  return duringScratch(async (scratch) => {
    const file = join(scratch, 'message');
    writeFileSync(file, tidied(draft.message));
    const args = [...commitTree(draft), '--gpg-sign', '-F', file];
    const env = { ...withoutRepoVariables(process.env), ...draft.dates };
    const end = await terminalGit(repo, args, { purpose: 'Signing the commit', env }, atTerminal);
    if (end.status === 0) return end.stdout.trim();
    const lines = lastLines(end.stderr, 10).map((line) => `  ${line}`);
    throw new Refusal(
      'commit_failed',
      ['git could not sign the commit. Nothing was changed.', ...lines].join('\n'),
      'Mend what it reports, then try again. For gpg to ask at a terminal, run `export GPG_TTY=$(tty)` first.',
    );
  });
}
