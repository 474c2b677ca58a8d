import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { sizesOf } from '../objects';
import { linkPacks, neededObjects, objectsIn, packObjects, packsIn, prune, repack } from './packing';
import { storeGit, type Tree } from './tree';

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
export function privateObjects(tree: Tree, pack: string): string[] {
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
