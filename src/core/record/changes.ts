import { closeSync, openSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type FileStat, statsBetween } from '../../data/git/trees/compare';
import { vanishedSince } from '../../data/git/trees/ignored-list';
import { type Tree, treesOf } from '../../data/git/trees/tree';
import { logError } from '../../data/os/debug-log';
import { makeFolder, remove } from '../../data/os/files';
import { patchFolder } from '../../data/store/paths';
import { MAX_LOGGED_ITEMS } from '../../domain/bounds';
import type { Checkpoint, TreeState } from '../../domain/checkpoint';
import type { EventOf } from '../../domain/events';
import { messageOf } from '../../domain/refusal';
import type { Recording } from './recording';

type Changes = Pick<EventOf<'turn_end'>, 'commit' | 'files' | 'added' | 'removed' | 'skipped' | 'lost'>;

/** The turn is read from the end of the name, so no other agent's patch can have it. */
export function patchPath(root: string, name: string, turn: number | null, tree: number): string {
  return join(patchFolder(root), `${name}@turn-${turn}${tree > 1 ? `.${tree}` : ''}.patch`);
}

/** Counts the changed lines, and leaves a patch at `path` if there are any. */
function savePatch(path: string, tree: Tree, from: TreeState, to: TreeState): FileStat[] {
  makeFolder(dirname(path), 0o700);
  const draft = `${path}.tmp`;
  const file = openSync(draft, 'w', 0o600);
  try {
    const stats = statsBetween(tree, from, to, file);
    if (stats.length) renameSync(draft, path);
    return stats;
  } finally {
    closeSync(file);
    remove(draft);
  }
}

/** What a turn changed since `base`, as fields of its audit line. It also leaves a patch for each changed target. */
export function describeChanges(recording: Recording, base: readonly TreeState[], checkpoint: Checkpoint): Changes {
  const { agent, spec } = recording;
  const changes = { files: [] as string[], added: 0, removed: 0 };
  const lost: string[] = [];
  for (const [at, tree] of treesOf(agent, spec.targets).entries()) {
    const [from, to] = [base[at], checkpoint.trees[at]];
    if (!from || !to) continue;
    const patch = patchPath(agent.root, agent.name, checkpoint.turn, at);
    try {
      lost.push(...vanishedSince(tree, from, to).flatMap(({ path, movedTo }) => (movedTo ? [] : path)));
      if (from.tree === to.tree) continue;
      const stats = tree.target ? savePatch(patch, tree, from, to) : statsBetween(tree, from, to);
      for (const { path, added, removed } of stats) {
        if (changes.files.length < MAX_LOGGED_ITEMS) changes.files.push(path);
        changes.added += added;
        changes.removed += removed;
      }
      if (!tree.target || !stats[0]) continue;
      recording.emit({ event: 'patch_captured', file: join(tree.root, stats[0].path), patch, target: tree.root });
    } catch (error) {
      logError("writing a turn's patch", error);
      recording.emit({ event: 'patch_error', file: tree.root, error: messageOf(error) });
    }
  }
  const skipped = checkpoint.trees.flatMap((tree) => tree.skipped.map(({ path }) => path));
  const logged = (paths: string[]): string[] | undefined =>
    paths.length ? paths.slice(0, MAX_LOGGED_ITEMS) : undefined;
  return { commit: checkpoint.commit ?? undefined, ...changes, skipped: logged(skipped), lost: logged(lost) };
}
