import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import type { Target } from '../../../domain/agent';
import { MAX_IGNORED_FILE_BYTES } from '../../../domain/bounds';
import { blobOf, isAtOrUnder } from '../../../domain/checkpoint';
import { readIfSound, writeDocument } from '../../os/documents';
import { linkStatOf, orElse } from '../../os/files';
import { objectId } from '../loose-objects';
import { holdsTrackedFiles } from '../status';
import type { IgnoredNow } from './ignored-scan';
import {
  exposedAmong,
  isMeantForGit,
  keysAt,
  keysIn,
  looksSecret,
  nextUnkept,
  OrdinaryFiles,
  publishedAmong,
  publishedKeys,
  spilledKeys,
  UnkeptSchema,
} from './secret-signs';
import { scanGit, type Tree } from './tree';

/**
 * A secret here is an ignored file that the user made, or one with a name such as `.env`. It stays out of diffs even
 * after git has stopped ignoring it, and so does a copy of it.
 */

/** In the store, since a scan folder is made afresh after `gc` or a move. Checkouts of one repo share a store. */
export function secretsPath({ store, target }: Tree): string {
  return join(store, `${target?.owned === false ? basename(target.gitDir) : 'own'}.secrets.json`);
}

/** A blob and its size. */
const ContentSchema = v.tuple([v.string(), v.number()]);
type Content = v.InferOutput<typeof ContentSchema>;

const MemorySchema = v.object({
  version: v.literal(1),
  /** The ignored files of the last scan. */
  seen: v.array(v.string()),
  /** The path of each, with its content when it was last ignored. A copy has none. */
  secrets: v.array(v.tuple([v.string(), v.nullable(ContentSchema)])),
  /** Secrets that are gone. A rollback or a stash can bring them back. */
  former: v.optional(v.array(ContentSchema), []),
  /** Copies with a name such as `.env.example`, each with the blob and the keys that it began with. */
  examples: v.optional(v.array(v.tuple([v.string(), v.tuple([v.string(), v.array(v.string())])])), []),
  /** The path of each secret, with its blob as the user left it. */
  users: v.optional(v.array(v.tuple([v.string(), v.string()])), []),
  /** Files that a secret was copied over, each with the keys that it got. */
  spilled: v.optional(v.array(v.tuple([v.string(), v.array(v.string())])), []),
  /** Blobs of secrets that equalled an ordinary file, which a rollback or a stash may bring back. */
  harmless: v.optional(v.array(v.string()), []),
  /** Files that were hidden, and are ordinary now. */
  cleared: v.optional(v.array(v.string()), []),
  unkept: v.optional(UnkeptSchema, { paths: [], usersUntil: 0 }),
});
type Memory = v.InferOutput<typeof MemorySchema>;

/** Another file can have so little content by chance. */
const LEAST_COPIED_BYTES = 4;
const MOST_FORMER = 100;

/** Files that have become ordinary ones, since the user has had git track them or their keys were taken out. */
export function clearedSecrets(tree: Tree): string[] {
  return readIfSound(secretsPath(tree), MemorySchema)?.cleared ?? [];
}

/** Whose doing the changes are that a scan finds. */
export interface WhoseChanges {
  /** What has changed since the last scan is not the agent's doing. */
  isUsersDoing?: boolean;
  /** Reads what was put into a worktree when it was prepared. Only its first scan asks. */
  provided?(worktree: Target): { ignored: string[]; secrets?: string[] } | undefined;
}

/** Follows a tree's secrets through one scan. */
export class Secrets {
  private readonly tree: Tree;
  private readonly before: Memory;
  private readonly isFirstScan: boolean;
  private readonly secrets: Map<string, Content | null>;
  private readonly examples: Map<string, [string, string[]]>;
  private readonly spilled: Map<string, string[]>;
  private readonly harmless: Set<string>;

  constructor(tree: Tree) {
    this.tree = tree;
    const empty = { version: 1, seen: [], secrets: [] };
    const saved = readIfSound(secretsPath(tree), MemorySchema);
    this.before = saved ?? v.parse(MemorySchema, empty);
    this.isFirstScan = !saved;
    this.secrets = new Map(this.before.secrets);
    this.examples = new Map(this.before.examples);
    this.spilled = new Map(this.before.spilled);
    this.harmless = new Set(this.before.harmless);
  }

