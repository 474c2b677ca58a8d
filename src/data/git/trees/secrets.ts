import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { blobOf } from '../../../domain/checkpoint';
import { linkStatOf, orElse } from '../../os/files';
import { readIfSound, writeDocument } from '../../store/documents';
import { anyExit, nulSeparated, userGit } from '../git';
import { objectId } from '../loose-objects';
import { holdsTrackedFiles } from '../untracked';
import { scanGit, type Tree } from './tree';

/**
 * A secret here is an ignored file that the user made, or one with a name such as `.env`. It stays out of diffs even
 * after git has stopped ignoring it, and so does a copy of it.
 */

/** In the store, since a scan folder is made afresh after `gc` or a move. Checkouts of one repo share a store. */
export function secretsPath({ store, target }: Tree): string {
  return join(store, `${target?.owned === false ? basename(target.gitDir) : 'own'}.secrets.json`);
}

const MemorySchema = v.object({
  version: v.literal(1),
  /** The ignored files of the last scan. */
  seen: v.array(v.string()),
  /** The path of each, with its blob and size when it was last ignored. A copy has neither. */
  secrets: v.array(v.tuple([v.string(), v.nullable(v.tuple([v.string(), v.number()]))])),
});

const SECRET_NAME =
  /^\.env(rc|\..*)?$|\.(env|key|pem|p12|pfx|jks|tfvars)$|^\.(npm|net|pypi)rc$|^id_[a-z]*(sa|25519)$|^\.?(secrets?|credentials)(\.(json|ya?ml|toml))?$/i;
const MEANT_FOR_GIT = /\b(example|sample|template|dist|defaults?|test)\b/i;
/** Another file can have so little content by chance. */
const LEAST_COPIED_BYTES = 4;

export function looksSecret(path: string): boolean {
  return SECRET_NAME.test(basename(path)) && !MEANT_FOR_GIT.test(basename(path));
}

/** Follows a tree's secrets through one scan. */
export class Secrets {
  private readonly tree: Tree;
  private readonly before: v.InferOutput<typeof MemorySchema>;
  private readonly secrets: Map<string, [string, number] | null>;

  constructor(tree: Tree) {
    this.tree = tree;
    this.before = readIfSound(secretsPath(tree), MemorySchema) ?? { version: 1, seen: [], secrets: [] };
    this.secrets = new Map(this.before.secrets);
  }

  private exists(path: string): boolean {
    return linkStatOf(`${this.tree.root}/${path}`) !== undefined;
  }

  /** An ignored file is often itself a copy, of an example that git holds. */
  private isPublic(blob: string): boolean {
    const { root, target } = this.tree;
    if (target && userGit(root)(['cat-file', '-e', blob], { allow: anyExit }).code === 0) return true;
    const rows = nulSeparated(scanGit(this.tree)(['ls-files', '-z', '--stage']));
    return rows.some((row) => row.includes(` ${blob} `) && !this.secrets.has(row.slice(row.indexOf('\t') + 1)));
  }

  /** Call it while the index is still that of the scan before. */
  findCopies(newFiles: readonly string[]): void {
    const { root, target } = this.tree;
    const contents = [...this.secrets.values()].flatMap((content) => (content ? [content] : []));
    const sizes = new Set(contents.map(([, size]) => size).filter((size) => size >= LEAST_COPIED_BYTES));
    const isCopy = (path: string): boolean => {
      const stats = linkStatOf(`${root}/${path}`);
      if (!stats?.isFile() || !sizes.has(stats.size)) return false;
      const id = objectId(
        'blob',
        orElse(() => readFileSync(`${root}/${path}`), Buffer.alloc(0)),
        target?.objectFormat,
      );
      return contents.some(([blob]) => blob === id) && !this.isPublic(id);
    };
    const wasRenamed = (path: string): boolean =>
      looksSecret(path) && this.before.seen.some((old) => looksSecret(old) && !this.exists(old));
    for (const path of this.secrets.size ? newFiles : []) {
      if (!this.secrets.has(path) && (wasRenamed(path) || isCopy(path))) this.secrets.set(path, null);
    }
  }

  /** `kept` are the ignored files now. Returns the secrets that git does not ignore. */
  update(kept: ReadonlyMap<string, { entry: string; size: number }>, isUsersDoing: boolean): string[] {
    const { tree, before, secrets } = this;
    const seen = new Set(before.seen);
    for (const [path, { entry, size }] of kept) {
      if (secrets.has(path) || looksSecret(path) || (isUsersDoing && !seen.has(path)))
        secrets.set(path, [blobOf(entry), size]);
    }
    const isPublished = (path: string): boolean =>
      isUsersDoing && !!tree.target && !looksSecret(path) && holdsTrackedFiles(tree.root, path);
    for (const path of [...secrets.keys()].filter((each) => !kept.has(each))) {
      // One with a secret's name may come back, as after a rollback.
      if (this.exists(path) ? isPublished(path) : !looksSecret(path)) secrets.delete(path);
    }
    const after = { version: 1 as const, seen: [...kept.keys()], secrets: [...secrets] };
    if (JSON.stringify(after) !== JSON.stringify(before)) writeDocument(secretsPath(tree), after);
    return [...secrets.keys()].filter((path) => !kept.has(path) && this.exists(path));
  }
}
