import { basename } from 'node:path';
import { among, providedAmong } from '../../../core/checkout/provided';
import { readState } from '../../../core/fleet/state';
import { ancestry, readReflogs } from '../../../data/git/authorship';
import { type FileChange, isAncestor, pathsTouched } from '../../../data/git/commits';
import { stageFrom } from '../../../data/git/index-entries';
import { detachHead, setRef } from '../../../data/git/refs';
import { readHead } from '../../../data/git/repo';
import { readText, writePrivate } from '../../../data/os/files';
import type { AgentPaths } from '../../../data/store/paths';
import { HANDOFF_PATH } from '../../../domain/handoff';
import { storyText } from '../prompts';
import type { Job } from './job';

interface Committed {
  commit: string;
  /** It edited the PRD. That edit is left out: only the run says what is done. */
  touchedPrd: boolean;
}

export function subjectOf({ step: { story } }: Job, part: 'tests' | 'code'): string {
  return `${story?.id}: ${part === 'tests' ? 'tests for ' : ''}${story?.title}`;
}

/** Once its worktree is gone, commits that an agent made on a branch look like the user's, and would not be pushed. */
function madeOnOwnBranch(path: string, base: string, head: string): boolean {
  const made = readReflogs(path, true).filter(({ wasMade }) => wasMade);
  const places = [...ancestry(path, [head], [base]).keys()].map((id) =>
    made.flatMap(({ commit, ref }) => (commit === id ? ref : [])),
  );
  return places.every((refs) => refs.includes('HEAD')) && places.flat().some((ref) => ref !== 'HEAD');
}

function commitLeftovers(job: Job, agent: AgentPaths, subject: string): Committed {
  const { step, worktree } = job;
  const { run, work } = step;
  worktree.tidy();
  const { head = work.commit, branch } = readHead(worktree.path);
  const isSecret = among(readState(agent).checkpoints.base[1]?.hidden ?? []);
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
    head === work.commit || (areSound() && !madeOnOwnBranch(worktree.path, work.commit, head)) ? head : work.commit;
  if (branch !== undefined || parent !== head) detachHead(worktree.path, parent);
  if (branch === run.branch) setRef(worktree.path, `refs/heads/${branch}`, work.base);
  worktree.stageAll();
  const { prdPath } = run.settings;
  const staged = worktree.changes(work.commit);
  const provided = new Set(providedIn(staged));
  // The hand-off belongs to the user's branch, where the story's copy would only conflict.
  const isLeftOut = ({ path }: FileChange): boolean =>
    path === prdPath || (path === HANDOFF_PATH && !storyText(step).includes(basename(path))) || provided.has(path);
  const leftOut = staged.filter(isLeftOut).map(({ path }) => path);
  stageFrom(worktree.path, work.commit, leftOut);
  return { commit: worktree.commit(parent, subject), touchedPrd: leftOut.some((path) => path === prdPath) };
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
