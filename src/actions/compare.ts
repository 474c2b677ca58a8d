import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { compareAgents } from '../core/operations/diff';
import type { FileStat } from '../data/git/trees/compare';
import { findAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent';
import { table } from '../domain/table';
import { oneLine } from '../domain/text';
import { formatCost } from '../domain/usage';
import { defineAction } from './action';
import { needsCheckpoints } from './restore-wording';
import { publicView } from './status';

interface Side {
  view: AgentView;
  files: FileStat[];
}

function sideBySide(sides: Side[], differing: Set<string>): string {
  const each = (cell: (side: Side) => string | number): (string | number)[] => sides.map(cell);
  const paths = [...new Set([...sides.flatMap(({ files }) => files.map(({ path }) => path)), ...differing])].sort();
  const stats = sides.map(
    ({ files }) => new Map(files.map(({ path, added, removed }) => [path, `+${added} −${removed}`])),
  );
  return table([
    ['', ...each(({ view }) => view.name), ''],
    ['status', ...each(({ view }) => view.status)],
    ['turns', ...each(({ view }) => view.turns)],
    ['errors', ...each(({ view }) => view.errors)],
    ['cost', ...each(({ view }) => formatCost(view))],
    ['last word', ...each(({ view }) => oneLine(view.detail, 30))],
    [],
    ...paths.map((path) => [
      path,
      ...stats.map((side) => side.get(path) ?? '·'),
      differing.has(path) ? 'differs' : 'same',
    ]),
  ]);
}

export const compare = defineAction({
  usage: 'compare <agent> <other>',
  group: 'Look',
  summary: "Put two agents' results side by side, with the patch from one to the other",
  examples: ['compare auth auth-b'],
  effect: 'reads',
  input: v.object({ agent: v.string(), other: v.string() }),
  unavailable: needsCheckpoints,
  apply({ agent, other }, { root }) {
    const [a, b] = [findAgent(root, agent), findAgent(root, other)];
    const { work, between } = compareAgents(a, b);
    const sides = [a, b].map((side, at): Side => ({ view: viewAgent(side), files: work[at] ?? [] }));
    const [{ files }, patch] = [between, between.patch.toString()];
    const summary = sideBySide(sides, new Set(files.map(({ path }) => path)));
    return {
      message: `${summary}\n\n${patch ? `From ${agent} to ${other}:\n${patch.trimEnd()}` : 'Their files are the same.'}`,
      data: { agents: sides.map((side) => ({ ...publicView(side.view), files: side.files })), files, patch },
    };
  },
});
