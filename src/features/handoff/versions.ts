import { editFiles } from '../../core/checkout/edit-files';
import { forkPoint } from '../../data/git/commits';
import { idOf, setRef } from '../../data/git/refs';
import { readEditable } from '../../data/os/editable-text';
import { realPath } from '../../data/os/files';
import { humanText } from '../../data/os/human-text';
import { HANDOFF_PATH, MAX_HANDOFF_BYTES } from '../../domain/handoff';
import { Refusal } from '../../domain/refusal';
import { type Handoff, NOTHING, parseValid } from './document';
import { type Checkout, fileIn, type Project } from './project';

/** The hand-off as a checkout, the branch and the remote each hold it. */

export const SUBJECTS = {
  update: 'Update the hand-off',
  join: 'Merge the hand-off',
  /** Never replaced by a later save, since its parent may be all that holds the decisions that left. */
  retire: 'Update the hand-off and retire old decisions',
};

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
  editFiles(checkout.path, {
    texts: [{ path: fileIn(checkout), original: original ?? null, text, encoding: 'utf-8' }],
  });
}

export function forkOf({ repo }: Project, a: string | undefined, b: string | undefined): string | undefined {
  return a && b && a !== b ? forkPoint(repo, a, [b]) : a && b;
}

export function remoteTip({ repo, upstream }: Project): string | undefined {
  return upstream && idOf(repo, `refs/remotes/${upstream.name}^{commit}`);
}

/** A configured branch that this clone has not made yet starts at the remote's. */
export function localTip(project: Project): string | undefined {
  return idOf(project.repo, `${project.ref}^{commit}`) ?? (project.home ? undefined : remoteTip(project));
}

export function blobText({ history }: Project, blob: string): string {
  return humanText(history.bytesOf(blob), `The committed ${HANDOFF_PATH}`);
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
  const committedBlob = project.history.blobAt(tip);
  const file = project.home && readFileIn(project.home);
  return { tip, committedBlob, file, text: file?.trim() ? file : committedBlob && blobText(project, committedBlob) };
}

export function parseLocal(project: Project, { text }: Local): Handoff {
  return text === undefined ? NOTHING : parseValid(text, project.home ? fileIn(project.home) : HANDOFF_PATH);
}

export function isSaved({ history }: Project, { file, committedBlob }: Local): boolean {
  return file === undefined || history.blobOf(file, { store: false }) === committedBlob;
}

/** Moves the branch to a commit that differs from its tip only in the hand-off, and the index with it. */
export function moveBranch({ repo, history, home, ref }: Project, from: string | undefined, to: string): void {
  if (home) history.stage(to);
  const old = home || idOf(repo, ref) ? from : undefined;
  if (old !== to) setRef(repo, ref, to, 'hand-off', old ?? '');
}

/** Commits `text` on the branch alone. Gives false when the branch already holds it. */
export function commitLocally(project: Project, local: Local, text: string, subject: string): boolean {
  const blob = project.history.blobOf(text, { store: true });
  if (project.home) writeFileIn(project.home, local.file, text);
  if (blob === local.committedBlob) return false;
  moveBranch(project, local.tip, project.history.commitOn([local.tip], blob, subject));
  return true;
}
