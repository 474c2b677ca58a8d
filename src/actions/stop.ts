import * as v from 'valibot';
import { readFleet } from '../core/agent/fleet-reader';
import { recordSafely } from '../core/agent/recording';
import { stopAgent } from '../core/runtime/control';
import { livingTags } from '../data/os/processes';
import { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import { findAgent } from '../data/store/workspace';
import type { AgentView } from '../domain/agent';
import { problemOf } from '../domain/refusal';
import { listSome, plural } from '../domain/text';
import { defineAction } from './action';
import { exclusively } from './exclusive';
import { agentOrAll, command, requireAgentOrAll } from './inputs';

/** The agents with something to end, and those at rest that a wake could start again. */
function survey(root: string): { working: AgentPaths[]; resting: AgentPaths[] } {
  const tags = livingTags();
  const found = { working: [] as AgentPaths[], resting: [] as AgentPaths[] };
  const idOf = ({ recordingError }: AgentView, agent: AgentPaths): string | undefined =>
    recordingError?.includes('agent.json') ? undefined : readSpec(agent)?.id;
  for (const view of readFleet(root).agents) {
    const agent = new AgentPaths(root, view.name);
    const id = idOf(view, agent);
    if (view.alive || view.queued || (id && (tags.has(id) || view.inTurn))) found.working.push(agent);
    else if (id && !view.awaitsUser) found.resting.push(agent);
  }
  return found;
}

export const stop = defineAction({
  usage: 'stop [agent]',
  group: 'Run agents',
  summary: 'End an agent and every process that it started, then checkpoint what it left',
  examples: ['stop auth', 'stop --all'],
  options: { '--all': 'every agent' },
  effect: 'changes',
  input: v.object(agentOrAll),
  plan(input, { root }) {
    requireAgentOrAll(input);
    const names = (input.agent === undefined ? survey(root).working : [findAgent(root, input.agent)]).map(
      ({ name }) => name,
    );
    const title = input.all ? `Stop all: ${plural(names.length, 'agent')} at work?` : `Stop ${input.agent}?`;
    const lines = [
      ...(input.all && names.length ? [listSome(names, 20)] : []),
      'Ends the agent and every process that it started.',
    ];
    return { title, lines, files: [], closing: 'What it left is saved, and a message starts it again.' };
  },
  async apply(input, { root, progress }) {
    requireAgentOrAll(input);
    const { working, resting } =
      input.agent === undefined ? survey(root) : { working: [findAgent(root, input.agent)], resting: [] };
    progress(`Stopping ${listSome(working.map(({ name }) => name))}`);
    for (const agent of resting) recordSafely(agent, (recording) => recording.log('dismissed'));
    const results = await Promise.allSettled(working.map((agent) => exclusively(agent, () => stopAgent(agent))));
    const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
    if (!input.all && failures[0]) throw failures[0];
    const stopped = working.filter((_, at) => results[at]?.status === 'fulfilled').map(({ name }) => name);
    const headline = stopped.length ? `Stopped ${listSome(stopped, 20)}.` : 'No agent was stopped.';
    return {
      message: [headline, ...failures.map((error) => problemOf(error).message)].join('\n'),
      failed: failures.length > 0,
      data: { stopped },
      next: input.agent ? [command('log', input.agent), `${command('send', input.agent)} "…"`] : [command('status')],
    };
  },
});
