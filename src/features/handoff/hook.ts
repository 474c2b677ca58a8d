import { logError } from '../../data/os/debug-log';
import { isRunWorktree } from '../../data/store/worktree-folder';
import { HANDOFF_PATH } from '../../domain/handoff';
import { problemOf } from '../../domain/refusal';
import { missingSections, parseHandoff, versionOf } from './document';
import { ownMemory, remember, rememberFailure } from './memory';
import { isCopy, type Project } from './project';
import { saveHandoff } from './save';
import { showHandoff, shownText } from './show';
import { statusOf } from './status';
import { readCopy, remoteTip } from './versions';

const START_WAIT_MS = 3000;
const STOP_WAIT_MS = 8000;

/** The hooks run in every repo, so one that has no hand-off is left alone, and its remote is not asked. */
function hasHandoff(project: Project): boolean {
  // What a stage of a run says may yet fail, and a run changes no branch but its own.
  if (isRunWorktree(project.here.path)) return false;
  const status = statusOf(project);
  if (!status) return project.history.blobAt(remoteTip(project)) !== undefined;
  const handoff = parseHandoff(status.text);
  return versionOf(handoff) !== undefined || missingSections(handoff).length <= 1;
}

export async function startText(project: Project, tag: string): Promise<string> {
  if (!hasHandoff(project)) return '';
  const shown = await showHandoff(project, START_WAIT_MS);
  if (isCopy(project)) remember(ownMemory(project), { author: tag });
  return [
    `This project's hand-off: where the last agent or person left the work.\n`,
    shownText(shown),
    `\nWhen the state changes, edit ${HANDOFF_PATH}: rewrite Active, Next and Blockers, and add a line to Decisions`,
    'for each decision. Keep it short, and do not commit it: it is saved and pushed when you stop.',
  ].join('\n');
}

function hasChanged(project: Project): boolean {
  const status = statusOf(project);
  if (status && (!status.saved || (status.pushed === false && project.upstream))) return true;
  return isCopy(project) && readCopy(project, project.here).edited;
}

export async function saveAtStop(project: Project, tag: string): Promise<void> {
  if (!hasHandoff(project)) return;
  const now = Date.now();
  try {
    if (!hasChanged(project)) return;
    await saveHandoff(project, { decisions: [], author: { tag, now }, sweep: false, deadline: now + STOP_WAIT_MS });
  } catch (error) {
    logError('saving the hand-off', error);
    // Nobody reads a hook's output, so the dashboard and the next `show` must tell of this.
    if (!statusOf(project)?.failure) rememberFailure(ownMemory(project), problemOf(error));
  }
}
