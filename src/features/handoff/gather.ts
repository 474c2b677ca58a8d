import { findRepo } from '../../data/git/repo';
import { isIgnored } from '../../data/git/status';
import { logError } from '../../data/os/debug-log';
import { HANDOFF_PATH } from '../../domain/handoff';
import { type Problem, problemOf, Refusal } from '../../domain/refusal';
import { plural } from '../../domain/text';
import { countDropped, type Signer, signNew, withDecision } from './decisions';
import { asBody, type Handoff, hasSameContent, render, stamped, textOf, withAllSections, withBody } from './document';
import { copyMemory, homeMemory, readMemory, remember, rememberFailure, saveBackup } from './memory';
import { conflictText, mergeHandoffs, REWRITTEN, type Rewritten, type SectionConflict } from './merge';
import { type Checkout, fileIn, isCopy, type Project } from './project';
import {
  type Copy,
  commitLocally,
  mayHoldEdits,
  parseCommitted,
  parseLocal,
  readCopy,
  readLocal,
  SUBJECTS,
  writeFileIn,
} from './versions';

/** The first half of a save. It needs no network: every edit is brought into the one file, where a crash loses none. */

export interface SaveRequest {
  active?: string;
  next?: string;
  blockers?: string;
  decisions: string[];
  author: Signer;
  /** The side that settles a conflict. With none, a conflict stops the save. */
  winner?: 'ours' | 'theirs';
  /** Also take in what was edited in the other checkouts. */
  sweep: boolean;
  /** Epoch milliseconds at which to stop waiting for the remote. */
  deadline: number;
  /** The pre-push hook may take as long as it needs. */
  awaitsHook?: boolean;
}

export function givenSections(request: SaveRequest): Rewritten[] {
  return REWRITTEN.filter((key) => request[key] !== undefined);
}

export function conflictRefusal(conflicts: readonly SectionConflict[], other: string): Refusal {
  return new Refusal(
    'conflict',
    conflictText(conflicts, other),
    'Save again with --force to keep yours, or with --theirs. To combine them, add --active or --next to --force.',
  );
}

/** Stops at a conflict, unless the request settles it. Gives what to tell the user. */
export function settle(
  project: Project,
  conflicts: readonly SectionConflict[],
  other: string,
  request: SaveRequest,
): string[] {
  if (!conflicts.length) return [];
  if (!request.winner) throw conflictRefusal(conflicts, other);
  const path = saveBackup(project, conflictText(conflicts, other));
  return [`Kept ${request.winner === 'ours' ? 'your' : 'their'} side of the conflict. Both sides are in ${path}.`];
}

function withRequest(handoff: Handoff, request: SaveRequest): Handoff {
  let edited = handoff;
  for (const key of ['active', 'next', 'blockers'] as const) {
    const text = request[key];
    if (text !== undefined) edited = withBody(withAllSections(edited), key, asBody(text));
  }
  return request.decisions.reduce((all, text) => withDecision(withAllSections(all), text, request.author), edited);
}

function refuseIgnored(checkout: Checkout): void {
  if (!isIgnored(checkout.path, HANDOFF_PATH)) return;
  throw new Refusal(
    'ignored',
    `git ignores ${fileIn(checkout)}, so it was not committed.`,
    `Run \`git add -f ${HANDOFF_PATH}\` if it may be published, then save again.`,
  );
}

