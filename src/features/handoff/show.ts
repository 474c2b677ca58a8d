import { idOf } from '../../data/git/refs';
import { ageText, HANDOFF_PATH, type HandoffStatus, syncText } from '../../domain/handoff';
import { errorCode, problemOf } from '../../domain/refusal';
import { formatDuration } from '../../domain/text';
import { doubtAboutUpdated, hasSameContent, parseHandoff, stamped, textOf, updatedAt } from './document';
import { conflictRefusal } from './gather';
import { homeMemory, ownMemory, readMemory, remember, withHandoffLock } from './memory';
import { mergeHandoffs, REWRITTEN } from './merge';
import { noHandoff, type Project, whyCannotCommit } from './project';
import { type Comparison, canCatchUp, causeOf, compareWith, fetchBranch, isOnBranch, lostRace } from './remote';
import { statusOf } from './status';
import { type Local, moveBranch, parseLocal, readLocal, remoteTip, writeFileIn } from './versions';

export interface Shown extends HandoffStatus {
  offline: boolean;
  notes: string[];
}

interface View {
  text: string | undefined;
  notes: string[];
}

const LOCK_WAIT_MS = 1000;
const CANNOT_WRITE = ['busy', 'EACCES', 'EROFS'];

/** Fast-forwards the branch, where that changes no other file and no staged version of this one. */
function catchUp(project: Project, local: Local, remote: Comparison, text: string): boolean {
  const { repo, home } = project;
  if (!remote.tip || !remote.blob || remote.fork !== local.tip || whyCannotCommit(project)) return false;
  if (!isOnBranch(project) || !canCatchUp(project, local.tip, remote)) return false;
  if (home && idOf(repo, `:${HANDOFF_PATH}`) !== local.committedBlob) return false;
  if (home) writeFileIn(home, local.file, text);
  moveBranch(project, local.tip, remote.tip);
  return true;
}

function reconcile(project: Project, mayWrite: boolean): View {
  const local = readLocal(project);
  const ours = parseLocal(project, local);
  const remote = compareWith(project, local, remoteTip(project));
  const { base, theirs } = remote;
  const isNews = remote.text !== undefined && remote.blob !== remote.forkBlob;
  const atHome = readMemory(homeMemory(project)).seen;
  const merged = isNews ? mergeHandoffs({ bases: [base], ours, theirs, seen: atHome }) : undefined;
  const conflicts = merged?.conflicts ?? [];
  if (mayWrite && (isNews || local.text !== undefined)) {
    const seen = { ...readMemory(ownMemory(project)).seen };
    for (const key of REWRITTEN.filter((one) => !conflicts.some(({ section }) => section === one))) {
      seen[key] = [...new Set([ours, ...(isNews ? [theirs] : [])].map((side) => textOf(side, key)))];
    }
    remember(ownMemory(project), { seen });
  }
  if (!merged || !remote.text) return { text: local.text, notes: [] };
  const newest = Math.max(updatedAt(ours) ?? 0, updatedAt(theirs) ?? 0) || Date.now();
  const text = hasSameContent(merged.handoff, theirs) ? remote.text : stamped(merged.handoff, newest);
  const name = project.upstream?.name ?? '';
  if (conflicts.length) {
    const { message, hint } = conflictRefusal(conflicts, name);
    return { text, notes: [message, hint] };
  }
  if ((mayWrite && catchUp(project, local, remote, text)) || hasSameContent(parseHandoff(text), ours))
    return { text, notes: [] };
  return {
    text,
    notes: [`This includes changes from ${name} that the file on disk gets at the next save or \`git pull\`.`],
  };
}

async function view(project: Project): Promise<View> {
  try {
    return await withHandoffLock(project, LOCK_WAIT_MS, async () => reconcile(project, true)).catch(
      (error: unknown) => {
        if (CANNOT_WRITE.includes(errorCode(error) ?? '')) return reconcile(project, false);
        throw error;
      },
    );
  } catch (error) {
    // A person can still read a file that cannot be merged.
    const { code, message, hint } = problemOf(error);
    if (code !== 'conflict_markers' && code !== 'newer_format') throw error;
    return { text: readLocal(project).text, notes: [message, hint] };
  }
}

export async function showHandoff(project: Project, waitMs: number): Promise<Shown> {
  const { upstream, hasRemote } = project;
  const fetched = upstream && (await fetchBranch(project, upstream, Date.now() + waitMs));
  const { text, notes } = await view(project);
  const status = statusOf(project, text);
  if (!status) throw noHandoff(project);
  const offline = fetched?.ok === false && !lostRace(fetched);
  const obstacle = whyCannotCommit(project);
  const { failure } = status;
  const doubt = doubtAboutUpdated(parseHandoff(status.text));
  if (doubt) notes.push(doubt);
  if (offline)
    notes.push(`Offline: could not reach ${upstream?.name} (${causeOf(fetched)}). This is the local version.`);
  if (obstacle) notes.push(obstacle.message, obstacle.hint);
  else if (hasRemote && !upstream) notes.push(`The branch ${project.whyNone}, so this is the local version.`);
  if (failure && !notes.includes(failure.message)) {
    notes.push(`A save failed ${formatDuration(Date.now() - failure.at)} ago. ${failure.message}`, failure.hint);
  }
  return { ...status, offline, notes };
}

export function shownText(shown: Shown): string {
  const summary = `${HANDOFF_PATH}: ${ageText(shown.updatedAt, Date.now())}, ${syncText(shown)}.`;
  return [shown.text, summary, ...shown.notes].join('\n');
}
