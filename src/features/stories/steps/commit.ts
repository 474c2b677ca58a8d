import { basename, join } from 'node:path';
import { among, providedAmong } from '../../../core/checkout/provided';
import { readState } from '../../../core/fleet/state';
import { ancestry, readReflogs } from '../../../data/git/authorship';
import { isAncestor, pathsTouched } from '../../../data/git/commits';
import { nulJoined, nulSeparated } from '../../../data/git/git';
import { readHead } from '../../../data/git/repo';
import { readText, remove, writePrivate } from '../../../data/os/files';
import type { AgentPaths } from '../../../data/store/paths';
import { HANDOFF_PATH } from '../../../domain/handoff';
import { oneLine } from '../../../domain/text';
import { storyText } from '../prompts';
import type { FileChange, Worktree } from '../worktree';
import type { Job } from './job';

interface Committed {
  commit: string;
  /** It edited the PRD. That edit is left out: only the run says what is done. */
  touchedPrd: boolean;
}

/** git would commit a new repo as a link, and the checks would pass on files that the branch lacks. */
function flattenNewRepos(worktree: Worktree): void {
  const { git, path } = worktree;
  const flattened = new Set(worktree.provided());
  for (;;) {
    const untracked = nulSeparated(git(['ls-files', '-z', '--others', '--exclude-standard']));
    const repo = untracked.find((file) => file.endsWith('/') && !flattened.has(file));
    if (!repo) return;
    flattened.add(repo);
    remove(join(path, repo, '.git'));
  }
}

/** Once its worktree is gone, commits that an agent made on a branch look like the user's, and would not be pushed. */
function madeOnOwnBranch({ path }: Worktree, base: string, head: string): boolean {
  const made = readReflogs(path, true).filter(({ wasMade }) => wasMade);
  const places = [...ancestry(path, [head], [base]).keys()].map((id) =>
    made.flatMap(({ commit, ref }) => (commit === id ? ref : [])),
  );
  return places.every((refs) => refs.includes('HEAD')) && places.flat().some((ref) => ref !== 'HEAD');
}

/** Commits the index on `parent`, which is HEAD. With nothing staged it returns `parent`. */
export function commitStaged({ worktree }: Job, parent: string, subject: string): string {
  if (!worktree.changes('--cached', parent).length) return parent;
  worktree.asAuthor(['commit', '-q', '--cleanup=whitespace', '-m', oneLine(subject, 120)]);
  return worktree.head();
}

function commitLeftovers(job: Job, agent: AgentPaths, subject: string): Committed {
  const { step, worktree } = job;
  const { git } = worktree;
  const { run, work } = step;
  worktree.tidy();
  const { head = work.commit, branch } = readHead(worktree.path);
  const isSecret = among(readState(agent).base[1]?.hidden ?? []);
  const providedIn = (changes: FileChange[]): string[] => [
    ...changes.map(({ path }) => path).filter(isSecret),
    ...providedAmong(
      worktree.target,
      changes.flatMap(({ how, path }) => (how === 'A' ? path : [])),
      worktree.provided(),
    ),
  ];
  // Its commits become changes again if they do not build on ours, as after an amend, or may hide a file that we copied in.
  const areSound = (): boolean => {
    if (!isAncestor(worktree.path, work.commit, head)) return false;
    const changes = worktree.changes(work.commit, head);
    const changed = new Set(changes.map(({ path }) => path));
    return (
      !providedIn(changes).length && pathsTouched(worktree.path, head, [work.commit]).every((path) => changed.has(path))
    );
  };
  const parent =
    head === work.commit || (areSound() && !madeOnOwnBranch(worktree, work.commit, head)) ? head : work.commit;
  if (branch !== undefined || parent !== head) git(['update-ref', '--no-deref', 'HEAD', parent]);
  if (branch === run.branch) git(['update-ref', `refs/heads/${branch}`, work.base]);
  flattenNewRepos(worktree);
  git(['add', '-A']);
  const { prdPath } = run.settings;
  const staged = worktree.changes('--cached', work.commit);
  const provided = new Set(providedIn(staged));
  // The hand-off belongs to the user's branch, where the story's copy would only conflict.
  const isLeftOut = ({ path }: FileChange): boolean =>
    path === prdPath || (path === HANDOFF_PATH && !storyText(step).includes(basename(path))) || provided.has(path);
  const leftOut = staged.filter(isLeftOut).map(({ path }) => path);
  const reset = ['--literal-pathspecs', 'reset', '-q', work.commit, '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (leftOut.length) git(reset, { input: nulJoined(leftOut) });
  return { commit: commitStaged(job, parent, subject), touchedPrd: leftOut.some((path) => path === prdPath) };
}

/** The commit that holds an agent's work: its own, or one of what it left. A second call makes no second commit. */
export function commitWork(job: Job, agent: AgentPaths, subject: string): Committed {
  const memo = job.worktree.privateFile('commit');
  const [whose, commit, touchedPrd] = (readText(memo) ?? '').split(' ');
  if (job.adopted && whose === agent.name && commit) return { commit, touchedPrd: touchedPrd === 'true' };
  const committed = job.withLease(() => commitLeftovers(job, agent, subject));
  writePrivate(memo, [agent.name, committed.commit, committed.touchedPrd].join(' '));
  return committed;
}
