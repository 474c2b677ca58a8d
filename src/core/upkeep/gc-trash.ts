import { hash } from 'node:crypto';
import { basename, join } from 'node:path';
import * as packing from '../../data/git/trees/packing';
import { PackTogether } from '../../data/git/trees/sharing';
import type { Tree } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { remove } from '../../data/os/files';
import { acquire } from '../../data/os/lock';
import * as store from '../../data/store/trash';
import { renewTrashRows, trashRows, trashSummary } from '../../data/store/trash-index';
import { messageOf } from '../../domain/refusal';
import { packFolderRepo, repoOf, storesOf } from '../lifecycle/trash/agent-stores';
import { heldAgent, ifAtRest, listTrash, type TrashEntry } from '../lifecycle/trash/items';
import { slim } from '../lifecycle/trash/slim';

/** What `gc` does in the trash: it slims each agent, whatever its age, and packs its checkpoints. It drops none of them. */

export interface TrashUse {
  name: string;
  bytes: number;
  /** It still has what can be made again. */
  isWhole: boolean;
}

/** Gives what stands for the packs that some repos have now. A store that was packed for others keeps old packs alive. */
function packsStamper(): (repos: readonly string[]) => string {
  const known = new Map<string, string>();
  const stampOf = (repo: string): string => {
    const names = (): string[] => packing.packsIn(join(repo, 'objects')).map((pack) => basename(pack));
    const stamp = known.get(repo) ?? hash('sha1', names().sort().join());
    known.set(repo, stamp);
    return stamp;
  };
  return (repos) => repos.map(stampOf).join();
}

function splitByPacking(entries: readonly TrashEntry[]): Record<'packed' | 'unpacked', TrashEntry[]> {
  const stampOf = packsStamper();
  const isPacked = ({ item: { packedFor } }: TrashEntry): boolean =>
    !!packedFor && packedFor.packs === stampOf(packedFor.repos);
  return { packed: entries.filter(isPacked), unpacked: entries.filter((entry) => !isPacked(entry)) };
}

function isAllPacked(root: string): boolean {
  const stampOf = packsStamper();
  return trashSummary(root).packedFor.every((packed) => packed && packed.packs === stampOf(packed.repos));
}

/** A file that several items share counts once. */
function measureAll(root: string, entries: readonly TrashEntry[]): Map<string, number> {
  const links = new Map<number, number>();
  return new Map(entries.map(({ id, item }) => [id, store.bytesOfItem(root, id, item, links)]));
}

/** It only looks. While nothing has changed since the last `gc`, its figures stand. */
export function trashUse(root: string): TrashUse[] {
  if (isAllPacked(root)) return trashRows(root).map(({ name, bytes }) => ({ name, bytes, isWhole: false }));
  const entries = listTrash(root);
  const measured = measureAll(root, entries);
  const sound = new Set(entries.map(({ id }) => id));
  const unreadable = store.listTrashFolder(root).ids.filter((id) => !sound.has(id));
  return [
    ...entries.map(({ id, item }) => ({
      name: item.name,
      bytes: measured.get(id) ?? 0,
      isWhole: !item.isSlim,
    })),
    ...unreadable.map((id) => ({ name: id, bytes: store.bytesOfItem(root, id, undefined), isWhole: false })),
  ];
}

class TrashCollector {
  /** By item, why it was left as it is. */
  readonly failures = new Map<string, string>();
  private readonly root: string;
  private readonly progress: (text: string) => void;

  constructor(root: string, progress: (text: string) => void) {
    this.root = root;
    this.progress = progress;
  }

  /** One item that fails stops no other. */
  each(verb: string, entries: readonly TrashEntry[], work: (entry: TrashEntry) => void): void {
    for (const { id, item } of entries.filter((entry) => !this.failures.has(entry.id))) {
      this.progress(`${verb} ${item.name} in the trash`);
      try {
        ifAtRest(this.root, id, work);
      } catch (error) {
        logError(`collecting ${id} in the trash`, error);
        this.failures.set(id, `${item.name} in the trash was not packed: ${messageOf(error)}`);
      }
    }
  }

  /** `last` was packed before. With it, the new ones share what the older ones have. */
  pack(entries: readonly TrashEntry[], last: TrashEntry | undefined): void {
    const stores = new Map<string, Tree[]>();
    const all = last && entries.length ? [last, ...entries] : entries;
    this.each('Reading', all, (entry) => stores.set(entry.id, storesOf(heldAgent(this.root, entry))));
    for (const [repo, { target }] of new Map([...stores.values()].flat().map((tree) => [repoOf(tree), tree]))) {
      const inRepo = (id = ''): Tree[] => stores.get(id)?.filter((tree) => repoOf(tree) === repo) ?? [];
      const members = all.filter(({ id }) => inRepo(id).length);
      const scratch = store.trashFolder(this.root, '.packing');
      remove(scratch);
      const together = new PackTogether(join(repo, 'objects'), scratch, target?.objectFormat ?? 'sha1', members.length);
      try {
        this.each('Reading', last ? [last] : [], ({ id }) => inRepo(id).map((tree) => together.reuse(tree)));
        this.each('Comparing', members, ({ id }) => inRepo(id).map((tree) => together.gather(tree)));
        this.each('Packing', members, ({ id }) => inRepo(id).map((tree) => together.pack(tree)));
      } finally {
        together.close();
      }
    }
    const stampOf = packsStamper();
    this.each('Packing', entries, (entry) => {
      const { id, item } = entry;
      const repos = stores.get(id)?.map(repoOf);
      if (repos && item.isSlim && packFolderRepo(heldAgent(this.root, entry)))
        store.writeTrashItem(this.root, id, { ...item, packedFor: { repos, packs: stampOf(repos) } });
    });
  }
}

function collect(root: string, progress: (text: string) => void): string[] {
  const { packed, unpacked } = splitByPacking(listTrash(root).sort((a, b) => a.item.removedAt - b.item.removedAt));
  const collector = new TrashCollector(root, progress);
  collector.each('Slimming', unpacked, (entry) => entry.item.isSlim || slim(root, entry));
  collector.pack(
    unpacked,
    packed.findLast(({ item }) => item.packedFor?.repos.length),
  );
  const entries = listTrash(root);
  const sizes = measureAll(root, entries);
  const changed = entries.filter(({ id, item }) => item.bytes !== sizes.get(id));
  collector.each('Measuring', changed, ({ id, item }) =>
    store.writeTrashItem(root, id, { ...item, bytes: sizes.get(id) }),
  );
  renewTrashRows(root, store.listTrashFolder(root).ids);
  return [...collector.failures.values()];
}

/** Returns a sentence on each thing that failed. */
export function collectTrash(root: string, progress: (text: string) => void): string[] {
  if (isAllPacked(root)) return [];
  let release: (() => void) | null = null;
  try {
    release = acquire(store.trashFolder(root, '.packing.lock'), 0);
    return release ? collect(root, progress) : ['Another gc is at work on the trash.'];
  } catch (error) {
    logError('collecting the trash', error);
    return [`The trash was not packed: ${messageOf(error)}`];
  } finally {
    release?.();
  }
}
