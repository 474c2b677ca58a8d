import * as v from 'valibot';
import { diffOfRange, diffOfWork } from '../core/work/diff';
import { loadAgent } from '../data/store/workspace';
import { defineAction } from './action';
import { flag, turn } from './inputs';

const RangeSchema = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform((text): unknown[] => String(text).split('..')),
  v.array(turn),
  v.maxLength(2, 'expected a turn or a range, such as 3 or 3..5'),
);

export const diff = defineAction({
  usage: 'diff <agent> [turns]',
  summary: "Show all of an agent's work as a patch, or what one turn or a range of turns changed",
  examples: ['diff auth', 'diff auth 12', 'diff auth 3..5 | git apply'],
  options: { '--folder': "the agent's own folder, even where its target changed too" },
  effect: 'reads',
  input: v.object({ agent: v.string(), turns: v.optional(RangeSchema), folder: flag }),
  apply({ agent: name, turns, folder }, { root }) {
    const agent = loadAgent(root, name);
    const [first = null, last = first] = turns ?? [];
    const changed = (turns ? diffOfRange(agent, first, last) : diffOfWork(agent)).filter(({ files }) => files.length);
    // Paths of two kinds of folder in one patch would apply to neither.
    const wantsTargets = !folder && changed.some(({ isTarget }) => isTarget);
    const shown = changed.filter(({ isTarget }) => isTarget === wantsTargets);
    const bytes = Buffer.concat(shown.map(({ patch }) => patch));
    const patch = bytes.toString();
    return {
      message: patch.trimEnd() || 'No changes.',
      bytes,
      data: { agent: name, patch, files: shown.flatMap(({ files }) => files) },
    };
  },
});
