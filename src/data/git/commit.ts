import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import type { AtTerminal } from '../../domain/terminal-command';
import { lastLines } from '../../domain/text';
import { logCall } from '../os/debug-log';
import { duringScratch } from '../os/files';
import { withoutRepoVariables } from './environment';
import { anyExit, type Git, OUR_EMAIL, OUR_NAME, userGit } from './git';
import type { ScratchRepo } from './merge/scratch';
import { storeGit } from './trees/tree';

/** Makes commits in the user's repo, with their identity. It runs no hook. */

export interface CommitDraft {
  /** The repo must have it: see `exportObjects`. */
  tree: string;
  parents: string[];
  message: string;
  /** The variables that date it, where that is not now. */
  dates?: Record<string, string>;
}

function hasIdentity(path: string): boolean {
  return ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].every(
    (name) => !userGit(path)(['var', name], { allow: anyExit }).code,
  );
}

const withIdentity = new Set<string>();

/** git as the user, or as us on a machine that has no name for them. */
export function authorGit(path: string): Git {
  const git = userGit(path);
  if (!withIdentity.has(path) && !hasIdentity(path))
    return (args, options) => git(['-c', `user.name=${OUR_NAME}`, '-c', `user.email=${OUR_EMAIL}`, ...args], options);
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

/** Copies objects from a scratch repo into the user's. With `--revs`, `lines` are trees and what to leave out of them. */
export function exportObjects(repo: ScratchRepo, lines: readonly string[], ...flags: string[]): void {
  if (!lines.length) return;
  const input = `${lines.join('\n')}\n`;
  const pack = storeGit(repo)(['pack-objects', '-q', '--window=0', '--stdout', ...flags], { input });
  userGit(repo.target.commonDir)(['unpack-objects', '-q'], { input: pack.bytes });
}

export function exportBlobs(repo: ScratchRepo, changes: readonly Change[]): void {
  exportObjects(
    repo,
    changes.flatMap(({ to }) => (to && !isGitlink(to) ? blobOf(to) : [])),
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
    const logEnd = logCall('git', args, repo);
    const end = await atTerminal({ purpose: 'Signing the commit', argv: ['git', ...args], cwd: repo, env });
    logEnd(end.status);
    if (end.status === 0) return end.stdout.trim();
    const lines = lastLines(end.stderr, 10).map((line) => `  ${line}`);
    throw new Refusal(
      'commit_failed',
      ['git could not sign the commit. Nothing was changed.', ...lines].join('\n'),
      'Mend what it reports, then try again. For gpg to ask at a terminal, run `export GPG_TTY=$(tty)` first.',
    );
  });
}
