import { quote } from 'shell-quote';
import * as v from 'valibot';
import { mergeAgent, previewMerge } from '../core/operations/merge';
import { findAgent } from '../data/store/workspace';
import type { PlanFile } from '../domain/plan';
import { plural } from '../domain/text';
import { defineAction } from './action';
import { command, flag } from './inputs';
import { fileRemarks } from './restore-wording';

function split(files: readonly PlanFile[]): { count: number; skipped: string[] } {
  const skipped = files.filter(({ action }) => action === 'keep').map(({ path }) => path);
  return { count: files.length - skipped.length, skipped };
}

export const merge = defineAction({
  usage: 'merge <agent>',
  group: 'Go back',
  summary: "Apply an agent's work to the project's checkout, as uncommitted changes",
  examples: ['merge auth', 'merge auth --dry-run'],
  options: { '--force': "take the agent's side of each conflict, after saving yours" },
  effect: 'overwrites',
  input: v.object({ agent: v.string(), force: flag }),
  plan({ agent, force }, { root }) {
    const { files, warnings, blocked, fingerprint, projects } = previewMerge(findAgent(root, agent), force);
    const { count, skipped } = split(files);
    return {
      title: `Merge ${agent} into ${projects.join(' and ')}?`,
      lines: [
        count ? `Changes ${plural(count, 'file')} there, and commits nothing.` : 'There is nothing to change.',
        ...warnings,
      ],
      files,
      closing: 'The checkout is saved first: undo takes this back.',
      blocked,
      fingerprint,
      nothingToDo: count === 0,
      data: { skipped },
    };
  },
  async apply({ agent: name, force }, { root }, approved) {
    const { files, warnings, projects, operations, hasWork } = await mergeAgent(findAgent(root, name), force, approved);
    const { count, skipped } = split(files);
    const [project = '', place] = [projects[0], projects.join(' and ')];
    const nothing = hasWork ? `${place} already has the work of ${name}.` : `${name} has no work that ${place} lacks.`;
    const unchanged = skipped.length ? `Nothing of ${name} could be brought into ${place}.` : nothing;
    const headline = count ? `Merged ${name} into ${place}: ${plural(count, 'file')}, not committed.` : unchanged;
    return {
      message: [headline, ...warnings, ...fileRemarks(files, 'Left out')].join('\n'),
      data: { agent: name, project, files, skipped, warnings, operation: operations.at(-1)?.id ?? null },
      next: [
        quote(['git', '-C', project, 'status']),
        ...(count ? [command('undo', name)] : []),
        ...(skipped.length ? [] : [command('rm', name)]),
      ],
    };
  },
});
