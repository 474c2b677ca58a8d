import { quote } from 'shell-quote';
import * as v from 'valibot';
import { withRecording } from '../core/agent/recording';
import { applyMerge, newMerge, previewMerge } from '../core/operations/merge';
import { findAgent } from '../data/store/workspace';
import { plural } from '../domain/text';
import { defineAction } from './action';
import { exclusively } from './exclusive';
import { command, flag } from './inputs';

export const merge = defineAction({
  usage: 'merge <agent>',
  group: 'Go back',
  summary: "Apply an agent's work to the project's checkout, as uncommitted changes",
  examples: ['merge auth', 'merge auth --dry-run'],
  options: { '--force': "take the agent's version of files in conflict, after saving yours" },
  effect: 'overwrites',
  input: v.object({ agent: v.string(), force: flag }),
  plan: ({ agent, force }, { root }) => previewMerge(newMerge(findAgent(root, agent), force)),
  async apply({ agent: name, force }, { root }, approved) {
    const agent = findAgent(root, name);
    const request = newMerge(agent, force);
    const { path } = request.project;
    const { files } = await exclusively(agent, () =>
      withRecording(agent, (recording) => applyMerge(recording, request, approved)),
    );
    const count = files.filter(({ action }) => action !== 'keep').length;
    const kept = files.filter(({ action }) => action === 'keep').map((file) => `Left out ${file.path}: ${file.note}.`);
    const headline = count
      ? `Merged ${name} into ${path}: ${plural(count, 'file')}, not committed.`
      : `${path} already has the work of ${name}.`;
    return {
      message: [headline, ...kept].join('\n'),
      data: { agent: name, project: path, files },
      next: [quote(['git', '-C', path, 'status']), ...(count ? [command('undo', name)] : []), command('rm', name)],
    };
  },
});
