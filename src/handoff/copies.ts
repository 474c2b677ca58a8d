import { userGit } from '../data/git';
import { findRepo, unfinishedOperation } from '../data/repo';
import { type Handoff, NOTHING, parseHandoff, parseSound, saysTheSame } from './document';
import { blobAt, blobOf, mergeBase, resolveCommit } from './history';
import { copyMemory, recall } from './memory';
import { type Checkout, fileIn, type Project } from './project';
import { blobText, localTip, readFileIn, remoteTip } from './versions';

/** The hand-off in a checkout that is on another branch. It is read, and never written or committed. */
export interface Copy {
  checkout: Checkout;
  text: string | undefined;
  handoff: Handoff;
  /** The versions that it was made from. The first one stands in for a file that is missing. */
  bases: Handoff[];
  edited: boolean;
}

export function readCopy(project: Project, checkout: Checkout): Copy {
  const { git } = project;
  const head = resolveCommit(userGit(checkout.path), 'HEAD');
  const forks = new Set([localTip(project), remoteTip(project)].map((tip) => mergeBase(git, head, tip)));
  const inherited = [...forks].flatMap((fork) => blobAt(git, fork) ?? []).map((blob) => blobText(project, blob));
  const { base } = recall(copyMemory(checkout));
  const known = [...(base === undefined ? [] : [base]), ...inherited].map(parseHandoff);
  const bases = known.length ? known : [NOTHING];
  const found = readFileIn(checkout);
  const text = found?.trim() ? found : undefined;
  const handoff = text === undefined ? (bases[0] ?? NOTHING) : parseSound(text, fileIn(checkout));
  const edited = text !== undefined && !known.some((version) => saysTheSame(version, handoff));
  return { checkout, text, handoff, bases, edited };
}

/**
 * Checkouts where an agent may have died with an edit: one that is not committed, or any on an `agent/` branch or where
 * a start hook ran. What another branch has committed is that branch's own business.
 */
export function abandonedCheckouts(project: Project): Checkout[] {
  return project.others.flatMap(({ path, ref }) => {
    const checkout = findRepo(path);
    if (checkout?.path !== path || unfinishedOperation(checkout)) return [];
    if (ref?.startsWith('refs/heads/agent/') || recall(copyMemory(checkout)).author) return [checkout];
    const text = readFileIn(checkout);
    const committed = (): string | undefined => blobAt(project.git, ref && resolveCommit(project.git, ref));
    return text !== undefined && blobOf(project.git, text, { store: false }) !== committed() ? [checkout] : [];
  });
}
