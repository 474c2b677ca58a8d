import * as v from 'valibot';
import { specOf } from '../core/agent/recording';
import { checkpointsOnLine, requireCheckpoint } from '../core/operations/points';
import { workBetween } from '../core/operations/work';
import { patchBetween, statsBetween } from '../data/git/trees/compare';
import { withPreviews } from '../data/git/trees/preview';
import { treesOf } from '../data/git/trees/tree';
import { readTimeline } from '../data/store/audit-tail';
import { readLedger } from '../data/store/ledger';
import { findAgent } from '../data/store/workspace';
import { turnBase } from '../domain/checkpoint';
import { Refusal } from '../domain/refusal';
import { defineAction } from './action';
import { needsCheckpoints } from './going-back';
import { flag, turn } from './inputs';

const RangeSchema = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform((text): unknown[] => String(text).split('..')),
  v.array(turn),
  v.maxLength(2, 'expected a turn or a range, such as 3 or 3..5'),
  v.check(([first, last = first]) => (first ?? -1) <= (last ?? -1), 'the range ends before it begins'),
);

export const diff = defineAction({
  usage: 'diff <agent> [turns]',
  group: 'Look',
  summary: 'Show what one turn, a range of turns or all of them changed, as a patch',
  examples: ['diff auth', 'diff auth 12', 'diff auth 3..5 | git apply'],
  options: { '--folder': "the agent's own folder, even where its target changed too" },
  effect: 'reads',
  input: v.object({ agent: v.string(), turns: v.optional(RangeSchema), folder: flag }),
  unavailable: needsCheckpoints,
  apply({ agent: name, turns, folder }, { root }) {
    const agent = findAgent(root, name);
    const ledger = readLedger(agent);
    const [first = null, last = first] = turns ?? [
      null,
      checkpointsOnLine(readTimeline(agent.audit), ledger).at(-1)?.turn ?? null,
    ];
    const from = turnBase(ledger, requireCheckpoint(agent, ledger, first));
    const to = requireCheckpoint(agent, ledger, last);
    if (from.dropped)
      throw new Refusal('no_checkpoint', `gc dropped what came before turn ${first}.`, 'Start at a later turn.');
    return withPreviews(treesOf(agent, specOf(agent).targets), (trees) => {
      const changed = trees
        .flatMap((tree, index) => workBetween(agent, tree, index, ledger, from, to) ?? [])
        .map((work) => ({ ...work, stats: statsBetween(work.tree, work.from, work.to) }))
        .filter(({ stats }) => stats.length > 0);
      // Paths of two kinds of folder in one patch would apply to neither.
      const wantsTargets = !folder && changed.some(({ tree }) => tree.target);
      const shown = changed.filter(({ tree }) => (tree.target !== null) === wantsTargets);
      const bytes = Buffer.concat(shown.map((work) => patchBetween(work.tree, work.from, work.to)));
      const patch = bytes.toString();
      return {
        message: patch.trimEnd() || 'No changes.',
        bytes,
        data: { agent: name, patch, files: shown.flatMap(({ stats }) => stats) },
      };
    });
  },
});
