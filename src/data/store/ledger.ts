import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { type Checkpoint, CheckpointSchema, type TreeState, TreeStateSchema } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';
import { digest } from '../os/digest';
import { readDocument, refuseNewer, writeDocument } from '../os/documents';
import { appendLines, makeFolder, sizeOf, writePrivate } from '../os/files';
import { readFileLines, textLines } from '../os/lines';
import { SortedLines } from '../os/sorted-lines';
import { shadowGitCheckpoints } from './migrate/shadow-git';
import type { AgentPaths } from './paths';

/** An agent's checkpoints, oldest first. Restores rest on this and not on the audit log, which an agent can delete. */
export function readLedger(agent: AgentPaths): Checkpoint[] {
  const path = agent.file('checkpoints.jsonl');
  if (!existsSync(path)) return shadowGitCheckpoints(agent);
  const checkpoints: Checkpoint[] = [];
  const withModes = modesReader(agent);
  const lines = (bytes: Buffer): void => {
    for (const value of textLines(bytes).map(parseJson)) {
      if (v.is(CheckpointSchema, value)) checkpoints.push(withModes(value));
      // Otherwise it is a line that a crash cut short, and that checkpoint was never reported.
      else refuseNewer(path, value);
    }
  };
  readFileLines(path, 0, sizeOf(path), { lines });
  return checkpoints;
}

const TURN_END = /"kind":"turn","at":\d+,"turn":(\d+)/;

/** The ledger, to be searched by the number of a turn that ended. Those only go up, even after a rollback. */
export function openLedger(agent: AgentPaths): SortedLines {
  return new SortedLines(agent.file('checkpoints.jsonl'), (line) => {
    const turn = TURN_END.exec(line)?.[1];
    return turn === undefined ? undefined : Number(turn);
  });
}

/** The checkpoints from the end of the last turn before `turn`, up to its own end or a later one's. Their modes are not filled in. */
export function checkpointsAround(ledger: SortedLines, turn: number): Checkpoint[] {
  const checkpoints: Checkpoint[] = [];
  for (const { text } of ledger.between(ledger.lastUpTo(turn - 1)?.start ?? 0)) {
    const value = parseJson(text);
    if (!v.is(CheckpointSchema, value)) continue;
    checkpoints.push(value);
    if (value.kind === 'turn' && (value.turn ?? -1) >= turn) break;
  }
  return checkpoints;
}

export function appendCheckpoint(agent: AgentPaths, checkpoint: Checkpoint): void {
  appendLines(agent.file('checkpoints.jsonl'), [JSON.stringify(withModesApart(agent, checkpoint))]);
}

export function writeLedger(agent: AgentPaths, checkpoints: readonly Checkpoint[]): void {
  const lines = checkpoints.map((checkpoint) => `${JSON.stringify(withModesApart(agent, checkpoint))}\n`);
  writePrivate(agent.file('checkpoints.jsonl'), lines.join(''), checkpoints.length > 0);
}

/**
 * Every file of a repo can have unusual permission bits. A long list of them is stored once, apart from the
 * checkpoints that share it, and is read only when one of those is looked into.
 */

type Modes = TreeState['modes'];
type StoredTree = TreeState & { modesId?: string };

const MOST_INLINE = 32;
const MOST_CACHED = 4;
const ModesSchema = v.object({ version: v.literal(1), modes: TreeStateSchema.entries.modes });

function withModesApart(agent: AgentPaths, checkpoint: Checkpoint): Checkpoint {
  const store = (tree: TreeState): StoredTree => {
    const { modes } = tree;
    return modes.length > MOST_INLINE
      ? { ...tree, modes: [], modesId: saveDetail(agent, { version: 1, modes }) }
      : tree;
  };
  return { ...checkpoint, trees: checkpoint.trees.map(store) };
}

/** Gives each checkpoint of one ledger its modes back. Checkpoints with the same list share one array. */
function modesReader(agent: AgentPaths): (checkpoint: Checkpoint) => Checkpoint {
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

/** The parts of a checkpoint that can be large and seldom change. Each is stored once, under a digest of its content. */

function detailPath({ home }: AgentPaths, id: string): string {
  return join(home, 'details', `${id}.json`);
}

/** Returns its id. */
export function saveDetail<T extends { version: 1 }>(agent: AgentPaths, detail: T): string {
  const id = digest(detail);
  if (existsSync(detailPath(agent, id))) return id;
  makeFolder(join(agent.home, 'details'));
  writeDocument(detailPath(agent, id), detail);
  return id;
}

export function readDetail<T>(
  agent: AgentPaths,
  id: string | undefined,
  schema: v.GenericSchema<unknown, T>,
): T | undefined {
  return id === undefined ? undefined : readDocument(detailPath(agent, id), schema);
}
