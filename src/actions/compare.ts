import * as v from 'valibot';
import { viewAgent } from '../core/agent/agent-reader';
import { specOf } from '../core/agent/recording';
import { requireCheckpoint } from '../core/operations/points';
import { type FileStat, patchBetween, statsBetween } from '../data/git/trees/compare';
import { withPreviews } from '../data/git/trees/preview';
import { snapshot } from '../data/git/trees/snapshot';
import { folderTree, type Tree, targetTree } from '../data/git/trees/tree';
import { readConfig } from '../data/store/config';
import { readLedger } from '../data/store/ledger';
import type { AgentPaths } from '../data/store/paths';
import { findAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent';
import { stateAt, type TreeState } from '../domain/checkpoint';
import { table } from '../domain/table';
import { formatSpend, oneLine } from '../domain/text';
import { defineAction } from './action';
import { needsCheckpoints } from './going-back';
import { publicView } from './status';

interface Side {
  view: AgentView;
  now: TreeState;
  files: FileStat[];
}

function resultTree(agent: AgentPaths): Tree {
  const [target] = specOf(agent).targets;
  return target ? targetTree(agent, target) : folderTree(agent);
}

function sideOf(agent: AgentPaths, tree: Tree): Side {
  const ledger = readLedger(agent);
  const start = stateAt(ledger, requireCheckpoint(agent, ledger, null), tree.target ? 1 : 0);
  const now = snapshot(tree, readConfig(agent.root));
  return { view: viewAgent(agent), now, files: statsBetween(tree, start ?? now, now) };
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
    ['cost', ...each(({ view }) => formatSpend(view.cost, view.tokens))],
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
    const work = ([left = resultTree(a), right = left]: Tree[]): {
      sides: Side[];
      files: FileStat[];
      patch: string;
    } => {
      const [one, two] = [sideOf(a, left), sideOf(b, right)];
      return {
        sides: [one, two],
        files: statsBetween(left, one.now, two.now),
        patch: patchBetween(left, one.now, two.now).toString(),
      };
    };
    const { sides, files, patch } = withPreviews([resultTree(a), resultTree(b)], work, true);
    const summary = sideBySide(sides, new Set(files.map(({ path }) => path)));
    return {
      message: `${summary}\n\n${patch ? `From ${agent} to ${other}:\n${patch.trimEnd()}` : 'Their files are the same.'}`,
      data: { agents: sides.map((side) => ({ ...publicView(side.view), files: side.files })), files, patch },
    };
  },
});
