import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { type Checkpoint, type TreeState, TreeStateSchema } from '../../domain/checkpoint';
import { readDetail, saveDetail } from './details';
import type { AgentPaths } from './paths';

/**
 * Every file of a repo can have unusual permission bits. A long list of them is stored once, apart from the
 * checkpoints that share it, and is read only when one of those is looked into.
 */

type Modes = TreeState['modes'];
type StoredTree = TreeState & { modesId?: string };

const MOST_INLINE = 32;
const MOST_CACHED = 4;
const ModesSchema = v.object({ version: v.literal(1), modes: TreeStateSchema.entries.modes });

export function withModesApart(agent: AgentPaths, checkpoint: Checkpoint): Checkpoint {
  const store = (tree: TreeState): StoredTree => {
    const { modes } = tree;
    return modes.length > MOST_INLINE
      ? { ...tree, modes: [], modesId: saveDetail(agent, { version: 1, modes }) }
      : tree;
  };
  return { ...checkpoint, trees: checkpoint.trees.map(store) };
}

/** Gives each checkpoint of one ledger its modes back. Checkpoints with the same list share one array. */
export function modesReader(agent: AgentPaths): (checkpoint: Checkpoint) => Checkpoint {
  const cache = new Map<string, Modes>();
  const lastInline: Modes[] = [];
  const load = (id: string): Modes => {
    const modes = cache.get(id) ?? readDetail(agent, id, ModesSchema)?.modes ?? [];
    cache.delete(id);
    cache.set(id, modes);
    for (const old of [...cache.keys()].slice(0, -MOST_CACHED)) cache.delete(old);
    return modes;
  };
  const read = ({ modesId, ...tree }: StoredTree, at: number): TreeState => {
    if (modesId) return Object.defineProperty(tree, 'modes', { get: () => load(modesId) });
    // Release 0.1 wrote even a long list into every line.
    if (!isDeepStrictEqual(lastInline[at], tree.modes)) lastInline[at] = tree.modes;
    return { ...tree, modes: lastInline[at] ?? [] };
  };
  return (checkpoint) => ({ ...checkpoint, trees: checkpoint.trees.map(read) });
}
