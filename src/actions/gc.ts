import { existsSync } from 'node:fs';
import prettyBytes from 'pretty-bytes';
import * as v from 'valibot';
import { withRecording } from '../core/agent/recording';
import { exclusively } from '../core/operations/exclusive';
import { collectGarbage, droppable } from '../core/operations/gc';
import { diskUse } from '../data/os/files';
import { readConfig } from '../data/store/config';
import { AgentPaths, patchFolder } from '../data/store/paths';
import { agentNames, findAgent } from '../data/store/workspace';
import { plural } from '../domain/text';
import { turnRanges } from '../domain/timeline';
import { type Context, defineAction } from './action';
import { command, optionalText, wholeNumber } from './inputs';

const GcSchema = v.object({ agent: optionalText, keep: v.optional(wholeNumber(1)) });

function scope(
  { agent, keep }: v.InferOutput<typeof GcSchema>,
  { root }: Context,
): { agents: AgentPaths[]; keepTurns: number } {
  const named =
    agent === undefined ? agentNames(root).map((name) => new AgentPaths(root, name)) : [findAgent(root, agent)];
  return {
    agents: named.filter((each) => existsSync(each.file('agent.json'))),
    keepTurns: keep ?? readConfig(root).keepTurns,
  };
}

function bytesOf(root: string, agents: AgentPaths[]): number {
  return agents.reduce((sum, { repo }) => sum + diskUse(repo), diskUse(patchFolder(root)));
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
    const { agents, keepTurns } = scope(input, context);
    const rows = agents.map((agent) => {
      const turns = droppable(agent, keepTurns).flatMap(({ kind, turn }) => (kind === 'turn' ? (turn ?? []) : []));
      return { name: agent.name, bytes: diskUse(agent.repo), drops: turns };
    });
    const bytes = bytesOf(context.root, agents);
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
    const { root, progress } = context;
    const { agents, keepTurns } = scope(input, context);
    const before = bytesOf(root, agents);
    let dropped = 0;
    for (const agent of agents) {
      progress(`Packing ${agent.name}`);
      const gone = await exclusively(agent, () =>
        withRecording(agent, (recording) => collectGarbage(recording, keepTurns)),
      );
      dropped += gone.filter(({ kind }) => kind === 'turn').length;
    }
    const bytes = bytesOf(root, agents);
    return {
      message: `Dropped ${plural(dropped, 'turn')}. Checkpoints use ${prettyBytes(bytes)} on disk; before, ${prettyBytes(before)}.`,
      data: { dropped, bytes, bytesBefore: before },
      next: [command('status')],
    };
  },
});
