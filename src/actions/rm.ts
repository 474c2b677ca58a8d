import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { dependentsFirst } from '../core/lifecycle/dependents';
import {
  keptBranchText,
  mergedAgents,
  onlyCopiesText,
  previewRemoval,
  type Removal,
  type RemovalRequest,
  removeAgent,
} from '../core/lifecycle/remove';
import { purgeItems } from '../core/lifecycle/trash/purge';
import { SLIM_DAYS } from '../core/lifecycle/trash/slim';
import { bytesOfItem, readTrashItem, type TrashItem } from '../data/store/trash';
import { trashRows } from '../data/store/trash-index';
import { agentNames, findAgent } from '../data/store/workspace';
import { type Plan, requireApproved } from '../domain/plan';
import { errorCode, problemOf, Refusal, usageError } from '../domain/refusal';
import { formatDuration, listSome, plural } from '../domain/text';
import { type Context, defineAction, type Result } from './action';
import { command, flag, words } from './inputs';

const RmSchema = v.object({ agents: words, merged: flag, purge: flag, force: flag });

/** An item of the trash. A damaged one goes by its id. */
interface Trashed {
  id: string;
  name: string;
  item?: TrashItem;
}

/** The agents to remove, and what to delete from the trash. */
interface Selection {
  requests: RemovalRequest[];
  trashed: Trashed[];
}

/** An item of a newer version is refused, since we cannot know all that belongs to it. */
function inTrash(root: string, isWanted: (name: string) => boolean): Trashed[] {
  const rows = trashRows(root).filter(({ id, name }) => isWanted(name || id));
  return rows.map(({ id, name }) => {
    try {
      return { id, name: name || id, item: readTrashItem(root, id) };
    } catch (error) {
      if (errorCode(error) === 'newer_format') throw error;
      return { id, name: name || id };
    }
  });
}

function select({ agents, merged, purge: forGood, force }: v.InferOutput<typeof RmSchema>, root: string): Selection {
  if (merged && agents.length) throw usageError('Give agents or --merged, not both.', 'Leave out one of them.');
  if (!agents.length && !merged) {
    if (forGood) return { requests: [], trashed: inTrash(root, () => true) };
    throw usageError('An agent is missing.', 'Name one, or use --merged. --purge empties the trash.');
  }
  const present = new Set(agentNames(root));
  const isGone = (name: string): boolean => agents.includes(name) && !present.has(name);
  const trashed = forGood && agents.some(isGone) ? inTrash(root, isGone) : [];
  const named = [...new Set(agents)].filter((name) => !trashed.some((each) => each.name === name));
  const chosen = dependentsFirst(merged ? mergedAgents(root) : named.map((name) => findAgent(root, name)));
  const along = chosen.map(({ name }) => name);
  return { requests: chosen.map((agent) => ({ agent, force: force && !merged, purge: forGood, along })), trashed };
}

function fingerprintOf({ requests, trashed }: Selection): string {
  return [...requests.map(({ agent }) => agent.name), ...trashed.map(({ id }) => id)].join('/');
}

export function removalPlan(requests: readonly RemovalRequest[]): Plan {
  const previews = requests.map((request) => previewRemoval(request));
  const forGood = requests.some((request) => request.purge);
  const names = requests.map(({ agent }) => agent.name);
  const lines = previews.flatMap(({ isRunning, teardowns, folders, warnings }, at) => [
    ...(isRunning ? [`Stops ${names[at]} first.`] : []),
    ...teardowns.map((line) => `Runs the teardown command in its worktree: ${line}`),
    ...warnings,
    ...folders.map(
      ({ path, bytes }) => `${forGood ? 'Deletes' : 'Moves to the trash:'} ${path} (${prettyBytes(bytes)}).`,
    ),
  ]);
  return {
    title: `Remove ${listSome(names)}${forGood ? ' for good' : ''}?`,
    lines,
    files: previews.flatMap(({ files }) => files),
    closing: forGood
      ? 'The log and the checkpoints go too. This cannot be undone.'
      : `undo brings it back at any time. After ${SLIM_DAYS} days, packages and build output must be made again.`,
    blocked: previews.find(({ blocked }) => blocked)?.blocked,
  };
}

function lostWith({ name, item }: Trashed): string[] {
  return onlyCopiesText(name, item?.onlyCopies ?? [], true);
}

