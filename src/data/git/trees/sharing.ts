import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { linkStatOf, listFolder, makeFolder, remove } from '../../os/files';
import { loosePath } from '../loose-objects';
import { sizesOf } from '../objects';
import {
  isLinkedElsewhere,
  linkFile,
  linkPacks,
  neededObjects,
  objectsIn,
  packObjects,
  packsIn,
  prune,
  removePack,
  repack,
} from './packing';
import { makeGitFolder, storeGit, type Tree, type TreeStore } from './tree';

/**
 * Decides which objects one repo's stores share. A purge deletes one store, and an agent's files must go with it. So a
 * store gets a link to a pack only if it needs each object in it that is not in the user's repo too.
 */

/** Less is not worth a pack and its index. */
const LEAST_SHARED_BYTES = 16_000;

/** The objects that the very same stores need. */
interface Group {
  stores: number;
  objects: number;
  packs?: string[];
}

function repoObjectsOf({ target }: Tree): string | undefined {
  const objects = target && `${target.commonDir}/objects`;
  return objects && existsSync(objects) ? objects : undefined;
}

function inRepo(tree: Tree, ids: readonly string[]): Set<string> {
  const objects = repoObjectsOf(tree);
  return new Set(objects ? sizesOf(storeGit({ store: tree.store, objects }), ids).keys() : []);
}

/** The objects of a pack that the user's repo does not have. */
function privateObjects(tree: Tree, pack: string): string[] {
  const objects = repoObjectsOf(tree);
  if (objects && packsIn(objects).some((other) => basename(other) === basename(pack))) return [];
  const ids = objectsIn(tree, pack);
  const known = inRepo(tree, ids);
  return ids.filter((id) => !known.has(id));
}

/** For a store that has got links to all the objects of another. */
export function dropUnneeded(tree: Tree): void {
  const packs = packsIn(tree.objects).map((pack) => ({ pack, ids: privateObjects(tree, pack) }));
  const needed = packs.some(({ ids }) => ids.length) ? neededObjects(tree) : undefined;
  const kept = packs.flatMap(({ pack, ids }) => (ids.every((id) => needed?.has(id)) ? pack : []));
  if (kept.length < packs.length) repack(tree, kept);
  else prune(tree);
}

/** Show it each store with `note`, and then ask for the packs of each. `needed` is what `neededObjects` gives. */
export class Sharing {
  /** What the repo has, and more than one store needs. Any store may have a link to these. */
  readonly common = new Set<string>();
  private readonly groups = new Map<string, Group>();

  /** Returns the lines of the objects that this store has made `common`. */
  note(tree: Tree, needed: ReadonlyMap<string, string>): Map<string, string> {
    const ids = [...needed.keys()].filter((id) => !this.common.has(id));
    const found = inRepo(
      tree,
      ids.filter((id) => this.groups.get(id)?.stores === 1),
    );
    const successors = new Map<Group | undefined, Group>();
    for (const id of ids) {
      const old = this.groups.get(id);
      if (old) old.objects--;
      if (found.has(id)) {
        this.common.add(id);
        this.groups.delete(id);
        continue;
      }
      const group = successors.get(old) ?? { stores: (old?.stores ?? 0) + 1, objects: 0 };
      group.objects++;
      successors.set(old, group);
      this.groups.set(id, group);
    }
    return new Map([...needed].filter(([id]) => found.has(id)));
  }

  /** Gives the store a pack for each group that it is in. The first of a group makes it, of what is in no `kept` pack. */
  groupPacks(tree: Tree, needed: ReadonlyMap<string, string>, kept: readonly string[]): string[] {
    const members = new Map<Group, string[]>();
    for (const id of needed.keys()) {
      const group = this.groups.get(id);
      if (group && group.stores > 1 && !members.get(group)?.push(id)) members.set(group, [id]);
    }
    // An agent may have moved on since `note`.
    const whole = [...members].filter(([group, ids]) => ids.length === group.objects);
    const sizes = sizesOf(
      storeGit(tree),
      whole.flatMap(([group, ids]) => (group.packs ? [] : ids)),
    );
    return whole.flatMap(([group, ids]) => {
      if (group.packs) return linkPacks(tree, group.packs);
      const isLarge = ids.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0) >= LEAST_SHARED_BYTES;
      const lines = isLarge ? ids.flatMap((id) => needed.get(id) ?? []) : [];
      group.packs = packObjects(tree, lines, kept);
      return group.packs;
    });
  }
}

/**
 * Packs any number of one repo's stores so that each keeps only what no other needs. The rest is in the repo's own packs
 * and in one more, to which every store has a hard link, or in a pack of just the stores that need it. Show each store to
 * `gather`, and then to `pack`.
 */
export class PackTogether {
  private readonly repoObjects: string;
  /** A scratch repo, on the stores' disk. */
  private readonly pool: TreeStore;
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
