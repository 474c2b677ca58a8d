import * as v from 'valibot';
import { viewAgent } from '../core/fleet/agent-reader';
import { compareAgents, resultFiles } from '../core/work/diff';
import type { FileStat } from '../data/git/trees/compare';
import { loadAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent-view';
import { checkText } from '../domain/check';
import { table } from '../domain/table';
import { oneLine } from '../domain/text';
import { formatCost } from '../domain/usage';
import { defineAction } from './action';
import { optionalText, words } from './inputs';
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
    ['checks', ...each(({ view }) => (view.check ? checkText(view.check) : 'not run'))],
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
  usage: 'compare <agent> [other] [more...]',
  summary: "Put agents' results and checks side by side. For two, it adds the patch from one to the other",
  examples: ['compare auth auth-b', 'compare auth auth-b auth-c'],
  effect: 'reads',
  input: v.object({ agent: v.string(), other: optionalText, more: words }),
  apply({ agent, other, more }, { root }) {
    const first = loadAgent(root, agent);
    const others = [other ?? [], more].flat().map((name) => loadAgent(root, name));
    const sides = [first, ...others].map((side): Side => ({ view: viewAgent(side), files: resultFiles(side) }));
    const between = compareAgents(first, others);
    const summary = sideBySide(sides, new Set(between.flatMap(({ files }) => files.map(({ path }) => path))));
    const [files, patch] = [between[0]?.files ?? [], between[0]?.patch.toString() ?? ''];
    const ending = patch ? `From ${agent} to ${other}:\n${patch.trimEnd()}` : 'Their files are the same.';
    return {
      message: others.length === 1 ? `${summary}\n\n${ending}` : summary,
      data: { agents: sides.map((side) => ({ ...publicView(side.view), files: side.files })), files, patch },
    };
  },
});
