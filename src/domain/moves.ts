import type { Target } from './agent';
import { isAtOrUnder } from './checkpoint';

/** A folder that the user has moved or renamed. */
export interface Move {
  from: string;
  to: string;
}

/** The innermost move counts. */
export function movedPath(path: string, moves: readonly Move[]): string {
  const [move] = moves.filter(({ from }) => isAtOrUnder(path, from)).sort((a, b) => b.from.length - a.from.length);
  return move ? move.to + path.slice(move.from.length) : path;
}

export function movedTarget(target: Target, moves: readonly Move[]): Target {
  const { path, project, gitDir, commonDir, excludesFile } = target;
  return {
    ...target,
    path: movedPath(path, moves),
    project: movedPath(project, moves),
    gitDir: movedPath(gitDir, moves),
    commonDir: movedPath(commonDir, moves),
    excludesFile: excludesFile && movedPath(excludesFile, moves),
  };
}

/** The move and each wider one that would explain it: /a/x/ws to /b/x/ws, then /a/x to /b/x, then /a to /b. */
export function widerMoves({ from, to }: Move): Move[] {
  const [fromCut, toCut] = [from.lastIndexOf('/'), to.lastIndexOf('/')];
  const keptName = fromCut > 0 && toCut > 0 && from.slice(fromCut) === to.slice(toCut);
  return [{ from, to }, ...(keptName ? widerMoves({ from: from.slice(0, fromCut), to: to.slice(0, toCut) }) : [])];
}
