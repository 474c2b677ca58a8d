import { join } from 'node:path';
import type { Target } from '../../domain/agent';
import type { Stash } from '../../domain/git-state';
import { statOf } from '../os/files';
import { userGit } from './git';
import { readReflog } from './git-state';

export function readStash(target: Target): Stash[] {
  const mayHaveOne = ['logs/refs/stash', 'reftable'].some((name) => statOf(join(target.commonDir, name)));
  return mayHaveOne ? readReflog(target, 'refs/stash') : [];
}

/** `place` counts from the newest. */
export function dropStash({ path }: Target, place: number): void {
  userGit(path)(['stash', 'drop', '-q', `stash@{${place}}`]);
}

export function storeStash({ path }: Target, { commit, subject }: Stash): void {
  userGit(path)(['stash', 'store', '-q', '-m', subject, commit]);
}
