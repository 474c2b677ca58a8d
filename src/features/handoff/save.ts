import { setTimeout as delay } from 'node:timers/promises';
import { HANDOFF_PATH } from '../../domain/handoff';
import { type Problem, problemOf, Refusal, refuse } from '../../domain/refusal';
import { plural } from '../../domain/text';
import { countDropped, withinBudget } from './decisions';
import { type Handoff, hasSameContent, NOTHING, parseHandoff, parseValid, render, stamped } from './document';
import { gather, givenSections, type SaveRequest, settle } from './gather';
import { homeMemory, readMemory, remember, rememberFailure, withHandoffLock } from './memory';
import { mergeHandoffs } from './merge';
import { branchOf, fileIn, noHandoff, type Project, type Upstream, whyCannotCommit } from './project';
import {
  canCatchUp,
  causeOf,
  compareWith,
  fetchBranch,
  isOnBranch,
  landingOf,
  lostRace,
  planPush,
  pushCommit,
} from './remote';
import { isPushed } from './status';
import {
  commitLocally,
  forkOf,
  isSaved,
  type Local,
  moveBranch,
  parseCommitted,
  parseLocal,
  readFileIn,
  readLocal,
  remoteTip,
  SUBJECTS,
  writeFileIn,
} from './versions';

export interface Saved {
  /** A commit was made or pushed. */
  changed: boolean;
  /** How many old decisions left the file. */
  retired: number;
  notes: string[];
}

const MAX_ATTEMPTS = 20;

function retire(handoff: Handoff, committed: Handoff): { text: string; retired: number; subject: string } {
  const whole = parseHandoff(stamped(handoff));
  const fitted = withinBudget(whole, committed);
  const retired = countDropped(whole, fitted);
  return { text: render(fitted), retired, subject: retired ? SUBJECTS.retire : SUBJECTS.update };
}

function requireUnmoved(project: Project): void {
  const obstacle = whyCannotCommit(project);
  if (obstacle) refuse(obstacle);
  if (isOnBranch(project)) return;
  throw new Refusal('changed_meanwhile', 'The checkout changed its branch during the save.', 'Save again.');
}

/** Where there is a remote, decisions leave the file only once it holds them. */
function saveLocally(project: Project): Saved {
  const local = readLocal(project);
  const ours = parseLocal(project, local);
  const held = project.hasRemote ? NOTHING : parseCommitted(project, local);
  const { text, retired, subject } = retire(ours, held);
  const changed = (retired > 0 || !isSaved(project, local)) && commitLocally(project, local, text, subject);
  return { changed, retired, notes: [] };
}

function notPushed(project: Project, code: string, cause: string, hint: string): Refusal {
  const message = `The hand-off is committed on ${branchOf(project)}, but the push failed: ${cause}.`;
  return new Refusal(code, message, hint);
}

function failPush(project: Project, { name }: Upstream, cause: string): never {
  saveLocally(project);
  throw notPushed(project, 'push_failed', cause, `Run \`mission-control handoff save\` once ${name} can take it.`);
}

/** With nothing to push, a remote that is out of reach is no failure. */
function saveOffline(project: Project, to: Upstream, cause: string): Saved {
  const local = readLocal(project);
  if (!isSaved(project, local) || !isPushed(project, local)) failPush(project, to, cause);
  return { changed: false, retired: 0, notes: [`Offline: could not reach ${to.name} (${cause}).`] };
}

function saveUnlinked(project: Project): Saved {
  const saved = saveLocally(project);
  const [branch, { upstream }] = [branchOf(project), project];
  const cause = upstream ? `its upstream ${upstream.name} does not exist` : `${branch} ${project.whyNone}`;
  const hint = `Publish the branch with \`git push -u ${upstream?.remote ?? 'REMOTE'} ${branch}\`, or set handoff.branch in config.json.`;
  if (isPushed(project, readLocal(project))) return { ...saved, notes: [`Note: ${cause}.`] };
  throw notPushed(project, 'no_upstream', cause, hint);
}

/** Brings the checkout and its branch to what the remote now has. An edit made during the push stays, unsaved. */
function land(project: Project, before: Local, shared: string | undefined, blob: string, text: string): void {
  requireUnmoved(project);
  const now = readLocal(project);
  const rewound = forkOf(project, before.tip, now.tip) !== before.tip;
  if (rewound || (now.committedBlob !== before.committedBlob && now.committedBlob !== blob)) return;
  const sides = { bases: [parseLocal(project, before)], ours: parseLocal(project, now), theirs: parseHandoff(text) };
  const landing = landingOf(project, now.tip, shared, blob);
  const onDisk = now.text === before.text ? text : stamped(mergeHandoffs(sides).handoff);
  if (project.home) writeFileIn(project.home, now.file, onDisk);
  moveBranch(project, now.tip, landing);
}

