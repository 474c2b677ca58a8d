import { anyExit, type Git, type GitResult } from '../../data/git/git';
import { HANDOFF_PATH, MAX_HANDOFF_BYTES } from '../../domain/handoff';
import { Refusal } from '../../domain/refusal';

/** Commits of the one file, made without the user's index or working tree. */

export const SUBJECTS = {
  update: 'Update the hand-off',
  join: 'Merge the hand-off',
  /** Never replaced by a later save, since its parent may be all that holds the decisions that left. */
  retire: 'Update the hand-off and retire old decisions',
};
const REPLACEABLE = [SUBJECTS.update, SUBJECTS.join];
const FALLBACK_IDENTITY = ['-c', 'user.name=mission-control', '-c', 'user.email=mission-control@localhost'];

const answers = new WeakMap<Git, Map<string, GitResult>>();

/** For questions about objects by their ids, whose answers never change. */
function cachedGit(git: Git, args: string[]): GitResult {
  const known = answers.get(git) ?? new Map<string, GitResult>();
  const result = known.get(args.join(' ')) ?? git(args);
  answers.set(git, known.set(args.join(' '), result));
  return result;
}

export function resolveCommit(git: Git, ref: string): string | undefined {
  return git(['rev-parse', '-q', '--verify', `${ref}^{commit}`], { allow: anyExit }).text || undefined;
}

export function mergeBase(git: Git, a: string | undefined, b: string | undefined): string | undefined {
  if (!a || !b || a === b) return a && b;
  return git(['merge-base', a, b], { allow: anyExit }).text || undefined;
}

/** The hand-off's blob in a commit. */
export function blobAt(git: Git, commit: string | undefined): string | undefined {
  const entry = commit && cachedGit(git, ['ls-tree', '-l', commit, '--', HANDOFF_PATH]).text;
  if (!entry) return undefined;
  const [mode = '', , blob, size] = entry.split(/\s+/);
  if (mode.startsWith('100') && Number(size) <= MAX_HANDOFF_BYTES) return blob;
  throw new Refusal(
    'bad_file',
    `${HANDOFF_PATH} in commit ${commit.slice(0, 7)} is not a plain file of at most ${MAX_HANDOFF_BYTES} bytes.`,
    'Commit a plain, shorter file in its place.',
  );
}

/** The blob as a checkout would hold it, with the line ends that the repo's attributes ask for. */
export function blobBytes(git: Git, blob: string): Buffer {
  return cachedGit(git, ['cat-file', '--filters', `--path=${HANDOFF_PATH}`, blob]).bytes;
}

export function blobOf(git: Git, text: string, { store }: { store: boolean }): string {
  const args = ['-c', 'core.safecrlf=false', 'hash-object', ...(store ? ['-w'] : []), `--path=${HANDOFF_PATH}`];
  return git([...args, '--stdin'], { input: text }).text;
}

function treeWith(git: Git, tree: string | undefined, [name, ...rest]: string[], blob: string): string {
  // latin1 carries names in any encoding through unchanged.
  const entries = tree ? cachedGit(git, ['ls-tree', '-z', tree]).bytes.toString('latin1').split('\0').slice(0, -1) : [];
  const old = entries.find((entry) => entry.slice(entry.indexOf('\t') + 1) === name);
  const [mode = '100644', type, id] = old?.split(/\s/) ?? [];
  if (rest.length && type && type !== 'tree') {
    throw new Refusal('bad_file', `${name} is not a folder in git.`, `Make room for ${HANDOFF_PATH}, then try again.`);
  }
  const entry = rest.length ? `040000 tree ${treeWith(git, id, rest, blob)}` : `${mode} blob ${blob}`;
  const listing = [...entries.filter((other) => other !== old), `${entry}\t${name}`, ''].join('\0');
  return git(['mktree', '-z', '--missing'], { input: Buffer.from(listing, 'latin1') }).text;
}

/** A commit with its first parent's files and this hand-off, or the parent's own where `blob` is undefined. */
export function commitOn(git: Git, parents: (string | undefined)[], blob: string | undefined, subject: string): string {
  const tree = blob ? treeWith(git, parents[0], HANDOFF_PATH.split('/'), blob) : `${parents[0]}^{tree}`;
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => (parent ? ['-p', parent] : [])), '-m', subject];
  return git(args, { allow: anyExit }).text || git([...FALLBACK_IDENTITY, ...args]).text;
}

/** Whether `to` has the files of `from`, apart from the hand-off. No `from` stands for no files. */
export function differsOnlyInHandoff(git: Git, from: string | undefined, to: string): boolean {
  if (from === to) return true;
  if (!from) return git(['ls-tree', '-r', '--name-only', to]).text === HANDOFF_PATH;
  const args = ['diff-tree', '-r', '--quiet', '--ignore-submodules=none', from, to, '--', `:(exclude)${HANDOFF_PATH}`];
  return git(args, { allow: (code) => code === 1 }).code === 0;
}

interface Peeled {
  /** The newest commit of the branch that must stay. */
  kept: string | undefined;
  count: number;
}

/** Looks past the saves at the tip of a branch that no other ref holds. The next save takes their place. */
export function peelSaves(git: Git, branch: string, tip: string | undefined): Peeled {
  const peeled = { kept: tip, count: 0 };
  const elsewhere = ['--not', `--exclude=${branch}`, '--branches', '--remotes', '--tags'];
  const listed = tip && git(['rev-list', '--first-parent', '-n1000', '--format=%P%x09%s', tip, ...elsewhere]).text;
  for (const [, commit = '', parent, subject = ''] of (listed ?? '').matchAll(/^commit (\w+)\n(\w+)?[\w ]*\t(.*)/gm)) {
    if (!REPLACEABLE.includes(subject) || !differsOnlyInHandoff(git, parent, commit)) break;
    peeled.kept = parent;
    peeled.count++;
  }
  return peeled;
}
