import { readHead, unfinishedOperation } from '../../data/git/repo';
import { type Handoff, hasSameContent, NOTHING, parseHandoff, parseValid } from './document';
import { copyMemory, readMemory } from './memory';
import { type Checkout, fileIn, type Project } from './project';
import { blobText, forkOf, localTip, readFileIn, remoteTip } from './versions';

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
