import { spawnSync } from 'node:child_process';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { blobOf, type Change, isGitlink } from '../../domain/checkpoint';
import { Refusal } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { logCall } from '../os/debug-log';
import { readEnd, withScratch } from '../os/files';
import { anyExit, nulSeparated, userGit, withoutRepoVariables } from './git';
import type { ScratchRepo } from './merge/scratch';
import { readHead } from './repo';
import { entryOf } from './trees/compare';
import { indexInfo } from './trees/edit';
import { copyIndex } from './trees/seed';
import { storeGit } from './trees/tree';

/** Commits as the user: with their identity, hooks and signing. */

export interface CommitRequest {
  /** The commit that it goes on top of. */
  head: string;
  /** Their blobs must be in the repo: see `exportBlobs`. */
  changes: readonly Change[];
  message: string;
}

export interface Committed {
  commit: string;
  /** Where hooks made the commit differ from what was asked for. */
  hookChanges: Change[];
}

export function hasIdentity(path: string): boolean {
  return ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].every(
    (name) => !userGit(path)(['var', name], { allow: anyExit }).code,
  );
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

function changesFrom(path: string, tree: string, commit: string): Change[] {
  const fields = nulSeparated(userGit(path)(['diff-tree', '-r', '-z', '--no-renames', tree, commit]));
  return fields.flatMap((line, at) => {
    const [fromMode, toMode, fromId, toId] = line.slice(1).split(' ');
    return at % 2 ? [] : { path: fields[at + 1] ?? '', from: entryOf(fromMode, fromId), to: entryOf(toMode, toId) };
  });
}

/**
 * Not through `userGit`, which turns hooks off and hands our locks on: a signing agent that git starts would hold them
 * for good. The output goes to a file, since such a process would also keep a pipe open.
 */
function runCommit(
  cwd: string,
  index: string,
  scratch: string,
  message: string,
): { status: number | null; output: string } {
  const [messageFile, outputFile] = [join(scratch, 'message'), join(scratch, 'output')];
  writeFileSync(messageFile, `${message}\n`);
  const args = ['commit', '--quiet', '--cleanup=whitespace', `--file=${messageFile}`];
  const env = { ...withoutRepoVariables(process.env), GIT_INDEX_FILE: index };
  const [fd, logEnd] = [openSync(outputFile, 'w'), logCall('git', args, cwd)];
  const { status } = spawnSync('git', args, { cwd, env, stdio: ['ignore', fd, fd] });
  closeSync(fd);
  logEnd(status);
  return { status, output: readEnd(outputFile, 16_384) };
}

function refusedCommit(status: number | null, output: string): Refusal {
  const lines = lastLines(output, 20).map((line) => `  ${line}`);
  // git ends with 1 when a hook does not agree, and with 128 for a failure of its own.
  const [code, cause] =
    status === 1 ? ['hook_refused', 'A git hook refused the commit'] : ['commit_failed', 'git could not commit'];
  return new Refusal(
    code,
    [`${cause}${lines.length ? ':' : '.'}`, ...lines].join('\n'),
    'Mend what it reports, then try again.',
  );
}

/** Commits these changes alone, through an index of its own, as `git commit --only` does. The real one is not touched. */
export function commitChanges(checkout: Target, { head, changes, message }: CommitRequest): Committed | Refusal {
  const { path, gitDir, objectFormat } = checkout;
  return withScratch((scratch) => {
    const [git, index] = [userGit(path), join(scratch, 'index')];
    const env = { GIT_INDEX_FILE: index };
    // A copy knows which files are unchanged, and which a sparse checkout hides.
    copyIndex(gitDir, index);
    git(['read-tree', '--reset', '-i', '--no-recurse-submodules', head], { env });
    git(['update-index', '-z', '--index-info'], { env, input: indexInfo(changes, objectFormat) });
    const tree = git(['write-tree', '--missing-ok'], { env }).text;
    if (readHead(path).head !== head)
      return new Refusal('changed_meanwhile', `The HEAD of ${path} moved.`, 'Try again.');
    const { status, output } = runCommit(path, index, scratch, message);
    const commit = readHead(path).head ?? head;
    // Ctrl-C can end git in a hook that runs after the commit is made.
    if (commit === head || status) return refusedCommit(status, output);
    return { commit, hookChanges: changesFrom(path, tree, commit) };
  });
}

/** The first remote branch that holds the commit. */
export function pushedTo({ path }: Target, commit: string): string | undefined {
  const args = ['for-each-ref', '--count=1', '--format=%(refname:short)', `--contains=${commit}`, 'refs/remotes'];
  return userGit(path)(args, { allow: anyExit }).text || undefined;
}
