import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { type Checkpoint, CheckpointSchema } from '../../domain/checkpoint';
import { parseJson } from '../../domain/events';
import { matchOldCommits, type OldCommit } from '../../domain/old-commits';
import { firstParents, hasCommits, hasRepo } from '../git/agent-repo';
import { refuseNewer } from '../os/documents';
import { appendLines, statOf, writePrivate } from '../os/files';
import { LineSplitter, pushFile, textLines } from '../os/lines';
import { SortedLines } from '../os/sorted-lines';
import { readTimeline } from './audit-tail';
import { modesReader, withModesApart } from './modes';
import type { AgentPaths } from './paths';

/** The checkpoints that pi-shadow-git made, worked out from its commit subjects and its log. */
function oldCheckpoints(agent: AgentPaths): Checkpoint[] {
  if (!hasRepo(agent) || !hasCommits(agent)) return [];
  const log = firstParents(agent);
  const commits = log.flatMap(({ commit, seconds, subject }): OldCommit[] => {
    const number = /^\[[^\]]*:turn-(\d+)\]/.exec(subject)?.[1];
    return number ? [{ commit, seconds, number: Number(number) }] : [];
  });
  const trees = new Map(log.map(({ commit, tree }) => [commit, tree]));
  const firstTurn = log.findIndex(({ subject }) => /:turn-\d+\]/.test(subject));
  const start = log.at(firstTurn > 0 ? firstTurn - 1 : firstTurn)?.commit ?? '';
  const matches = matchOldCommits(readTimeline(agent.audit).turns, commits);
  const points: [number | null, string][] = firstTurn === 0 ? [...matches] : [[null, start], ...matches];
  return points.map(([turn, commit], id) => ({
    version: 1,
    id,
    kind: turn === null ? 'start' : 'turn',
    at: 0,
    turn,
    author: 'agent',
    commit,
    trees: [{ tree: trees.get(commit) ?? commit, skipped: [], modes: [] }],
    conversation: null,
  }));
}

/** An agent's checkpoints, oldest first. Restores rest on this and not on the audit log, which an agent can delete. */
export function readLedger(agent: AgentPaths): Checkpoint[] {
  const path = agent.file('checkpoints.jsonl');
  if (!existsSync(path)) return oldCheckpoints(agent);
  const checkpoints: Checkpoint[] = [];
  const withModes = modesReader(agent);
  const lines = (bytes: Buffer): void => {
    for (const value of textLines(bytes).map(parseJson)) {
      if (v.is(CheckpointSchema, value)) checkpoints.push(withModes(value));
      // Otherwise it is a line that a crash cut short, and that checkpoint was never reported.
      else refuseNewer(path, value);
    }
  };
  pushFile(new LineSplitter({ lines, overlong: () => undefined }), path, 0, statOf(path)?.size ?? 0);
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