/** One try against the remote as just fetched. Gives the failure of its push, where that may be tried again. */
async function publish(
  project: Project,
  to: Upstream,
  tip: string | undefined,
  request: SaveRequest,
): Promise<Saved | string> {
  const local = readLocal(project);
  const remote = compareWith(project, local, tip);
  const ours = parseLocal(project, local);
  if (local.text === undefined && !remote.blob) throw noHandoff(project);
  const { seen } = readMemory(homeMemory(project));
  const { winner } = request;
  // A file that the remote deleted is no rewriting of its sections.
  const theirs = remote.blob ? remote.theirs : remote.base;
  const merged = mergeHandoffs({ bases: [remote.base], ours, theirs, seen, winner, given: givenSections(request) });
  const notes = settle(project, merged.conflicts, to.name, request);
  const { text: fresh, retired, subject } = retire(merged.handoff, remote.theirs);
  const ourBlob = local.text && project.history.blobOf(local.text, { store: false });
  const hasNews = ourBlob !== remote.forkBlob || !hasSameContent(merged.handoff, theirs);
  if (!hasNews && !retired && !(remote.blob && canCatchUp(project, local.tip, remote))) {
    const behind = remote.blob !== remote.forkBlob;
    return {
      changed: false,
      retired,
      notes: behind ? [`${to.name} has a newer one, and other work: run \`git pull\`.`] : [],
    };
  }
  const reformatted = remote.blob === remote.forkBlob && ourBlob !== remote.blob;
  const asTheirs = !retired && !reformatted && hasSameContent(merged.handoff, theirs) && remote.text;
  const asCommitted = !retired && ourBlob === local.committedBlob && hasSameContent(merged.handoff, ours) && local.text;
  const text = asTheirs || asCommitted || fresh;
  const blob = (asTheirs && remote.blob) || project.history.blobOf(text, { store: true });
  const route = planPush(project, local, remote, blob, subject);
  if (!route) return saveUnlinked(project);
  const changed = route.remote !== tip;
  const pushed = changed && (await pushCommit(project, to, route.remote, request));
  if (pushed && !pushed.ok) return lostRace(pushed) ? causeOf(pushed) : failPush(project, to, causeOf(pushed));
  land(project, local, route.shared, blob, text);
  remember(homeMemory(project), { base: route.shared ? undefined : text, seen: { active: [], next: [] } });
  if (!hasSameContent(merged.handoff, ours)) notes.push(`Brought in the changes from ${to.name}.`);
  return { changed, retired, notes };
}

async function saveOnce(project: Project, request: SaveRequest): Promise<Saved> {
  const { upstream, hasRemote } = project;
  if (!upstream) return hasRemote ? saveUnlinked(project) : saveLocally(project);
  for (let attempt = 1; ; attempt++) {
    const fetched = await fetchBranch(project, upstream, request.deadline);
    requireUnmoved(project);
    if (!fetched.ok && !lostRace(fetched)) return saveOffline(project, upstream, causeOf(fetched));
    const tip = fetched.absent ? undefined : remoteTip(project);
    const outcome = fetched.ok ? await publish(project, upstream, tip, request) : causeOf(fetched);
    if (typeof outcome !== 'string') return outcome;
    if (attempt === MAX_ATTEMPTS) failPush(project, upstream, outcome);
    await delay(Math.random() * 40 * attempt);
  }
}

/** Refuses before anything is written where the file is unsound, or where no side has one. */
async function requireHandoff(project: Project, request: SaveRequest): Promise<void> {
  const copy = readFileIn(project.here);
  if (copy !== undefined) parseValid(copy, fileIn(project.here));
  if (copy !== undefined || readLocal(project).text !== undefined) return;
  if (project.upstream) await fetchBranch(project, project.upstream, request.deadline);
  if (!project.history.blobAt(remoteTip(project))) throw noHandoff(project);
}

/** `skipped` tells of the other checkouts whose edits could not be taken in. */
export async function saveHandoff(project: Project, request: SaveRequest): Promise<Saved & { skipped: Problem[] }> {
  const obstacle = whyCannotCommit(project);
  if (obstacle) refuse(obstacle);
  await requireHandoff(project, request);
  return withHandoffLock(project, request.deadline - Date.now(), async () => {
    const { notes, skipped } = gather(project, request);
    try {
      const first = await saveOnce(project, request);
      // Decisions that were new a moment ago are in history now, and may leave.
      const now = parseLocal(project, readLocal(project));
      const again = first.changed && withinBudget(now, now) !== now;
      const second = again ? await saveOnce(project, { ...request, active: undefined, next: undefined }) : undefined;
      const retired = first.retired + (second?.retired ?? 0);
      notes.push(...first.notes);
      if (retired) notes.push(`${plural(retired, 'old decision')} left the file. See \`git log -p ${HANDOFF_PATH}\`.`);
      remember(homeMemory(project), { failure: undefined });
      return { changed: first.changed, retired, notes, skipped };
    } catch (error) {
      rememberFailure(homeMemory(project), problemOf(error));
      throw error;
    }
  });
}
