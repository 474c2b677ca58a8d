import type { Checkpoint } from '../../../domain/checkpoint';
import type { Turn } from '../../../domain/timeline';
import { firstParents, hasCommits, hasRepo } from '../../git/agent-repo';
import { readTimeline } from '../audit-tail';
import type { AgentPaths } from '../paths';

/** A turn commit of pi-shadow-git. Its number restarts at each prompt, and its time is in whole seconds. */
interface OldCommit {
  commit: string;
  number: number;
  seconds: number;
}

/**
 * Pairs old commits with turns. Both are in order, but a turn can lack its commit, so where there
 * are turns to spare a commit goes to the turn of its number that ended closest before it.
 */
function matchOldCommits(turns: readonly Turn[], commits: readonly OldCommit[]): Map<number, string> {
  const ended = turns.filter(({ endedAt }) => endedAt !== null);
  const matches = new Map<number, string>();
  let next = 0;
  for (const [index, { commit, number, seconds }] of commits.entries()) {
    const spare = Math.max(0, ended.length - next - (commits.length - index));
    const distance = (turn: Turn): number => {
      const gap = seconds - Math.floor((turn.endedAt ?? 0) / 1000);
      return gap < 0 ? Number.POSITIVE_INFINITY : gap;
    };
    const candidates = ended.slice(next, next + spare + 1).filter(({ loggedAs }) => loggedAs.includes(number));
    const best = candidates.reduce<Turn | undefined>((a, b) => (!a || distance(b) < distance(a) ? b : a), undefined);
    if (!best) continue;
    matches.set(best.turn, commit);
    next = ended.indexOf(best, next) + 1;
  }
  return matches;
}

/** The checkpoints that pi-shadow-git made, worked out from its commit subjects and its log. */
export function shadowGitCheckpoints(agent: AgentPaths): Checkpoint[] {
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
