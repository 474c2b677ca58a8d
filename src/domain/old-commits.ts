import type { Turn } from './timeline';

/** A turn commit of pi-shadow-git. Its number restarts at each prompt, and its time is in whole seconds. */
export interface OldCommit {
  commit: string;
  number: number;
  seconds: number;
}

/**
 * Pairs old commits with turns. Both are in order, but a turn can lack its commit, so where there
 * are turns to spare a commit goes to the turn of its number that ended closest before it.
 */
export function matchOldCommits(turns: readonly Turn[], commits: readonly OldCommit[]): Map<number, string> {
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
