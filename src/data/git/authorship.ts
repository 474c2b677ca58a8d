import { tryGit, userGit } from './git';

/** What the reflogs tell of where commits were made. */

/** How a reflog describes a commit that was made there, and not one that it moved to. */
export const MADE_HERE =
  /^(commit|cherry-pick|revert|am\b|\w+[^:]* \((pick|reword|edit|squash|fixup|continue)\)|.*: Merge made)/;

export interface ReflogEntry {
  commit: string;
  /** A branch's short name, or HEAD. */
  ref: string;
  wasMade: boolean;
}

/** The reflog of a checkout's HEAD, and with `withBranches` those of all branches. */
export function readReflogs(checkout: string, withBranches: boolean): ReflogEntry[] {
  const args = ['log', '-g', '--no-show-signature', '--format=%H%x00%gD%x00%gs', 'HEAD'];
  const { lines } = tryGit(checkout, [...args, ...(withBranches ? ['--branches'] : []), '--']);
  return lines.map((line) => {
    const [commit = '', selector = '', subject = ''] = line.split('\0');
    const ref = selector.replace(/^refs\/heads\/|@\{[^}]*\}$/g, '');
    return { commit, ref, wasMade: MADE_HERE.test(subject) };
  });
}

/** The commits that were made in a checkout. With `until`, only up to when it last stood on that commit. */
export function commitsMadeIn(checkout: string, until?: string): string[] {
  const newestFirst = readReflogs(checkout, false);
  const from = newestFirst.findIndex(({ commit }) => commit === until);
  return newestFirst.slice(Math.max(from, 0)).flatMap(({ commit, wasMade }) => (wasMade ? commit : []));
}

/** The parents of each commit that leads to one of `heads` and that none of `known` holds, oldest commit first. */
export function ancestry(repo: string, heads: readonly string[], known: readonly string[]): Map<string, string[]> {
  const input = [...heads, ...known.map((commit) => `^${commit}`), ''].join('\n');
  const args = ['rev-list', '--ignore-missing', '--parents', '--topo-order', '--reverse', '--stdin'];
  const lines = heads.length ? userGit(repo)(args, { input }).lines : [];
  return new Map(lines.map((line) => line.split(' ')).map(([commit = '', ...parents]) => [commit, parents]));
}
