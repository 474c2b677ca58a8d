import { anyExit } from '../../data/git/git';
import { readEditable, writeEditable } from '../../data/os/editable-text';
import { realPath } from '../../data/os/files';
import { humanText } from '../../data/os/human-text';
import { blockUntil } from '../../data/os/waiting';
import { HANDOFF_PATH, MAX_HANDOFF_BYTES } from '../../domain/handoff';
import { Refusal } from '../../domain/refusal';
import { type Handoff, NOTHING, parseValid } from './document';
import { blobAt, blobBytes, blobOf, commitOn, resolveCommit } from './history';
import { type Checkout, fileIn, type Project } from './project';

/** The hand-off as a checkout, the branch and the remote each hold it. */

const INDEX_WAIT_MS = 2000;

export function readFileIn(checkout: Checkout): string | undefined {
  const path = fileIn(checkout);
  if (realPath(path) !== path) {
    throw new Refusal(
      'bad_file',
      `${path} is reached through a symlink.`,
      'git must hold the file itself: move it there.',
    );
  }
  return readEditable(path, MAX_HANDOFF_BYTES).original ?? undefined;
}

/** Always in UTF-8, as its commits are: git takes UTF-16 for binary, and `git log -p` would show no old decision. */
export function writeFileIn(checkout: Checkout, original: string | undefined, text: string): void {
  writeEditable({ path: fileIn(checkout), original: original ?? null, text, encoding: 'utf-8' });
}

export function remoteTip({ git, upstream }: Project): string | undefined {
  return upstream && resolveCommit(git, `refs/remotes/${upstream.name}`);
}

/** A configured branch that this clone has not made yet starts at the remote's. */
export function localTip(project: Project): string | undefined {
  return resolveCommit(project.git, project.ref) ?? (project.home ? undefined : remoteTip(project));
}

export function blobText({ git }: Project, blob: string): string {
  return humanText(blobBytes(git, blob), `The committed ${HANDOFF_PATH}`);
}

export interface Local {
  tip: string | undefined;
  committedBlob: string | undefined;
  /** The file in the home checkout. */
  file: string | undefined;
  /** That file, or else the branch's version. */
  text: string | undefined;
}

export function readLocal(project: Project): Local {
  const tip = localTip(project);
  const committedBlob = blobAt(project.git, tip);
  const file = project.home && readFileIn(project.home);
  return { tip, committedBlob, file, text: file?.trim() ? file : committedBlob && blobText(project, committedBlob) };
}

export function parseLocal(project: Project, { text }: Local): Handoff {
  return text === undefined ? NOTHING : parseValid(text, project.home ? fileIn(project.home) : HANDOFF_PATH);
}

export function isSaved({ git }: Project, { file, committedBlob }: Local): boolean {
  return file === undefined || blobOf(git, file, { store: false }) === committedBlob;
}

/** Moves the branch to a commit that differs from its tip only in the hand-off, and the index with it. */
export function moveBranch({ git, home, ref }: Project, from: string | undefined, to: string, blob: string): void {
  if (home) {
    const mode = git(['ls-tree', to, '--', HANDOFF_PATH]).text.slice(0, 6);
    const stage = ['update-index', '--add', '--cacheinfo', `${mode},${blob},${HANDOFF_PATH}`];
    // An editor's `git status` holds the index for a moment.
    if (!blockUntil(() => git(stage, { allow: anyExit }).code === 0, INDEX_WAIT_MS)) git(stage);
  }
  const old = home || resolveCommit(git, ref) ? from : undefined;
  if (old !== to) git(['update-ref', '-m', 'mission-control: hand-off', ref, to, old ?? '']);
}

/** Commits `text` on the branch alone. Gives false when the branch already holds it. */
export function commitLocally(project: Project, local: Local, text: string, subject: string): boolean {
  const blob = blobOf(project.git, text, { store: true });
  if (project.home) writeFileIn(project.home, local.file, text);
  if (blob === local.committedBlob) return false;
  moveBranch(project, local.tip, commitOn(project.git, [local.tip], blob, subject), blob);
  return true;
}
