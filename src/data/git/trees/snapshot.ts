import { constants, existsSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Target } from '../../../domain/agent';
import { isAtOrUnder, type TreeState, TreeStateSchema, usualMode } from '../../../domain/checkpoint';
import { readDocument, writeDocument } from '../../os/documents';
import { canAccess, linkStatOf, stampOf, statOf } from '../../os/files';
import { FolderView, ignoresCase } from '../../os/folder-view';
import { type Git, nulJoined, nulPairs, nulSeparated, userGit } from '../git';
import { ADD_TO_INDEX, updateIndex } from '../index-entries';
import { headOf, requirePresent } from '../repo';
import { LIST_IGNORED, LIST_NEW } from '../status';
import { submoduleHeads } from '../submodule';
import { storeBareFolder } from './bare-folder';
import { KnownSchema, keepIgnored } from './ignored-scan';
import { Secrets, type WhoseChanges } from './secrets';
import { keepSeed, seedIndex, takeSeed } from './seed';
import { clearIndexLock, ensureStore } from './store';
import { ensureScanFolder, STAGING, scanGit, type Tree } from './tree';

/** What one scan of a tree leaves for the next. */
const MemorySchema = v.object({
  version: v.literal(1),
  modes: TreeStateSchema.entries.modes,
  umask: v.number(),
  /** Changes when the target's index or its exclude files do. */
  rulesStamp: v.string(),
  /** Files that the target tracks although it ignores them. */
  forced: v.array(v.string()),
  /** Ignored files that the last snapshot held as an exception. */
  forget: v.array(v.string()),
  /** Files that had only just changed, with the time of that change. */
  fresh: v.array(v.tuple([v.string(), v.number()])),
  ignored: v.optional(KnownSchema),
});
type Memory = v.InferOutput<typeof MemorySchema>;

const IGNORE_CASE = ['-c', 'core.ignoreCase=true'];
/** A turn that changes more files than this has its times left out, since they go into the ledger. */
const MOST_TIMED = 100;

export interface SnapshotOptions extends WhoseChanges {
  maxFileBytes: number;
  /** Ignored files to hold as well, because a restore is about to overwrite them. */
  include?: readonly string[];
}

export function whyUnsaveable(file: string, stats: Stats, maxFileBytes: number): string | undefined {
  if (stats.isSymbolicLink()) return undefined;
  if (!stats.isFile()) return 'not a regular file';
  if (stats.size > maxFileBytes) return 'over the size cap';
  return canAccess(file, constants.R_OK) ? undefined : 'unreadable';
}

function rulesStamp({ target }: Tree): string {
  if (!target) return '';
  const files = [join(target.gitDir, 'index'), join(target.commonDir, 'info', 'exclude'), target.excludesFile];
  return files.map((file) => (file ? stampOf(statOf(file)) : '')).join();
}

