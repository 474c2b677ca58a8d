import { hasRepo } from '../../data/git/agent-repo';
import { readTimeline } from '../../data/store/audit-tail';
import type { AgentPaths } from '../../data/store/paths';
import { type Checkpoint, checkpointOf, type Point, withoutRepo } from '../../domain/checkpoint';
import { Refusal, refuse } from '../../domain/refusal';
import { lineOf, pointName, type Timeline, turnRanges } from '../../domain/timeline';

export function requireCheckpoints(agent: AgentPaths): void {
  if (!hasRepo(agent)) refuse(withoutRepo(agent.name));
}

/** The checkpoint at a point, or why there is none. */
export function requireCheckpoint(agent: AgentPaths, ledger: readonly Checkpoint[], turn: Point): Checkpoint {
  const checkpoint = checkpointOf(ledger, turn);
  if (checkpoint && !checkpoint.dropped) return checkpoint;
  requireCheckpoints(agent);
  if (typeof turn === 'string' && !checkpoint) {
    const hint = `\`mission-control log ${agent.name}\` lists its checkpoints.`;
    throw new Refusal('unknown_turn', `${agent.name} has no checkpoint ${turn}.`, hint);
  }
  const { turns } = readTimeline(agent.audit);
  const usable = ledger.filter(({ kind, dropped }) => kind === 'turn' && !dropped).flatMap((kept) => kept.turn ?? []);
  const choices = [checkpointOf(ledger, null) && 'start', usable.length > 0 && turnRanges(usable)].filter(Boolean);
  const hint = choices.length ? `Choose from: ${choices.join(', ')}.` : 'It has no checkpoint yet.';
  const known = turns.find((candidate) => candidate.turn === turn);
  if (turn !== null && !known && !checkpoint)
    throw new Refusal('unknown_turn', `${agent.name} has no turn ${turn}.`, hint);
  const cause = checkpoint
    ? 'gc dropped it'
    : (known?.problem ?? (known?.endedAt === null ? 'it has not ended' : 'none was recorded'));
  throw new Refusal('no_checkpoint', `There is no checkpoint of ${agent.name} at ${pointName(turn)}: ${cause}.`, hint);
}

/** The checkpoints of the turns that lead to where the agent stands, oldest first. */
export function checkpointsOnLine(timeline: Timeline, ledger: readonly Checkpoint[]): Checkpoint[] {
  const byTurn = new Map<number | null, Checkpoint[]>();
  for (const checkpoint of ledger) byTurn.set(checkpoint.turn, [...(byTurn.get(checkpoint.turn) ?? []), checkpoint]);
  return [...lineOf(timeline)].reverse().flatMap((turn) => checkpointOf(byTurn.get(turn) ?? [], turn) ?? []);
}
