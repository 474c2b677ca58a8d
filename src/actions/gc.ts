import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { agentsToCollect, collectGarbage, droppable, type GcRequest } from '../core/operations/gc';
import { listTrash, trashBytes } from '../core/operations/trash';
import { diskUse } from '../data/os/files';
import { checkpointBytes } from '../data/store/checkpoint-size';
import { readConfig } from '../data/store/config';
import { findAgent } from '../data/store/workspace';
import { listSome, plural } from '../domain/text';
import { turnRanges } from '../domain/timeline';
import { type Context, defineAction } from './action';
import { command, optionalText, wholeNumber } from './inputs';

const GcSchema = v.object({ agent: optionalText, keep: v.optional(wholeNumber(1)) });

function requestOf({ agent, keep }: v.InferOutput<typeof GcSchema>, { root }: Context): GcRequest {
  return {
    agent: agent === undefined ? undefined : findAgent(root, agent),
    keepTurns: keep ?? readConfig(root).keepTurns,
  };
}

export const gc = defineAction({
  usage: 'gc [agent]',
  group: 'Set up and tidy',
  summary: 'Show the disk that checkpoints use, and drop the target snapshots of old turns',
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
    return {
      title: `Checkpoints use ${prettyBytes(bytes)}. Pack them, and keep the last ${plural(keepTurns, 'turn')} of each agent?`,
      lines,
      files: [],
      closing:
        'A dropped turn stays in the log, but cannot be gone back to. The start, and what undo or a branch needs, is kept.',
      nothingToDo: rows.every(({ drops }) => !drops.length),
      data: { bytes, agents: rows },
    };
  },
  async apply(input, context) {
    const { root } = context;
    const { droppedTurns, bytes, bytesBefore, unpacked } = await collectGarbage(requestOf(input, context), context);
    const inTrash = listTrash(root).reduce((sum, entry) => sum + trashBytes(root, entry), 0);
    const lines = [
      `Dropped ${plural(droppedTurns, 'turn')}. Checkpoints use ${prettyBytes(bytes)} on disk; before, ${prettyBytes(bytesBefore)}.`,
      unpacked.length > 0 &&
        `The disk had too little room to pack ${listSome(unpacked)}. Run gc again once there is more, or with a smaller --keep.`,
      inTrash > 0 && `The trash holds ${prettyBytes(inTrash)} more. \`${command('rm', '--purge')}\` empties it.`,
    ];
    return {
      message: lines.filter(Boolean).join('\n'),
      data: { dropped: droppedTurns, bytes, bytesBefore, unpacked },
      next: [command('status')],
    };
  },
});
