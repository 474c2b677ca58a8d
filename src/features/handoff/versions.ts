import { editFiles } from '../../core/checkout/checkout';
import { forkPoint } from '../../data/git/commits';
import { idOf, setRef } from '../../data/git/refs';
import { readHead, unfinishedOperation } from '../../data/git/repo';
import { readEditable } from '../../data/os/editable-text';
import { realPath } from '../../data/os/files';
import { humanText } from '../../data/os/human-text';
import { HANDOFF_PATH, MAX_HANDOFF_BYTES } from '../../domain/handoff';
import { Refusal } from '../../domain/refusal';
import { type Handoff, hasSameContent, NOTHING, parseHandoff, parseValid } from './document';
import { copyMemory, readMemory } from './memory';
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
function localTip(project: Project): string | undefined {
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

export function parseCommitted(project: Project, { committedBlob }: Local): Handoff {
  return committedBlob ? parseHandoff(blobText(project, committedBlob)) : NOTHING;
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

/** The hand-off in a checkout that is on another branch. It is read, and never written or committed. */
export interface Copy {
  checkout: Checkout;
  text: string | undefined;
  handoff: Handoff;
  /** The versions that it was made from. The first one stands in for a file that is missing. */
  bases: Handoff[];
  edited: boolean;
}

/** The commits whose hand-off this checkout got from another branch. */
function originsOf(project: Project, checkout: Checkout): (string | undefined)[] {
  const { head, branch = 'HEAD' } = readHead(checkout.path);
  if (!head) return [];
  const forks = [localTip(project), remoteTip(project)].map((tip) => forkOf(project, head, tip));
  return project.history.isChangedOnlyOn(head, [branch, 'agent/*']) ? forks : [head, ...forks];
}

export function readCopy(project: Project, checkout: Checkout): Copy {
  const blobs = new Set(originsOf(project, checkout).flatMap((commit) => project.history.blobAt(commit) ?? []));
  const inherited = [...blobs].map((blob) => blobText(project, blob));
  const { base } = readMemory(copyMemory(checkout));
  const known = [...(base === undefined ? [] : [base]), ...inherited].map(parseHandoff);
  const bases = known.length ? known : [NOTHING];
  const found = readFileIn(checkout);
  const text = found?.trim() ? found : undefined;
  const handoff = text === undefined ? (bases[0] ?? NOTHING) : parseValid(text, fileIn(checkout));
  const edited = text !== undefined && !known.some((version) => hasSameContent(version, handoff));
  return { checkout, text, handoff, bases, edited };
}

/**
 * Whether an agent may have died here with an edit: one that is not committed, or any on an `agent/` branch or where a
 * start hook ran. What any other branch has committed is that branch's own business.
 */
export function mayHoldEdits({ history }: Project, checkout: Checkout): boolean {
  if (unfinishedOperation(checkout)) return false;
  const { head, branch } = readHead(checkout.path);
  if (branch?.startsWith('agent/') || readMemory(copyMemory(checkout)).author) return true;
  const text = readFileIn(checkout);
  return text !== undefined && history.blobOf(text, { store: false }) !== history.blobAt(head);
}
