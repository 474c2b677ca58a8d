import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { agentsToCollect, collectGarbage, droppable, type GcRequest } from '../core/upkeep/gc';
import { type TrashUse, trashUse } from '../core/upkeep/gc-trash';
import { diskUse } from '../data/os/files';
import { checkpointBytes } from '../data/store/checkpoint-size';
import { readConfig } from '../data/store/config';
import { type TrashTotals, trashTotals } from '../data/store/trash-index';
import { findAgent } from '../data/store/workspace';
import { listSome, plural } from '../domain/text';
import { turnRanges } from '../domain/timeline';
import { type Context, defineAction } from './action';
import { command, optionalText, wholeNumber } from './inputs';
import { trashText } from './status';

const GcSchema = v.object({ agent: optionalText, keep: v.optional(wholeNumber(1)) });

function requestOf({ agent, keep }: v.InferOutput<typeof GcSchema>, { root }: Context): GcRequest {
  return {
    agent: agent === undefined ? undefined : findAgent(root, agent),
    keepTurns: keep ?? readConfig(root).keepTurns,
  };
}

function totalsOf(use: readonly TrashUse[]): TrashTotals {
  return { agents: use.length, bytes: use.reduce((sum, { bytes }) => sum + bytes, 0) };
}

const MOST_LISTED = 10;

function trashLines(use: readonly TrashUse[], slimmed: readonly string[]): string[] {
  const largest = use.toSorted((a, b) => b.bytes - a.bytes).slice(0, MOST_LISTED);
  const slims = `Deletes the packages, the build output and the files that a checkpoint holds of ${listSome(slimmed)} in the trash. undo still brings each back.`;
  return [
    ...trashText(totalsOf(use)),
    ...largest.map(({ name, bytes }) => `  ${name}: ${prettyBytes(bytes)}`),
    ...(slimmed.length ? [slims] : []),
  ];
}

export const gc = defineAction({
  usage: 'gc [agent]',
  summary:
    'Show the disk that checkpoints and the trash use, drop the target snapshots of old turns, and pack the rest',
  examples: ['gc --dry-run', 'gc auth --keep 50'],
  options: { '--keep <turns>': 'the newest turns to keep for each agent (default: keepTurns in the config, else 200)' },
  effect: 'overwrites',
  input: GcSchema,
  plan(input, context) {
    const request = requestOf(input, context);
    const { keepTurns } = request;
    const agents = agentsToCollect(context.root, request);
    const rows = agents.map((agent) => {
      const turns = droppable(agent, keepTurns).flatMap(({ kind, turn }) => (kind === 'turn' ? (turn ?? []) : []));
      return { name: agent.name, bytes: diskUse(agent.repo), drops: turns };
    });
    const bytes = checkpointBytes(context.root, agents);
    const lines = rows
      .toSorted((a, b) => b.bytes - a.bytes)
      .map(
        ({ name, bytes: used, drops }) =>
          `  ${name}: ${prettyBytes(used)}, drops ${drops.length ? turnRanges(drops) : 'nothing'}`,
      );
    const use = trashUse(context.root);
    const slimmed = request.agent ? [] : use.flatMap(({ name, isWhole }) => (isWhole ? name : []));
    return {
      title: `Checkpoints use ${prettyBytes(bytes)}. Pack them, and keep the last ${plural(keepTurns, 'turn')} of each agent?`,
      lines: [...lines, ...trashLines(use, slimmed)],
      files: [],
      closing:
        'A dropped turn stays in the log, but cannot be gone back to. The start, and what undo or a branch needs, is kept.',
      nothingToDo: rows.every(({ drops }) => !drops.length) && !slimmed.length,
      data: { bytes, agents: rows, trash: totalsOf(use) },
    };
  },
  async apply(input, context) {
    const { root } = context;
    const { droppedTurns, bytes, bytesBefore, unpacked, warnings } = await collectGarbage(
      requestOf(input, context),
      context,
    );
    const trash = trashTotals(root);
    const lines = [
      `Dropped ${plural(droppedTurns, 'turn')}. Checkpoints use ${prettyBytes(bytes)} on disk; before, ${prettyBytes(bytesBefore)}.`,
      unpacked.length > 0 &&
        `The disk had too little room to pack ${listSome(unpacked)}. Run gc again once there is more, or with a smaller --keep.`,
      ...warnings,
      ...trashText(trash),
    ];
    return {
      message: lines.filter(Boolean).join('\n'),
      data: { dropped: droppedTurns, bytes, bytesBefore, unpacked, trash, warnings },
      next: [command('status')],
    };
  },
});
