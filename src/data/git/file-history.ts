import { Refusal } from '../../domain/refusal';
import { blockUntil } from '../os/waiting';
import { authorGit, makeCommit } from './commit';
import { anyExit, type Git, type GitResult, userGit } from './git';

const INDEX_WAIT_MS = 2000;

/** The versions of one small file in a repo, and commits that change it alone. It touches no working file. */
export class FileHistory {
  private readonly repo: string;
  private readonly path: string;
  private readonly maxBytes: number;
  private readonly git: Git;
  private readonly answers = new Map<string, GitResult>();

  constructor(repo: string, path: string, maxBytes: number) {
    this.repo = repo;
    this.path = path;
    this.maxBytes = maxBytes;
    this.git = userGit(repo);
  }

  blobAt(commit: string | undefined): string | undefined {
    if (!commit) return undefined;
    const [mode, , blob, size] = this.entryAt(commit);
    if (!mode || (mode.startsWith('100') && Number(size) <= this.maxBytes)) return blob;
    throw new Refusal(
      'bad_file',
      `${this.path} in commit ${commit.slice(0, 7)} is not a plain file of at most ${this.maxBytes} bytes.`,
      'Commit a plain, shorter file in its place.',
    );
  }

  /** The blob as a checkout would hold it, with the line ends that the repo's attributes ask for. */
  bytesOf(blob: string): Buffer {
    return this.askOnce('cat-file', '--filters', `--path=${this.path}`, blob).bytes;
  }

  blobOf(text: string, { store }: { store: boolean }): string {
    const args = ['-c', 'core.safecrlf=false', 'hash-object', ...(store ? ['-w'] : []), `--path=${this.path}`];
    return this.git([...args, '--stdin'], { input: text }).text;
  }

  /** A commit with its first parent's files and this version, or the parent's own where `blob` is undefined. */
  commitOn(parents: (string | undefined)[], blob: string | undefined, message: string): string {
    const tree = blob ? this.treeWith(parents[0], this.path.split('/'), blob) : `${parents[0]}^{tree}`;
    const draft = { tree, parents: parents.filter((parent) => parent !== undefined), message };
    return makeCommit(this.repo, draft, authorGit(this.repo));
  }

  /** Gives the index the version that `commit` has. */
  stage(commit: string): void {
    const [mode, , blob] = this.entryAt(commit);
    const args = ['update-index', '--add', '--cacheinfo', `${mode},${blob},${this.path}`];
    // An editor's `git status` holds the index for a moment.
    if (!blockUntil(() => this.git(args, { allow: anyExit }).code === 0, INDEX_WAIT_MS)) this.git(args);
  }

  /** Whether `to` has the files of `from`, apart from this one. No `from` stands for no files. */
  isOnlyDifference(from: string | undefined, to: string): boolean {
    if (from === to) return true;
    if (!from) return this.git(['ls-tree', '-r', '--name-only', to]).text === this.path;
    const args = ['diff-tree', '-r', '--quiet', '--ignore-submodules=none', from, to, '--', `:(exclude)${this.path}`];
    return this.git(args, { allow: (code) => code === 1 }).code === 0;
  }

  /** Whether a commit on the way to `head` changes it, and no remote has that commit. */
  hasUnpushedChange(head: string): boolean {
    return this.isChanged(head, ['--remotes']);
  }

  /** The same for a commit that only branches with one of these names hold, here or on a remote. */
  isChangedOnlyOn(head: string, branches: readonly string[]): boolean {
    const but = (prefix: string): string[] => branches.map((name) => `--exclude=${prefix}${name}`);
    return this.isChanged(head, [...but(''), '--branches', ...but('*/'), '--remotes']);
  }

  private isChanged(head: string, known: string[]): boolean {
    return this.git(['rev-list', '-n1', head, '--not', ...known, '--', this.path]).text !== '';
  }

  /** For questions about objects by their ids, whose answers never change. */
  private askOnce(...args: string[]): GitResult {
    const result = this.answers.get(args.join(' ')) ?? this.git(args);
    this.answers.set(args.join(' '), result);
    return result;
  }

  /** Its mode, type, id and size. */
  private entryAt(commit: string): string[] {
    return this.askOnce('ls-tree', '-l', commit, '--', this.path).text.split(/\s+/);
  }

  private treeWith(tree: string | undefined, [name, ...rest]: string[], blob: string): string {
    // latin1 carries names in any encoding through unchanged.
    const entries = tree ? this.askOnce('ls-tree', '-z', tree).bytes.toString('latin1').split('\0').slice(0, -1) : [];
    const old = entries.find((entry) => entry.slice(entry.indexOf('\t') + 1) === name);
    const [mode = '100644', type, id] = old?.split(/\s/) ?? [];
    if (rest.length && type && type !== 'tree')
      throw new Refusal('bad_file', `${name} is not a folder in git.`, `Make room for ${this.path}, then try again.`);
    const entry = rest.length ? `040000 tree ${this.treeWith(id, rest, blob)}` : `${mode} blob ${blob}`;
    const listing = [...entries.filter((other) => other !== old), `${entry}\t${name}`, ''].join('\0');
    return this.git(['mktree', '-z', '--missing'], { input: Buffer.from(listing, 'latin1') }).text;
  }
}
