import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isInstalled, literalPattern } from '../../core/checkout/reset-copy';
import { LOCKFILES } from '../../core/checks/scratch-copy';
import { resetSubmodules } from '../../data/git/fill-submodules';
import {
  anyExit,
  type Git,
  type GitOptions,
  type GitResult,
  nulJoined,
  nulSeparated,
  userGit,
} from '../../data/git/git';
import { type Preparation, prepareWorktree } from '../../data/git/prepare-worktree';
import { ignoredFiles, inspectTarget, readHead, unfinishedOperation } from '../../data/git/repo';
import { addDetachedWorktree, checkOutFiles } from '../../data/git/worktrees';
import { linkStatOf, makeFolder, readText, realPath, remove, writePrivate } from '../../data/os/files';
import { worktreeFolder, worktreeFolders } from '../../data/store/worktree-folder';
import type { Target } from '../../domain/agent';
import { isAtOrUnder } from '../../domain/checkpoint';

/** Holds what is too large for a prompt. It ignores itself, and is emptied before each stage. */
const NOTES = '.mission-control';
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

export function isAncestor(git: Git, older: string, newer: string): boolean {
  return git(['merge-base', '--is-ancestor', older, newer], { allow: anyExit }).code === 0;
}

/** Where stages work. Its HEAD is detached, so the run's branch never holds a commit that has not passed. */
export class Worktree {
  readonly path: string;
  readonly target: Target;
  readonly git: Git;
  private identity: string[] | undefined;

  /** Makes it, unless it is there. A new one has no files until `prepare` or `checkOut`. */
  constructor(root: string, project: string, name: string, commit: string) {
    this.path = worktreePath(root, project, name);
    this.target = addDetachedWorktree(root, project, this.path, commit);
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

  /** Runs the project's set-up, once. */
  async prepare(commit: string, preparation: Preparation): Promise<void> {
    if (existsSync(this.privateFile('ready'))) return;
    this.tidy();
    checkOutFiles(this.target, inspectTarget(this.target.project));
    this.checkOut(commit);
    await prepareWorktree(this.target.project, this.path, preparation);
    // A link that is named node_modules is not ignored by the pattern `node_modules/`.
    const untracked = (...flags: string[]): string[] =>
      nulSeparated(this.git(['ls-files', '-z', '--others', '--exclude-standard', ...flags]));
    const packages = untracked('--directory').filter(isInstalled);
    const files = untracked().filter((path) => !packages.some((folder) => path.startsWith(folder)));
    writePrivate(this.privateFile('lockfiles'), this.lockfilesAt(commit));
    writePrivate(this.privateFile('untracked'), nulJoined([...packages, ...files]));
    writePrivate(this.privateFile('ready'), nulJoined(ignoredFiles(this.path)));
  }

  private lockfilesAt(commit: string): string {
    return this.git(['ls-tree', commit, '--', ...LOCKFILES]).text;
  }

  /** Runs the set-up again if this commit asks for other packages than the one that it last ran on. */
  async prepareAgain(commit: string, preparation: Preparation): Promise<void> {
    if (readText(this.privateFile('lockfiles')) !== this.lockfilesAt(commit)) this.forgetSetUp();
    await this.prepare(commit, preparation);
  }

  /** The next `prepare` runs the set-up again. */
  forgetSetUp(): void {
    for (const name of ['ready', 'untracked']) remove(this.privateFile(name));
  }

  private listIn(name: string): string[] {
    return readText(this.privateFile(name))?.split('\0').filter(Boolean) ?? [];
  }

  /** What the set-up added and git does not ignore. A folder ends in a slash. */
  setUpFiles(): string[] {
    return this.listIn('untracked');
  }

  /** Leaves this commit's files, and what was set up or installed. Any other ignored file could make a check pass only here. */
  checkOut(commit: string): void {
    this.tidy();
    this.git(['checkout', '-q', '-f', '--detach', '--no-recurse-submodules', commit]);
    this.git(['clean', '-ffdq', ...this.setUpFiles().map((path) => `--exclude=${literalPattern(path)}`)]);
    resetSubmodules(this.path);
    const setUp = this.listIn('ready');
    const holds = (folder: string, path: string): boolean => folder.endsWith('/') && path.startsWith(folder);
    const isKept = (path: string): boolean =>
      isInstalled(path) || setUp.some((kept) => kept === path || holds(kept, path) || holds(path, kept));
    for (const path of ignoredFiles(this.path)) if (!isKept(path)) remove(join(this.path, path));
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
    return this.git(['rev-parse', `${commit}^{tree}`]).text;
  }

  /** Empty for anything but a plain file. */
  textOf(path: string): string {
    const file = join(this.path, path);
    return linkStatOf(file)?.isFile() ? readFileSync(file, 'utf8') : '';
  }

  /** Changes or adds a file until the next `checkOut`. It never writes through a link. */
  rewrite(path: string, change: (text: string) => string): void {
    const file = join(this.path, path);
    if (linkStatOf(file)?.isFile() === false || !isAtOrUnder(realPath(dirname(file)), this.path)) return;
    makeFolder(dirname(file));
    writeFileSync(file, change(this.textOf(path)), { mode: 0o755 });
  }

  /** Empty where the commit has no such file. */
  fileAt(commit: string, path: string): string {
    return new TextDecoder().decode(this.git(['cat-file', 'blob', `${commit}:${path}`], { allow: anyExit }).bytes);
  }
}