  private exists(path: string): boolean {
    return linkStatOf(`${this.tree.root}/${path}`) !== undefined;
  }

  /** 0 for what no secret can be a copy of. */
  private sizeOf(path: string): number {
    const stats = linkStatOf(`${this.tree.root}/${path}`);
    return stats?.isFile() && stats.size >= LEAST_COPIED_BYTES && stats.size <= MAX_IGNORED_FILE_BYTES ? stats.size : 0;
  }

  private read(path: string): Buffer {
    return orElse(() => readFileSync(`${this.tree.root}/${path}`), Buffer.alloc(0));
  }

  private idOf(content: Buffer): string {
    return objectId('blob', content, this.tree.target?.objectFormat);
  }

  private contents(): Content[] {
    return [...this.before.former, ...this.before.secrets.flatMap(([, content]) => (content ? [content] : []))];
  }

  /** A secret that has changed since the last scan may itself be the copy. It is not if it still has a key from before. */
  private isEditOf([path, content]: Memory['secrets'][number], copy: Buffer): boolean {
    if (!content || this.sizeOf(path) !== copy.length || !this.read(path).equals(copy)) return false;
    const keys = keysIn(copy);
    return [...(keysAt(scanGit(this.tree), content[0]) ?? [])].some((key) => keys.has(key));
  }

  /** Call it while the index is still that of the scan before. */
  findCopies(newFiles: readonly string[], gone: readonly string[]): void {
    const { before, secrets } = this;
    const ordinary = new OrdinaryFiles(this.tree, (path) => secrets.has(path) || !!this.spilled.get(path)?.length);
    for (const path of exposedAmong(this.tree.root, before.unkept, newFiles, ordinary))
      secrets.set(path, secrets.get(path) ?? null);
    const contents = this.contents();
    if (gone.some(isMeantForGit)) for (const [blob] of contents) if (ordinary.hold(blob)) this.harmless.add(blob);
    if (!newFiles.length || !(secrets.size + contents.length)) return;
    const sizes = new Set([...contents.map(([, size]) => size), ...before.secrets.map(([path]) => this.sizeOf(path))]);
    const isCopy = (path: string): boolean => {
      const size = this.sizeOf(path);
      if (!size || !sizes.has(size)) return false;
      const bytes = this.read(path);
      const id = this.idOf(bytes);
      const isSame = contents.some(([blob]) => blob === id) || before.secrets.some((old) => this.isEditOf(old, bytes));
      return isSame && !this.harmless.has(id) && !ordinary.hold(id);
    };
    const wasRenamed = (path: string): boolean =>
      looksSecret(path) && before.seen.some((old) => looksSecret(old) && !this.exists(old)) && !ordinary.movedTo(path);
    for (const path of newFiles.filter((each) => !secrets.has(each) && (wasRenamed(each) || isCopy(each)))) {
      secrets.set(path, null);
      if (isMeantForGit(path)) this.examples.set(path, [this.idOf(this.read(path)), [...keysIn(this.read(path))]]);
    }
  }

  /** The same for files that were there before. */
  findSpills(changed: readonly string[]): void {
    const { tree, secrets } = this;
    const users = this.before.users.filter(([path]) => secrets.has(path));
    if (!users.length) return;
    // A secret that was moved is known by its last content, and one that was just edited by the disk.
    const sizes = new Set(users.flatMap(([path]) => [secrets.get(path)?.[1], this.sizeOf(path)]));
    for (const path of changed.filter((each) => !secrets.has(each))) {
      const size = this.sizeOf(path);
      if (!size || !sizes.has(size)) continue;
      const copy = this.read(path);
      const id = this.idOf(copy);
      const isSource = (secret: string): boolean =>
        secrets.get(secret)?.[0] === id || (this.sizeOf(secret) === size && this.read(secret).equals(copy));
      const blobs = users.flatMap(([secret, blob]) => (isSource(secret) ? blob : []));
      const keys = blobs.length ? spilledKeys(tree, path, copy, blobs) : [];
      if (keys.length) this.noteSpill(path, keys);
    }
  }

  private noteSpill(path: string, keys: readonly string[]): void {
    this.spilled.set(path, [...new Set([...(this.spilled.get(path) ?? []), ...keys])]);
  }