function trackedButIgnored(git: Git, root: string): string[] {
  return nulSeparated(
    git([...(ignoresCase(root) ? IGNORE_CASE : []), 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard']),
  );
}

/**
 * Where the disk ignores case, git takes `Button.tsx` for the `button.tsx` in its index, and so sees no rename. With no
 * index it lists every file by the name that the disk has, and we compare the two lists ourselves.
 */
function listByRealNames({ root, scan }: Tree, git: Git): { misspelled: string[]; untracked: string[] } {
  const indexed = new Set(nulSeparated(git(['ls-files', '-z'])));
  const env = { GIT_INDEX_FILE: join(scan, 'no-index') };
  const onDisk = new Set(nulSeparated(git([...IGNORE_CASE, ...LIST_NEW], { env })));
  const view = new FolderView(root);
  return {
    misspelled: [...indexed].filter((path) => !onDisk.has(path) && view.spelling(path) !== path),
    untracked: [...onDisk].filter((path) => !indexed.has(path)),
  };
}

function listChanges(tree: Tree, git: Git): { gone: string[]; touched: string[]; untracked: string[] } {
  const byName = ignoresCase(tree.root) ? listByRealNames(tree, git) : undefined;
  const result = git(['diff-files', '-z', '--name-status'], { beside: byName ? undefined : LIST_NEW });
  const untracked = byName?.untracked ?? nulSeparated(result.beside);
  const [gone, touched] = [byName?.misspelled ?? [], [...untracked]];
  for (const [status, path] of nulPairs(result)) (status === 'D' ? gone : touched).push(path);
  return { gone, touched, untracked };
}

/** git compares whole seconds, so it would miss a chmod or a backdated write within the second of the last change. */
function changedUnseen(root: string, { fresh }: Memory): string[] {
  return fresh.flatMap(([path, before]) => {
    const now = linkStatOf(`${root}/${path}`)?.ctimeMs ?? before;
    return now !== before && Math.floor(now / 1000) === Math.floor(before / 1000) ? [path] : [];
  });
}

function newMemory(): Memory {
  return { version: 1, modes: [], umask: process.umask(), rulesStamp: '', forced: [], forget: [], fresh: [] };
}

/** An empty list is left out of what is stored. */
function ifAny<T>(list: T[]): T[] | undefined {
  return list.length ? list : undefined;
}

function memoryPath({ scan }: Tree): string {
  return join(scan, 'memory.json');
}

function isExcluded({ excluded }: Tree, path: string): boolean {
  return excluded.some((folder) => isAtOrUnder(path, folder));
}

/** What git's index does not hold of the files that a scan looks at. */
class FileFacts {
  readonly modes: Map<string, number>;
  readonly fresh: Map<string, number>;
  private readonly umask: number;
  /** The start of this second, by a clock that may lag. No later change can pass for an earlier one than that. */
  private readonly freshSince = Math.floor((Date.now() - 100) / 1000) * 1000 - 1;

  constructor({ modes, fresh, umask }: Memory, keepsFresh = false) {
    this.modes = new Map(modes);
    this.fresh = new Map(fresh.filter(([, at]) => keepsFresh || at > this.freshSince));
    this.umask = umask;
  }

  notice(path: string, stats: Stats): void {
    const mode = stats.mode & 0o777;
    if (stats.isFile() && mode !== usualMode((mode & 0o100) !== 0, this.umask)) this.modes.set(path, mode);
    else this.modes.delete(path);
    if (stats.ctimeMs > this.freshSince) this.fresh.set(path, stats.ctimeMs);
  }

  forget(path: string): void {
    this.modes.delete(path);
    this.fresh.delete(path);
  }

  toMemory(): Pick<Memory, 'modes' | 'fresh'> {
    return { modes: [...this.modes], fresh: [...this.fresh] };
  }
}

/**
 * Gives a new scan folder its index and its memory, and returns that if it has looked at every file for it.
 * `hasAllObjects` says that the store was linked just now.
 */
function seed(tree: Tree, target: Target, maxFileBytes: number, hasAllObjects: boolean): Memory | undefined {
  const memory = { ...newMemory(), rulesStamp: rulesStamp(tree) };
  const key = JSON.stringify([tree.root, tree.excluded, maxFileBytes, memory]);
  const isShared = hasAllObjects && !target.owned;
  if (isShared && takeSeed(tree, key)) return undefined;
  const facts = new FileFacts(memory);
  const accept = (path: string, stats: Stats): boolean => {
    facts.notice(path, stats);
    return stats.size <= maxFileBytes && !isExcluded(tree, path);
  };
  const forced = trackedButIgnored(userGit(tree.root), tree.root);
  // Saved before the index is in place: with that there, no later scan would look at every file again.
  const save = (): void => writeDocument(memoryPath(tree), Object.assign(memory, facts.toMemory(), { forced }));
  if (!seedIndex(tree, target, accept, save)) return undefined;
  if (isShared && rulesStamp(tree) === memory.rulesStamp) keepSeed(tree, key);
  return memory;
}

function snapshotIfBare(tree: Tree, before: Memory | undefined): TreeState | undefined {
  const memory = { ...newMemory(), ...(before && { umask: before.umask }) };
  const id = storeBareFolder(tree, memory.umask);
  if (!id) return undefined;
  if (JSON.stringify(memory) !== JSON.stringify(before)) writeDocument(memoryPath(tree), memory);
  return { tree: id, skipped: [], modes: [], umask: memory.umask };
}

/** The ignored files are listed meanwhile, on a core that would be idle. */
function writeTree(
  tree: Tree,
  git: Git,
  added: readonly string[],
  include: readonly string[],
): { id: string; stderr: string; allIgnored: string[] } {
  const beside = [...(ignoresCase(tree.root) ? IGNORE_CASE : []), ...LIST_IGNORED];
  const listing = { beside, replaces: join(tree.scan, 'index') };
  const result = added.length
    ? git(ADD_TO_INDEX, { input: nulJoined(added), next: ['write-tree'], ...listing })
    : git(['write-tree'], listing);
  // The list is of the index as it was, so it also has the ignored files that were added just now.
  const tracked = new Set(added.filter((path) => !include.includes(path)));
  const allIgnored = nulSeparated(result.beside).filter(
    (path) => !tracked.has(path) && !isExcluded(tree, path) && !isAtOrUnder(path, STAGING),
  );
  return { id: result.text, stderr: result.stderr, allIgnored };
}

/** Stores the tree's files as they are on disk, byte for byte. The caller holds the agent's lock. */
export function snapshot(tree: Tree, options: SnapshotOptions): TreeState {
  const { maxFileBytes, include = [], isUsersDoing } = options;
  const { root, target } = tree;
  if (target) requirePresent(target);
  const hasAllObjects = ensureStore(tree);
  ensureScanFolder(tree);
  clearIndexLock(tree);
  const seeded =
    target && !existsSync(join(tree.scan, 'index')) ? seed(tree, target, maxFileBytes, hasAllObjects) : undefined;
  const saved = seeded ?? readDocument(memoryPath(tree), MemorySchema);
  const bare = target || include.length ? undefined : snapshotIfBare(tree, saved);
  if (bare) return bare;
  const git = scanGit(tree);
  const before = saved ?? newMemory();
  // The seeding has just looked at the fresh files, so they are left to the next scan.
  const facts = new FileFacts(before, !!seeded);
  updateIndex(git, before.forget);
  const { gone, touched, untracked } = listChanges(tree, git);
  const listed = new Set([...gone, ...touched, ...before.forget]);
  const unseen = (seeded ? [] : changedUnseen(root, before)).filter((path) => !listed.has(path));
  updateIndex(git, unseen);
  touched.push(...unseen);

  const stamp = rulesStamp(tree);
  let { forced } = before;
  if (stamp !== before.rulesStamp || [...gone, ...touched].some((path) => path.endsWith('.gitignore'))) {
    forced = target ? trackedButIgnored(userGit(root), root) : [];
    const kept = new Set(forced);
    for (const path of trackedButIgnored(git, root)) if (!kept.has(path)) gone.push(path);
  }

  const dropped = new Set(gone);
  const view = new FolderView(root);
  const unlisted = [...forced, ...include].filter((path) => view.stat(path));
  const skipped: TreeState['skipped'] = [];
  const added = new Map<string, number>();
  for (const path of new Set([...touched.filter((file) => !dropped.has(file)), ...unlisted])) {
    if (isExcluded(tree, path)) continue;
    const stats = linkStatOf(`${root}/${path}`);
    let why = stats && !stats.isDirectory() ? whyUnsaveable(`${root}/${path}`, stats, maxFileBytes) : undefined;
    if (path.endsWith('/')) why = 'a nested repo';
    if (!stats && path.includes('\ufffd')) why = 'its name is not UTF-8';
    if (why) skipped.push({ path, why });
    if (why || !stats || stats.isDirectory()) dropped.add(path.replace(/\/$/, ''));
    else {
      added.set(path, stats.ctimeMs);
      facts.notice(path, stats);
    }
  }
  for (const path of dropped) if (!added.has(path)) facts.forget(path);
  for (const path of before.forget) if (!added.has(path)) facts.fresh.delete(path);

  const memory: Memory = { ...before, ...facts.toMemory(), forced, forget: [...include] };
  // Saved first: after a kill, the next scan no longer sees these files as changed, and must still know of them.
  if (JSON.stringify(memory) !== JSON.stringify(before)) writeDocument(memoryPath(tree), memory);
  const secrets = new Secrets(tree);
  secrets.findCopies(
    untracked.filter((path) => added.has(path)),
    gone,
  );
  if (!isUsersDoing) secrets.findSpills([...added.keys()]);
  updateIndex(git, [...dropped]);
  const { id, stderr, allIgnored } = writeTree(tree, git, [...added.keys()], include);
  for (const [, path = ''] of stderr.matchAll(/^Ignoring path (.+)$/gm))
    skipped.push({ path, why: 'git refuses its name' });
  const { id: ignored, known, kept } = keepIgnored(tree, allIgnored, { maxFileBytes, known: before.ignored ?? [] });
  const exposed = secrets.update(kept, options);
  const after: Memory = { ...memory, rulesStamp: stamp, ignored: ifAny(known) };
  if (JSON.stringify(after) !== JSON.stringify(memory)) writeDocument(memoryPath(tree), after);
  // Whether git lists a file as changed or as new depends on the clock.
  skipped.sort((a, b) => (a.path < b.path ? -1 : 1));
  const submodules = submoduleHeads(root, skipped);
  const position = target && { ...headOf(target), ...(submodules && { submodules }) };
  const changedAt = target?.owned === false && added.size <= MOST_TIMED ? ifAny([...added]) : undefined;
  const hidden = ifAny([...new Set([...exposed, ...include])]);
  return { tree: id, skipped, modes: memory.modes, umask: before.umask, ignored, hidden, changedAt, ...position };
}
