import { join } from 'node:path';
import { nulSeparated } from '../../../data/git/git';
import { readHead } from '../../../data/git/repo';
import { readText, remove, writePrivate } from '../../../data/os/files';
import { oneLine } from '../../../domain/text';
import { isAncestor, type Worktree } from '../worktree';
import type { Job } from './job';

interface Committed {
  commit: string;
  /** It edited the PRD. That edit is left out: only the run says what is done. */
  touchedPrd: boolean;
}

/** git would commit a new repo as a link, and the checks would pass on files that the branch lacks. */
function flattenNewRepos({ git, path }: Worktree): void {
  const flattened = new Set<string>();
  for (;;) {
    const untracked = nulSeparated(git(['ls-files', '-z', '--others', '--exclude-standard']));
    const repo = untracked.find((file) => file.endsWith('/') && !flattened.has(file));
    if (!repo) return;
    flattened.add(repo);
    remove(join(path, repo, '.git'));
  }
}

function commitLeftovers({ step, worktree }: Job, subject: string): Committed {
  const { git } = worktree;
  const { run, work } = step;
  worktree.tidy();
  const { head = work.commit, branch } = readHead(worktree.path);
  // Commits that do not build on ours, as after an amend, become changes again.
  const parent = head === work.commit || isAncestor(git, work.commit, head) ? head : work.commit;
  if (branch !== undefined || parent !== head) git(['update-ref', '--no-deref', 'HEAD', parent]);
  if (branch === run.branch) git(['update-ref', `refs/heads/${branch}`, run.head]);
  flattenNewRepos(worktree);
  git(['add', '-A']);
  const { prdPath } = run.settings;
  const touchedPrd = !!prdPath && worktree.changes('--cached', work.commit).some(({ path }) => path === prdPath);
  if (touchedPrd) git(['--literal-pathspecs', 'reset', '-q', work.commit, '--', prdPath]);
  if (!worktree.changes('--cached', parent).length) return { commit: parent, touchedPrd };
  worktree.asAuthor(['commit', '-q', '--cleanup=whitespace', '-m', oneLine(subject, 120)]);
  return { commit: worktree.head(), touchedPrd };
}

/** The commit that holds an agent's work: its own, or one of what it left. A second call makes no second commit. */
export function commitWork(job: Job, agent: string, subject: string): Committed {
  const memo = job.worktree.privateFile('commit');
  const [whose, commit, touchedPrd] = (readText(memo) ?? '').split(' ');
  if (job.adopted && whose === agent && commit) return { commit, touchedPrd: touchedPrd === 'true' };
  const committed = job.withLease(() => commitLeftovers(job, subject));
  writePrivate(memo, [agent, committed.commit, committed.touchedPrd].join(' '));
  return committed;
}
