import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commitIndex } from '../../data/git/commit';
import { commitsPatch, type FileChange, fileAt, fileChanges } from '../../data/git/commits';
import { resetSubmodules } from '../../data/git/fill-submodules';
import { stageAll } from '../../data/git/index-entries';
import { holdersOf } from '../../data/git/refs';
import { inspectTarget, readHead, unfinishedOperation } from '../../data/git/repo';
import { newFiles, uncommittedPaths } from '../../data/git/status';
import { cleanCheckout, forceCheckOut, quitOperation, rebase, squash } from '../../data/git/worktree-edits';
import { addDetachedWorktree, checkOutFiles, removeWorktree } from '../../data/git/worktrees';
import { makeFolder, moveFolder, readText, remove, writePrivate } from '../../data/os/files';
import { killProcessTree } from '../../data/os/processes';
import { readConfig } from '../../data/store/config';
import { leasedPort, leasePorts } from '../../data/store/ports';
import { readProvided } from '../../data/store/provided';
import { makeWorktreeFolder, worktreeFolder, worktreeFolders } from '../../data/store/worktree-folder';
import type { Target } from '../../domain/agent';
import { oneLine } from '../../domain/text';
import { sortIgnored } from './own-files';
import { type Preparation, prepareWorktree } from './prepare-worktree';
import { among } from './provided';

/** Holds what is too large for a prompt. It ignores itself, and is emptied before each agent. */
const NOTES = '.mission-control';

type RunPreparation = Omit<Preparation, 'owner'> & { tag: string };

/** A run that was begun by an earlier release keeps its worktree where it is. */
export function worktreePath(root: string, project: string, name: string): string {
  const existing = worktreeFolders(root, project).find((folder) => existsSync(join(folder, name)));
  return join(existing ?? worktreeFolder(root, project), name);
}

/**
 * Where the agents that a run manages take turns. Its HEAD is detached, so no branch holds a commit that has not passed.
 * Its files are overwritten unseen: what an agent did here is in that agent's checkpoints.
 */
export class RunWorktree {
  readonly path: string;
  readonly target: Target;

  /** Makes it, unless it is there. A new one has no files until `prepare` or `checkOut`. */
  constructor(root: string, project: string, name: string, commit: string) {
    this.path = worktreePath(root, project, name);
    if (!existsSync(this.path)) makeWorktreeFolder(root, dirname(this.path));
    this.target = addDetachedWorktree(project, this.path, commit);
  }

  /** A file of ours in the worktree's git folder, where no sandbox can write. */
  privateFile(name: string): string {
    return join(this.target.gitDir, `mission-control-${name}`);
  }

  /** Ends what a killed git, or an agent, left half done. Call it only while nothing else works here. */
  tidy(): void {
    for (const lock of ['index.lock', 'HEAD.lock']) remove(join(this.target.gitDir, lock));
    const operation = unfinishedOperation(this.target);
    if (operation) quitOperation(this.path, operation);
    remove(join(this.path, NOTES));
  }

  /** Runs the project's set-up, unless it has run here. */
  async prepare(commit: string, preparation: RunPreparation): Promise<void> {
    if (!readProvided(this.target)) await this.prepareAt(commit, preparation);
  }

  async prepareAt(commit: string, preparation: RunPreparation): Promise<void> {
    // The set-up of a killed engine may still be running, and what an earlier one started holds the ports.
    await killProcessTree({ tag: preparation.tag });
    this.tidy();
    checkOutFiles(this.target, inspectTarget(this.target.project));
    this.checkOut(commit);
    // `setup` expects a fresh clone, and may fail on what it made the last time.
    cleanCheckout(this.path);
    writePrivate(this.privateFile('prepared-at'), commit);
    const port = leasedPort(this.path) ?? (await leasePorts(this.path, readConfig(preparation.root).ports));
    await prepareWorktree(this.target, { ...preparation, owner: { id: this.path, port } });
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
    forceCheckOut(this.path, commit);
    cleanCheckout(this.path, newFiles(this.path).filter(among(this.provided())));
    resetSubmodules(this.path);
  }

  /** Makes the commits after `from` up to `to` again on `onto`, and gives the last. It fails at a conflict. */
  rebase(from: string, to: string, onto: string): string {
    if (from === to) return onto;
    if (from === onto) return to;
    rebase(this.path, from, to, onto);
    return this.head();
  }

  /** Checks out `onto`, and stages on it all that `commit` adds, with conflict markers. */
  squash(commit: string, onto: string): ReturnType<typeof squash> {
    this.checkOut(onto);
    return squash(this.path, commit);
  }

  /** git would stage a new repo as a link, and checks would pass on files that the commit lacks. So it is flattened. */
  stageAll(): void {
    const flattened = new Set(this.provided());
    for (;;) {
      const repo = newFiles(this.path).find((file) => file.endsWith('/') && !flattened.has(file));
      if (!repo) break;
      flattened.add(repo);
      remove(join(this.path, repo, '.git'));
    }
    stageAll(this.path);
  }

  /** Commits the index on `parent`, which is HEAD. With nothing staged it returns `parent`. */
  commit(parent: string, subject: string): string {
    if (!this.changes(parent).length) return parent;
    commitIndex(this.path, oneLine(subject, 120));
    return this.head();
  }

  /** Writes a file for the next agent, and returns its path in the worktree. */
  leaveNote(name: string, text: string): string {
    writeFileSync(join(makeFolder(join(this.path, NOTES)), '.gitignore'), '*\n');
    writeFileSync(join(this.path, NOTES, name), text);
    return `${NOTES}/${name}`;
  }

  /** A person may have worked in it, and a run that is cancelled leaves there what its agent had done. */
  hasOwnWork(): boolean {
    return !uncommittedPaths(this.path, 'all').every(among(this.provided())) || !holdersOf(this.path, 'HEAD');
  }

  /** With `folder`, the ignored files that may be the only copy are first moved there. Gives their names. */
  remove(folder?: string): string[] {
    const isOurs = among([NOTES, ...this.provided()]);
    const own = folder ? sortIgnored(this.path).own.filter((file) => !isOurs(file)) : [];
    for (const file of own.map((each) => each.replace(/\/$/, '')))
      moveFolder(join(this.path, file), join(folder ?? '', file));
    removeWorktree(this.target);
    return own;
  }

  /** From one commit to another, or else to the index. */
  changes(from: string, to?: string): FileChange[] {
    return fileChanges(this.path, from, to);
  }

  diff(from: string, to: string, ...paths: string[]): string {
    return commitsPatch(this.path, from, to, ...paths);
  }

  /** Empty where the commit has no such file. */
  fileAt(commit: string, path: string): string {
    return fileAt(this.path, commit, path);
  }

  private head(): string {
    return readHead(this.path).head ?? '';
  }
}
