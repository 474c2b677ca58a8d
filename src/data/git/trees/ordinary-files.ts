import { basename } from 'node:path';
import { blobOf } from '../../../domain/checkpoint';
import { linkStatOf } from '../../os/files';
import { listIndex } from '../index-entries';
import { filesIn } from './compare';
import { scanGit, storeGit, type Tree } from './tree';

/** The files that were no secret at the last scan. The user's repo cannot tell, since `git add` puts any copy there. */
export class OrdinaryFiles {
  private readonly tree: Tree;
  private readonly isSecret: (path: string) => boolean;
  private listed: { path: string; to: string }[] | undefined;

  /** Use it while the index is still that of the scan before. */
  constructor(tree: Tree, isSecret: (path: string) => boolean) {
    this.tree = tree;
    this.isSecret = isSecret;
  }

  private list(): { path: string; to: string }[] {
    // After `gc` the index is made afresh, and lacks the untracked files that the last snapshot held.
    const newest = ['for-each-ref', '--count=1', '--sort=-v:refname', '--format=%(objectname)', 'refs/snapshots'];
    const last = storeGit(this.tree)(newest).text;
    const indexed = listIndex(scanGit(this.tree)).map(({ path, entry }) => ({ path, to: entry }));
    return [...indexed, ...(last ? filesIn(this.tree, last) : [])];
  }

  private some(matches: (path: string, entry: string) => boolean): boolean {
    this.listed ??= this.list();
    return this.listed.some(({ path, to }) => matches(path, to) && !this.isSecret(path));
  }

  /** An ignored file is often itself a copy, of an example. */
  hold(blob: string): boolean {
    return this.some((_, entry) => blobOf(entry) === blob);
  }

  /** Whether one with this file's name is gone, as when its folder was renamed. */
  movedTo(path: string): boolean {
    const name = basename(path);
    return this.some((old) => basename(old) === name && !linkStatOf(`${this.tree.root}/${old}`));
  }
}
