import * as v from 'valibot';
import { type Update, updateAgent } from '../core/landing/update';
import { loadAgent } from '../data/store/workspace';
import { explanationOf, problemOf, problemText } from '../domain/refusal';
import { listSome, plural } from '../domain/text';
import { defineAction } from './action';
import { command } from './inputs';

function linesOf(name: string, { base, commits, files, resolving, warnings }: Update): string[] {
  if (!commits) return [`${name} is up to date with ${base}.`, ...warnings];
  const brought = `Updated ${name} with ${plural(commits, 'commit')} of ${base}, in ${plural(files.length, 'file')}.`;
  if (!resolving) return [`${brought} It is told with its next message.`, ...warnings];
  const { conflicts, unsent } = resolving;
  const handed = unsent
    ? `It could not be asked to resolve that: ${problemText(unsent)}`
    : 'It was asked to resolve that.';
  return [`${brought} They conflict with its work in ${listSome(conflicts)}. ${handed}`, ...warnings];
}

export const update = defineAction({
  usage: 'update <agents...>',
  summary:
    "Bring the new commits of agents' bases into their worktrees. A conflict goes to the agent, and undo takes it back",
  examples: ['update auth', 'update auth billing'],
  effect: 'changes',
  input: v.object({ agents: v.pipe(v.array(v.string()), v.nonEmpty('name an agent')) }),
  async apply(input, context) {
    const agents = [...new Set(input.agents)].map((name) => loadAgent(context.root, name));
    const lines: string[] = [];
    const results = [];
    for (const agent of agents) {
      const { name } = agent;
      context.progress(`Updating ${name}`);
      try {
        const updates = await updateAgent(agent, context);
        const resolving = updates.at(-1)?.resolving;
        lines.push(...updates.flatMap((each) => linesOf(name, each)));
        const commits = updates.reduce((sum, each) => sum + each.commits, 0);
        const files = updates.flatMap((each) => each.files);
        results.push({ agent: name, commits, files, conflicts: resolving?.conflicts ?? [], error: resolving?.unsent });
      } catch (error) {
        // One that is at work keeps none of the others back.
        if (agents.length === 1) throw error;
        lines.push(`${name} was not updated: ${explanationOf(error)}`);
        results.push({ agent: name, commits: 0, files: [], conflicts: [], error: problemOf(error) });
      }
    }
    const updated = results.flatMap(({ agent, commits }) => (commits ? agent : []));
    return {
      message: lines.join('\n'),
      failed: results.some(({ error }) => error),
      data: { updated, results },
      next: updated.slice(0, 3).map((name) => command('undo', name)),
    };
  },
});
