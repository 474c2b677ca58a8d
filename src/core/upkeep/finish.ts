import { existsSync } from 'node:fs';
import { logError } from '../../data/os/debug-log';
import { agentsWithJournal, readJournal, removeJournal } from '../../data/store/journal';
import type { AgentPaths } from '../../data/store/paths';
import { listTrashFolder } from '../../data/store/trash';
import { trashSummary } from '../../data/store/trash-index';
import { unfinishedJournal } from '../../data/store/unfinished';
import { messageOf } from '../../domain/refusal';
import { listSome } from '../../domain/text';
import type { Harnesses } from '../harness/harness';
import { type Settled, settleJournal } from '../history/journal';
import { withTrash } from '../lifecycle/trash/items';
import { finishTrashMove } from '../lifecycle/trash/move';
import { deletePurging, finishAgentPurge, hiddenAgents } from '../lifecycle/trash/purge';
import { withRecording } from '../record/recording';
import { tryActionLock } from '../runtime/action-lock';

/** The caller holds the agent's action lock, so a journal that is still there belongs to a process that is gone. */
export function settleUnfinished(agent: AgentPaths, way: 'finish' | 'reverse'): Settled | undefined {
  return withRecording(agent, (recording) => {
    const journal = readJournal(agent);
    return journal && settleJournal(recording, journal, way);
  });
}

function finishOne(agent: AgentPaths): string[] {
  if (!existsSync(agent.dir)) {
    removeJournal(agent);
    return [];
  }
  const release = tryActionLock(agent);
  if (!release) return [];
  const { name, warning } = unfinishedJournal(agent);
  try {
    const settled = settleUnfinished(agent, 'finish');
    if (!settled) return [];
    const edited = settled.files.filter(({ action }) => action === 'keep').map(({ path }) => path);
    const left = edited.length ? ` Edited since, and left alone: ${listSome(edited)}.` : '';
    return [`Finished the interrupted ${name} first.${left}`, ...settled.warnings];
  } catch (error) {
    // It must not block work on other agents.
    logError(`finishing the ${name}`, error);
    return [`${warning} Finishing it failed: ${messageOf(error)}`];
  } finally {
    release();
  }
}

/** What cannot be tidied must not be in the way of the rest. */
function tidy(work: () => string[]): string[] {
  try {
    return work();
  } catch (error) {
    logError('tidying the trash', error);
    return [`The trash could not be tidied: ${messageOf(error)}`];
  }
}

function finishInTrash(root: string, harnesses: Harnesses): string[] {
  const { moving, purging: marked } = trashSummary(root);
  if (!moving.length && !marked.length) return [];
  // Whoever is still at work on these holds the lock, and leaves nothing to do.
  return withTrash(root, () => {
    const { purging } = listTrashFolder(root);
    const failures = purging.flatMap((id) =>
      tidy(() => {
        deletePurging(root, id);
        return [];
      }),
    );
    return [
      ...(purging.length > failures.length ? ['Finished the interrupted purge of the trash first.'] : []),
      ...failures,
      ...moving.flatMap((id) => tidy(() => finishTrashMove(root, id, harnesses))),
    ];
  });
}

/**
 * What each command that changes anything does first: it finishes what a killed one left.
 * The agents that `spare` picks are left for the command itself. Returns what the user must be told.
 */
export function catchUp(root: string, harnesses: Harnesses, spare: (agent: AgentPaths) => boolean): string[] {
  return [
    ...agentsWithJournal(root).flatMap((agent) => (spare(agent) ? [] : finishOne(agent))),
    ...hiddenAgents(root).flatMap((folder) => tidy(() => finishAgentPurge(root, folder))),
    ...tidy(() => finishInTrash(root, harnesses)),
  ];
}
