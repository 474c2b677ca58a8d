import { appendFileSync, copyFileSync, existsSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import { linkStatOf, listFolder, makeFolder, remove } from '../os/files';
import { ignoresCase } from '../os/folder-view';
import type { CommitDraft } from './commit';
import { AS_US, anyExit, type Git, nulSeparated, userGit, withVariables } from './git';
import { configuredHooks } from './hooks';
import { packTree, unpack } from './objects';
import { absoluteUrl } from './remotes';
import { LIST_SETTINGS, type Setting, Settings, settingsFile } from './settings';
import { storeGit, type Tree, type TreeStore } from './trees/tree';
import { copyFilterKeys } from './worktrees';

/**
 * The repo of a prepared copy. It is a repo of its own, so that what runs in it leaves nothing in the user's. It reads
 * their objects, and has their refs and settings.
 */

/** What a copy takes from the user's repo. */
export interface Origin {
  repo: Target;
  settings: Settings;
  /** For each ref: its id, its name and, for a symbolic one, the ref that it names. */
  refs: string[][];
}

/** The settings that describe the user's own folder and its layout. */
const NOT_COPIED =
  /^(include(if)?\.|extensions\.(?!partialclone)|index\.|feature\.|submodule\.|core\.(repositoryformatversion|bare|worktree|filemode|symlinks|ignorecase|ignorestat|checkstat|trustctime|sparse\w+|hookspath)$)/;
/** A global setting holds in the copy too, unless it was included for the user's folder alone, as these often are. */
const FOR_COMMITS = /^(user|author|committer|commit|filter|lfs)\.|^core\.(autocrlf|eol|\w+file)$/;
const LIST_UNTRACKED = ['ls-files', '-z', '--others', '--directory'];
const OUR_SETTINGS = {
  'core.filemode': 'true',
  'core.fsmonitor': 'false',
  'core.splitindex': 'false',
  'core.untrackedcache': 'false',
  'core.sparsecheckout': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** undefined for a repo that is gone. */
export function readOrigin(repo: Target): Origin | undefined {
  if (!existsSync(repo.commonDir)) return undefined;
  const folder = existsSync(repo.project) ? repo.project : repo.commonDir;
  const list = ['for-each-ref', '--format=%(objectname) %(refname) %(symref)'];
  const places = ['refs/heads', 'refs/remotes', 'refs/tags'];
  const { lines, beside } = userGit(folder)([...list, ...places], { beside: LIST_SETTINGS });
  return { repo, settings: new Settings(beside), refs: lines.map((line) => line.split(' ')) };
}

/** `alreadyHeld` are the settings that the copy has by itself. With them given, it gets all that it lacks. */
function inherited({ repo, settings }: Origin, mayPush: boolean, alreadyHeld?: Settings): Omit<Setting, 'scope'>[] {
  const isLacking = ({ key, value }: Setting): boolean =>
    alreadyHeld?.entries.every((held) => held.key !== key || held.value !== value || held.scope === 'local') ?? false;
  const isCopied = ({ scope, key, value }: Setting): boolean =>
    !NOT_COPIED.test(key) &&
    (['local', 'worktree'].includes(scope) || FOR_COMMITS.test(key) || isLacking({ scope, key, value })) &&
    (mayPush || !key.endsWith('.pushurl'));
  const copied = settings.entries.filter(isCopied).map(({ key, value }) => ({
    key,
    value: /^remote\..+\.(push)?url$/.test(key) ? absoluteUrl(repo.project, value) : value,
  }));
  // No hook or check may publish a commit that has not passed.
  const barred = mayPush
    ? []
    : settings.remotes().map((name) => ({ key: `remote.${name}.pushurl`, value: '/dev/null' }));
  const storage = absoluteUrl(repo.commonDir, settings.get('lfs.storage') ?? 'lfs');
  // These are about the user's own checkout.
  const afterwards = configuredHooks(settings, ['post-commit', 'post-checkout']);
  const turnedOff = afterwards.map(({ key }) => ({ key: key.replace(/event$/, 'enabled'), value: 'false' }));
  return [...copied, ...barred, ...turnedOff, { key: 'lfs.storage', value: storage }];
}

export class CopyRepo {
  readonly path: string;
  readonly gitDir: string;
  /** The index that says which files are unchanged. It lies outside the copy, where no command can tamper with it. */
  private readonly index: string;
  private readonly git: Git;

  constructor(path: string, index: string) {
    this.path = path;
    this.gitDir = join(path, '.git');
    this.index = index;
    // Named outright, since git would look in the folders above if a command had deleted it.
    this.git = withVariables(userGit(path), { GIT_DIR: this.gitDir, GIT_WORK_TREE: path });
  }

  /** Makes the git folder anew, but for its submodules' repos. */
  renew(origin: Origin | undefined, objectFormat: string): void {
    const { gitDir } = this;
    if (!linkStatOf(gitDir)?.isDirectory()) remove(gitDir);
    for (const name of listFolder(gitDir)) if (name !== 'modules') remove(join(gitDir, name));
    for (const name of ['objects/info', 'objects/pack', 'refs/heads', 'refs/tags', 'info'])
      makeFolder(join(gitDir, name));
    writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/main\n');
    this.configure(origin, objectFormat);
    if (!origin) return;
    const { repo, refs } = origin;
    writeFileSync(join(gitDir, 'objects/info/alternates'), `${join(repo.commonDir, 'objects')}\n`);
    this.writeFile('packed-refs', refs.map(([id, name, link]) => (link ? '' : `${id} ${name}\n`)).join(''));
    for (const [, name = '', link] of refs) if (link) this.writeFile(name, `ref: ${link}\n`);
    for (const name of ['shallow', 'info/attributes']) {
      if (existsSync(join(repo.commonDir, name))) copyFileSync(join(repo.commonDir, name), join(gitDir, name));
    }
    copyFilterKeys(repo, gitDir);
  }

  configure(origin: Origin | undefined, objectFormat: string, { hooks = '', mayPush = false } = {}): void {
    const own = {
      ...OUR_SETTINGS,
      'core.repositoryformatversion': objectFormat === 'sha1' ? '0' : '1',
      ...(objectFormat !== 'sha1' && { 'extensions.objectformat': objectFormat }),
      'core.ignorecase': String(ignoresCase(this.path)),
      ...(hooks && { 'core.hookspath': hooks }),
    };
    const settings = Object.entries(own).map(([key, value]) => ({ key, value }));
    const users = origin ? inherited(origin, mayPush, hooks ? new Settings(this.path) : undefined) : [];
    this.writeFile('config', settingsFile([...users, ...settings]));
  }

  /** Writes a file of its git folder. */
  writeFile(name: string, text: string): void {
    makeFolder(join(this.gitDir, name, '..'));
    writeFileSync(join(this.gitDir, name), text);
  }

  /** Lets it read these objects too, for as long as their folder stays. */
  borrow({ objects }: Pick<Tree, 'objects'>): void {
    appendFileSync(join(this.gitDir, 'objects/info/alternates'), `${objects}\n`);
  }

  /** Takes in what `tree` adds to the tree `known`, and nothing else of `source`. */
  receive(source: TreeStore, tree: string, known: string | undefined): void {
    this.git(['index-pack', '--stdin'], { input: packTree(storeGit(source), tree, known ? [known] : []) });
  }

  /** Gives the user's repo what `tree` adds to the tree `known`. */
  send({ commonDir }: Target, tree: string, known: string): void {
    unpack(userGit(commonDir), packTree(this.git, tree, [known]));
  }

  /** A commit that stands in for one that is not made yet. */
  standIn(tree: string, parent: string | undefined): string {
    const parents = parent ? ['-p', parent] : [];
    return this.git([...AS_US, 'commit-tree', '-m', 'chore: add the work to check', ...parents, tree]).text;
  }

  setHead(commit: string, branch: string | undefined): void {
    if (branch) this.writeFile(`refs/heads/${branch}`, `${commit}\n`);
    this.writeFile('HEAD', branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`);
  }

  /**
   * Makes the tracked files those of HEAD. With `rewritesAll`, also those that look unchanged. Gives its entries,
   * and the untracked paths, where a folder ends in a slash.
   */
  checkOut(rewritesAll = false): { entries: string[]; untracked: string[] } {
    const env = { GIT_INDEX_FILE: this.index };
    remove(`${this.index}.lock`);
    if (rewritesAll) remove(this.index);
    // Twice as quick as `read-tree --reset -u`, since it looks at the files in several threads.
    this.git(['checkout', '-q', '--force', '--no-recurse-submodules'], { env });
    const listed = this.git(['ls-files', '-z', '--stage'], { env, beside: LIST_UNTRACKED });
    // With its time, which git needs to spot a file that changes in the second that it was written.
    const { atime, mtime } = statSync(this.index);
    copyFileSync(this.index, join(this.gitDir, 'index'));
    utimesSync(join(this.gitDir, 'index'), atime, mtime);
    return { entries: nulSeparated(listed), untracked: nulSeparated(listed.beside) };
  }

  /** What has happened since `checkOut`. `isEdited` is about what the next one would undo: tracked files and refs. */
  sinceCheckOut(): { untracked: string[]; isEdited: boolean } {
    const env = { GIT_INDEX_FILE: this.index };
    const hasNewRefs =
      existsSync(join(this.gitDir, 'FETCH_HEAD')) || listFolder(join(this.gitDir, 'refs/tags')).length > 0;
    const diff = ['diff', '--name-only', '--ignore-submodules', '--no-ext-diff'];
    const listed = this.git(diff, { env, beside: LIST_UNTRACKED, replaces: this.index });
    return { untracked: nulSeparated(listed.beside), isEdited: listed.text !== '' || hasNewRefs };
  }

  /** The variable that makes any git that a command runs leave a trace here. */
  tracing(): Record<string, string> {
    return { GIT_TRACE2: join(this.gitDir, 'trace') };
  }

  wasTraced(): boolean {
    return existsSync(join(this.gitDir, 'trace'));
  }

  /** Stages `tree` with what was since changed in its files, whatever a hook has staged or unstaged. Gives that tree. */
  stageEdits(tree: string): string {
    remove(join(this.gitDir, 'index.lock'));
    this.git(['read-tree', '--reset', '-i', tree]);
    return this.git(['add', '-u'], { next: ['write-tree'] }).text;
  }

  /** The command that commits what is staged, and so runs the hooks. The commit is signed later, in the user's repo. */
  commitCommand(message: string): string[] {
    this.writeFile('MESSAGE', `${message}\n`);
    const flags = ['--quiet', '--allow-empty', '--no-gpg-sign', '--cleanup=whitespace'];
    return ['git', 'commit', ...flags, `--file=${join(this.gitDir, 'MESSAGE')}`];
  }

  lastCommit(): CommitDraft {
    const format = '--format=%T%x00%P%x00%ad%x00%cd%x00%B%x00';
    const args = ['log', '-1', '--no-show-signature', '--no-notes', '--date=raw', format, 'HEAD', '--'];
    const [tree = '', parents = '', authored = '', committed = '', message = ''] = nulSeparated(
      this.git(args, { allow: anyExit }),
    );
    const dates = { GIT_AUTHOR_DATE: authored, GIT_COMMITTER_DATE: committed };
    return { tree, parents: parents.split(' '), message, dates };
  }
}
