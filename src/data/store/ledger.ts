import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { type Checkpoint, CheckpointSchema } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';
import { refuseNewer } from '../os/documents';
import { appendLines, statOf, writePrivate } from '../os/files';
import { readFileLines, textLines } from '../os/lines';
import { SortedLines } from '../os/sorted-lines';
import { shadowGitCheckpoints } from './migrate/shadow-git';
import { modesReader, withModesApart } from './modes';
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
  readFileLines(path, 0, statOf(path)?.size ?? 0, { lines });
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
