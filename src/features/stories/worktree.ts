import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Preparation, prepareWorktree } from '../../core/checkout/prepare-worktree';
import { among } from '../../core/checkout/provided';
import { fileAt, treeOf } from '../../data/git/commits';
import { resetSubmodules } from '../../data/git/fill-submodules';
import { anyExit, type Git, type GitOptions, type GitResult, nulSeparated, userGit } from '../../data/git/git';
import { inspectTarget, readHead, unfinishedOperation } from '../../data/git/repo';
import { cleanCheckout, literalPattern } from '../../data/git/status';
import { addDetachedWorktree, checkOutFiles } from '../../data/git/worktrees';
import { makeFolder, readText, remove, writePrivate } from '../../data/os/files';
import { readProvided } from '../../data/store/provided';
import { makeWorktreeFolder, worktreeFolder, worktreeFolders } from '../../data/store/worktree-folder';
import type { Target } from '../../domain/agent';

/** Holds what is too large for a prompt. It ignores itself, and is emptied before each stage. */
export const NOTES = '.mission-control';
const PLAIN_DIFF = ['diff', '--no-color', '--no-ext-diff', '--no-textconv', '--no-renames', '--no-relative'];
const NO_IDENTITY = ['-c', 'user.name=mission-control', '-c', 'user.email=mission-control@localhost'];

export interface FileChange {
  /** A, M, D or T. */
  how: string;
  path: string;
}

/** A run that was begun by an earlier release keeps its worktree where it is. */
export function worktreePath(root: string, project: string, name: string): string {
  const existing = worktreeFolders(root, project).find((folder) => existsSync(join(folder, name)));
  return join(existing ?? worktreeFolder(root, project), name);
}

/** Where the agents of a run's stages work. Its HEAD is detached, so the run's branch never holds a commit that has not passed. */
export class Worktree {
  readonly path: string;
  readonly target: Target;
  readonly git: Git;
  private identity: string[] | undefined;

  /** Makes it, unless it is there. A new one has no files until `prepare` or `checkOut`. */
  constructor(root: string, project: string, name: string, commit: string) {
    this.path = worktreePath(root, project, name);
    if (!existsSync(this.path)) makeWorktreeFolder(root, dirname(this.path));
    this.target = addDetachedWorktree(project, this.path, commit);
    this.git = userGit(this.path);
  }

  /** A file of ours in the worktree's git folder, where no sandbox can write. */
  privateFile(name: string): string {
    return join(this.target.gitDir, `mission-control-${name}`);
  }

  head(): string {
    return readHead(this.path).head ?? '';
  }

  /** Ends what a killed git, or an agent, left half done. Call it only while nothing else works here. */
  tidy(): void {
    for (const lock of ['index.lock', 'HEAD.lock']) remove(join(this.target.gitDir, lock));
    const operation = unfinishedOperation(this.target);
    if (operation) this.git([operation, '--quit']);
    remove(join(this.path, NOTES));
  }

  /** Runs the project's set-up, unless it has run here. */
  async prepare(commit: string, preparation: Preparation): Promise<void> {
    if (!readProvided(this.target)) await this.prepareAt(commit, preparation);
  }

  async prepareAt(commit: string, preparation: Preparation): Promise<void> {
    this.tidy();
    checkOutFiles(this.target, inspectTarget(this.target.project));
    this.checkOut(commit);
    // `setup` expects a fresh clone, and may fail on what it made the last time.
    cleanCheckout(this.path, ['-ffdxq']);
    writePrivate(this.privateFile('prepared-at'), commit);
    await prepareWorktree(this.target, preparation);
  }

  preparedAt(): string | undefined {
    return readText(this.privateFile('prepared-at'));
  }

  /** What we put into it. A folder ends in a slash. */
  provided(): string[] {
    const { ignored = [], untracked = [] } = readProvided(this.target) ?? {};
    return [...ignored, ...untracked];
  }

  /** Leaves this commit's files, what we put into it, and what git ignores. */
  checkOut(commit: string): void {
    this.tidy();
    this.git(['checkout', '-q', '-f', '--detach', '--no-recurse-submodules', commit]);
    const isProvided = among(this.provided());
    const untracked = nulSeparated(this.git(['ls-files', '-z', '--others', '--exclude-standard']));
    const kept = untracked.filter(isProvided);
    cleanCheckout(this.path, ['-ffdq', ...kept.map((path) => `--exclude=${literalPattern(path)}`)]);
    resetSubmodules(this.path);
  }

  /** Writes a file for the next agent, and returns its path in the worktree. */
  leaveNote(name: string, text: string): string {
    writeFileSync(join(makeFolder(join(this.path, NOTES)), '.gitignore'), '*\n');
    writeFileSync(join(this.path, NOTES, name), text);
    return `${NOTES}/${name}`;
  }

  /** git as the user, or as us on a machine that has no name for them. */
  asAuthor(args: string[], options?: GitOptions): GitResult {
    this.identity ??= this.git(['var', 'GIT_COMMITTER_IDENT'], { allow: anyExit }).code ? NO_IDENTITY : [];
    return this.git([...this.identity, ...args], options);
  }

  /** `range` is two commits, or `--cached` and one. */
  changes(...range: string[]): FileChange[] {
    const fields = nulSeparated(this.git([...PLAIN_DIFF, '-z', '--name-status', ...range, '--']));
    return fields.flatMap((how, at) => (at % 2 ? [] : [{ how, path: fields[at + 1] ?? '' }]));
  }

  diff(from: string, to: string, ...paths: string[]): string {
    return this.git(['--literal-pathspecs', ...PLAIN_DIFF, from, to, '--', ...paths]).text;
  }

  treeOf(commit: string): string {
    return treeOf(this.path, commit);
  }

  /** Empty where the commit has no such file. */
  fileAt(commit: string, path: string): string {
    return fileAt(this.path, commit, path);
  }
}