function purgePlan(root: string, trashed: readonly Trashed[]): Plan {
  const now = Date.now();
  const lines = trashed.flatMap((each) => {
    const { id, name, item } = each;
    const state = item ? `removed ${formatDuration(now - item.removedAt)} ago` : 'which is damaged';
    return [`Deletes ${name}, ${state} (${prettyBytes(bytesOfItem(root, id, item))}).`, ...lostWith(each)];
  });
  const title = `Delete ${plural(trashed.length, 'agent')} from the trash for good?`;
  return { title, lines, files: [], closing: 'This cannot be undone.' };
}

export function removalResult(removals: readonly Removal[], forGood: boolean): Result {
  const agents = removals.map(({ operation }) => operation.agent);
  const keptBranches = removals.flatMap((removal) => removal.keptBranches);
  const wayBack = forGood ? '' : ` At any time, undo brings ${agents.length === 1 ? 'it' : 'each'} back.`;
  return {
    message: [
      `Removed ${listSome(agents, 20)}${forGood ? ' for good' : ''}.${wayBack}`,
      ...removals.flatMap(({ warnings }) => warnings),
      ...keptBranches.map(keptBranchText),
    ].join('\n'),
    data: {
      agent: agents[0] ?? null,
      agents,
      keptBranches,
      onlyCopies: removals.flatMap(({ onlyCopies }) => onlyCopies),
      operations: removals.map(({ operation }) => operation.id),
    },
    next: [...(forGood ? [] : agents.slice(0, 3).map((name) => command('undo', name))), command('status')],
  };
}

async function removeAll(
  requests: readonly RemovalRequest[],
  approved: Plan | undefined,
  { progress }: Context,
): Promise<Removal[]> {
  // One agent that cannot go stops them all, before any has gone.
  if (requests.length > 1) for (const request of requests) requireApproved(approved, previewRemoval(request));
  const removals: Removal[] = [];
  for (const request of requests) {
    progress(`Removing ${request.agent.name}`);
    const removal = await removeAgent(request, approved).catch((error) => {
      if (!removals.length) throw error;
      const { message, hint } = problemOf(error);
      const gone = listSome(removals.map(({ operation }) => operation.agent));
      throw new Refusal('partly_removed', `Removed ${gone}, and then stopped: ${message}`, hint);
    });
    removals.push(removal);
  }
  return removals;
}

function nothingText({ merged }: { merged: boolean }): string {
  return merged ? 'No agent at rest has work that is all merged.' : 'The trash is empty.';
}

export const rm = defineAction({
  usage: 'rm [agents...]',
  summary: 'Move agents to the trash, with their checkpoints and worktrees. At any time, undo brings one back',
  examples: ['rm auth billing', 'rm --merged', 'rm auth --force --yes', 'rm --purge'],
  options: {
    '--merged': 'every agent at rest whose work is all in the checkout',
    '--force': 'even with work that is not merged',
    '--purge': 'delete these agents for good; with no agent, empty the trash',
  },
  effect: 'overwrites',
  input: RmSchema,
  plan(input, context) {
    const { requests, trashed } = select(input, context.root);
    const fingerprint = fingerprintOf({ requests, trashed });
    const purging = purgePlan(context.root, trashed);
    if (!fingerprint) return { title: nothingText(input), lines: [], files: [], nothingToDo: true, fingerprint };
    if (!requests.length) return { ...purging, fingerprint };
    const plan = removalPlan(requests);
    return { ...plan, lines: [...plan.lines, ...purging.lines], fingerprint };
  },
  async apply(input, context, approved) {
    const { requests, trashed } = select(input, context.root);
    // The agents are those of the plan. Each one's files are checked as it goes.
    requireApproved(approved, { files: [], warnings: [], fingerprint: fingerprintOf({ requests, trashed }) });
    const removals = await removeAll(requests, approved && { ...approved, fingerprint: undefined }, context);
    purgeItems(
      context.root,
      trashed.map(({ id }) => id),
    );
    const purged = trashed.map(({ name }) => name);
    const { message, data, next } = removalResult(removals, input.purge);
    const lines = [
      ...(removals.length ? [message] : []),
      ...(purged.length ? [`Deleted from the trash: ${listSome(purged, 20)}.`] : []),
      ...trashed.flatMap(lostWith),
    ];
    return { message: lines.join('\n') || nothingText(input), data: { ...data, purged }, next };
  },
});