/** Applies `change` to the one file. A branch that no checkout has open takes it as a commit. */
function editHome(project: Project, author: Signer, change: (handoff: Handoff) => Handoff): string[] {
  const local = readLocal(project);
  const found = parseLocal(project, local);
  if (!local.committedBlob) refuseIgnored(project.home ?? project.here);
  const committed = parseCommitted(project, local);
  const ours = signNew(found, [committed], committed, author);
  const edited = change(mergeHandoffs({ bases: [committed], ours, theirs: committed }).handoff);
  const text = hasSameContent(edited, found) ? local.text : stamped(edited, author.now);
  const replaced = REWRITTEN.some(
    (key) => textOf(found, key) !== textOf(committed, key) && !textOf(edited, key).includes(textOf(found, key)),
  );
  const notes = replaced ? [`Unsaved text was replaced. It is kept in ${saveBackup(project, render(found))}.`] : [];
  if (text && project.home) writeFileIn(project.home, local.file, text);
  else if (text) commitLocally(project, local, text, SUBJECTS.update);
  const restored = countDropped(committed, found);
  if (restored) notes.push(`Put back ${plural(restored, 'deleted decision')}: Decisions is append-only.`);
  return notes;
}

function takeCopy(project: Project, copy: Copy, request: SaveRequest): string[] {
  const memory = copyMemory(copy.checkout);
  const { seen } = readMemory(memory);
  const { bases } = copy;
  const given = givenSections(request);
  const rewritten: Partial<Record<Rewritten, string>> = {};
  let conflicts: SectionConflict[] = [];
  const notes = editHome(project, request.author, (theirs) => {
    const ours = withRequest(signNew(copy.handoff, bases, theirs, request.author), { ...request, decisions: [] });
    const merged = mergeHandoffs({ bases, ours, theirs, seen, given, winner: request.winner ?? 'theirs' });
    conflicts = merged.conflicts;
    for (const key of REWRITTEN) {
      if (textOf(merged.handoff, key) !== textOf(theirs, key)) rewritten[key] = textOf(merged.handoff, key);
    }
    // The copy may be older than the one file, so typed blockers replace those of the file.
    return withRequest(merged.handoff, { ...request, active: undefined, next: undefined });
  });
  // What this writer knew of the remote's text goes with its edit.
  const atHome = readMemory(homeMemory(project)).seen;
  const [forHome, forCopy] = [{ ...atHome }, { ...seen }];
  for (const key of REWRITTEN) {
    const text = rewritten[key];
    if (text !== undefined) [forHome[key], forCopy[key]] = [[...new Set([...atHome[key], ...seen[key]])], [text]];
  }
  remember(homeMemory(project), { seen: forHome });
  remember(memory, { seen: forCopy });
  notes.push(...settle(project, conflicts, project.home ? fileIn(project.home) : project.ref, request));
  remember(memory, { base: copy.text, failure: undefined });
  return notes;
}

function problemIn(path: string, error: unknown): Problem {
  const problem = problemOf(error);
  return { ...problem, hint: `In ${path}: ${problem.hint}` };
}

/** A failure is remembered with the checkout that it is to be mended in. */
function takeCheckout(project: Project, checkout: Checkout, request: SaveRequest, always: boolean): string[] {
  try {
    const copy = readCopy(project, checkout);
    if (copy.edited || always) return takeCopy(project, copy, request);
    remember(copyMemory(checkout), { failure: undefined });
    return [];
  } catch (error) {
    rememberFailure(copyMemory(checkout), problemIn(checkout.path, error));
    throw error;
  }
}

export function gather(project: Project, request: SaveRequest): { notes: string[]; skipped: Problem[] } {
  const notes = editHome(project, request.author, (own) => (isCopy(project) ? own : withRequest(own, request)));
  if (isCopy(project)) notes.push(...takeCheckout(project, project.here, request, true));
  const skipped: Problem[] = [];
  for (const path of request.sweep ? project.others : []) {
    const checkout = findRepo(path);
    try {
      if (checkout?.path !== path || !mayHoldEdits(project, checkout)) continue;
      const author = { ...request.author, tag: readMemory(copyMemory(checkout)).author ?? request.author.tag };
      notes.push(...takeCheckout(project, checkout, { ...request, author }, false));
    } catch (error) {
      logError(`reading the hand-off in ${path}`, error);
      skipped.push(problemIn(path, error));
    }
  }
  return { notes, skipped };
}
