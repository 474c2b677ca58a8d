import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { linkStatOf, listFolder, makeFolder, remove } from '../../os/files';
import {
  isLinkedElsewhere,
  linkFile,
  linkPacks,
  neededObjects,
  packObjects,
  packsIn,
  prune,
  removePack,
} from './packing';
import { privateObjects, Sharing } from './sharing';
import { makeGitFolder, type Tree } from './tree';

/**
 * Packs any number of one repo's stores so that each keeps only what no other needs. The rest is in the repo's own packs
 * and in one more, to which every store has a hard link, or in a pack of just the stores that need it. Show each store to
 * `gather`, and then to `pack`.
 */
export class PackTogether {
  private readonly repoObjects: string;
  /** A scratch repo, on the stores' disk. */
  private readonly pool: Pick<Tree, 'store' | 'objects'>;
  private readonly sharing = new Sharing();
  private readonly common = new Map<string, string>();
  /** The repo's loose objects that are large enough to be worth a folder and a link in each store. */
  private readonly large: Set<string>;
  private shared: string[];
  /** The packs that other stores share already, each with its objects that the repo lacks. */
  private readonly earlier = new Map<string, string[]>();

  constructor(repoObjects: string, scratch: string, objectFormat: string, stores: number) {
    this.repoObjects = repoObjects;
    this.pool = { store: scratch, objects: join(scratch, 'objects') };
    makeGitFolder(scratch, objectFormat, ['bare = true']);
    // Linked here, they outlast a `git gc` that the user runs meanwhile.
    this.shared = linkPacks(this.pool, packsIn(repoObjects));
    const folders = listFolder(repoObjects).filter((name) => name.length === 2);
    const loose = folders.flatMap((folder) => listFolder(join(repoObjects, folder)).map((rest) => folder + rest));
    const isOnOurDisk = linkStatOf(repoObjects)?.dev === linkStatOf(scratch)?.dev;
    const isLarge = (id: string): boolean => (linkStatOf(loosePath(repoObjects, id))?.size ?? 0) > 8192 * stores;
    this.large = new Set(isOnOurDisk ? loose.filter(isLarge) : []);
  }

  /** `tree` was packed before. The others get links to its packs, where those fit them. */
  reuse(tree: Tree): void {
    for (const pack of linkPacks(this.pool, packsIn(tree.objects).filter(isLinkedElsewhere))) {
      const ids = privateObjects(tree, pack);
      if (ids.length) this.earlier.set(pack, ids);
      else if (!this.shared.includes(pack)) this.shared.push(pack);
    }
  }

  gather(tree: Tree): void {
    const again = [...this.sharing.note(tree, neededObjects(tree))].filter(([id]) => !this.large.has(id));
    const lines = again.map(([, line]) => line);
    const made = packObjects(tree, lines, linkPacks(tree, this.shared));
    if (linkPacks(this.pool, made).length === made.length) for (const [id, line] of again) this.common.set(id, line);
  }

  pack(tree: Tree): void {
    if (this.common.size) {
      const lines = [...this.common.values()];
      this.common.clear();
      this.shared = [...this.shared, ...packObjects(this.pool, lines, this.shared)];
    }
    const needed = neededObjects(tree);
    const fitting = [...this.earlier].flatMap(([pack, ids]) => (ids.every((id) => needed.has(id)) ? pack : []));
    const kept = linkPacks(tree, [...this.shared, ...fitting]);
    kept.push(...this.sharing.groupPacks(tree, needed, kept));
    const lines = [...needed].flatMap(([id, line]) => (this.linkLoose(tree, id) ? [] : line));
    const wanted = [...kept, ...packObjects(tree, lines, kept)];
    for (const pack of packsIn(tree.objects)) if (!wanted.includes(pack)) removePack(pack);
    prune(tree);
  }

  close(): void {
    remove(this.pool.store);
  }

  private linkLoose({ objects }: Tree, id: string): boolean {
    const [source, destination] = [loosePath(this.repoObjects, id), loosePath(objects, id)];
    if (!this.large.has(id) || !existsSync(source)) return false;
    makeFolder(dirname(destination));
    linkFile(source, destination);
    return true;
  }
}

function loosePath(objects: string, id: string): string {
  return join(objects, id.slice(0, 2), id.slice(2));
}