  private stillSpilled(): string[] {
    return [...this.spilled].flatMap(([path, keys]) => {
      const left = this.sizeOf(path) ? keysIn(this.read(path)) : undefined;
      return keys.some((key) => left?.has(key)) ? path : [];
    });
  }

  /** The usual way to write an example is to copy the secret, and then to take the keys out. */
  private isCleanExample(path: string): boolean {
    const [blob, keys] = this.examples.get(path) ?? [];
    if (!keys || !this.sizeOf(path)) return false;
    const bytes = this.read(path);
    const left = keysIn(bytes);
    return this.idOf(bytes) !== blob && !keys.some((key) => left.has(key));
  }

  /** A secret at a path that the project has committed is hidden only while it holds a key that the project lacks. */
  private takeForSpills(paths: readonly string[]): void {
    const { tree, secrets } = this;
    for (const path of publishedAmong(tree, paths)) {
      const [blob] = secrets.get(path) ?? [];
      const keys = (blob && keysAt(scanGit(tree), blob)) || keysIn(this.read(path));
      const known = publishedKeys(tree, path);
      this.noteSpill(
        path,
        [...keys].filter((key) => !known?.has(key)),
      );
      secrets.delete(path);
    }
  }

  /** A run's agents take turns in one worktree, so an ignored file that one finds there may be the work of the last. */
  private whatIsUsers(provided: WhoseChanges['provided']): (path: string) => boolean {
    const { target } = this.tree;
    const found = this.isFirstScan && target && provided?.(target);
    if (!found) return () => true;
    const given = [...found.ignored, ...(found.secrets ?? [])];
    return (path) => given.some((each) => isAtOrUnder(path, each) || isAtOrUnder(each, path));
  }

  /** Returns the secrets that git does not ignore. */
  update({ files: kept, unkept }: IgnoredNow, { isUsersDoing = false, provided }: WhoseChanges): string[] {
    const { tree, before, secrets } = this;
    const seen = new Set(before.seen);
    const isUsers = this.whatIsUsers(provided);
    const former = new Map(before.former);
    const users = new Map(before.users);
    const lastBlobs = new Map(before.secrets.map(([path, content]) => [path, content?.[0]]));
    for (const [path, { entry, size }] of kept) {
      const isBack = former.delete(blobOf(entry));
      if (isBack || secrets.has(path) || looksSecret(path) || (isUsersDoing && !seen.has(path) && isUsers(path)))
        secrets.set(path, [blobOf(entry), size]);
      const isNews = !users.has(path) || blobOf(entry) !== lastBlobs.get(path);
      if (isUsersDoing && isNews && secrets.has(path)) users.set(path, blobOf(entry));
    }
    const isPublished = (path: string): boolean =>
      isUsersDoing && !!tree.target && !looksSecret(path) && holdsTrackedFiles(tree.root, path);
    const unignored = (): string[] => [...secrets.keys()].filter((path) => !kept.has(path));
    const exposed = unignored().filter((path) => this.exists(path));
    this.takeForSpills(exposed);
    for (const path of unignored()) {
      const [content, isGone] = [secrets.get(path), !this.exists(path)];
      // One with a secret's name may come back, as after a rollback, and an example may be written anew.
      if (isGone ? looksSecret(path) || this.examples.has(path) : !isPublished(path)) continue;
      secrets.delete(path);
      this.examples.delete(path);
      if (isGone && content && content[1] >= LEAST_COPIED_BYTES) former.set(...content);
    }
    const hidden = new Set([
      ...exposed.filter((path) => secrets.has(path) && !this.isCleanExample(path)),
      ...this.stillSpilled(),
    ]);
    const cleared = new Set([...before.cleared, ...exposed, ...this.spilled.keys()]);
    const after: Memory = {
      version: 1,
      seen: [...kept.keys()],
      secrets: [...secrets],
      former: [...former].slice(-MOST_FORMER),
      examples: [...this.examples],
      users: [...users].filter(([path]) => secrets.has(path)),
      spilled: [...this.spilled],
      harmless: [...this.harmless],
      cleared: [...cleared].filter((path) => !hidden.has(path) && !kept.has(path)),
      unkept: nextUnkept(before.unkept, unkept, isUsersDoing, isUsers),
    };
    if (this.isFirstScan || JSON.stringify(after) !== JSON.stringify(before)) writeDocument(secretsPath(tree), after);
    return [...hidden];
  }
}
