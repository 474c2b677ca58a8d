import * as v from 'valibot';
import { readFleet } from '../core/fleet/fleet-reader';
import { recordSafely } from '../core/record/recording';
import { exclusively } from '../core/runtime/action-lock';
import { type Stopped, stopAgent, tagOf } from '../core/runtime/control';
import { exclusiveFolders } from '../core/runtime/work-folders';
import { findOrphans, livingTags } from '../data/os/processes';
import { AgentPaths } from '../data/store/paths';
import { readSpec } from '../data/store/spec';
import { findAgent } from '../data/store/workspace';
import { devTag, setupTag } from '../domain/agent';
import { droppedText } from '../domain/prompt';
import { problemOf, Refusal } from '../domain/refusal';
import { listSome, plural } from '../domain/text';
import { defineAction } from './action';
import { agentOrAll, command, requireAgentOrAll } from './inputs';

/** The agents with something to end, and those at rest that a wake could start again. */
function survey(root: string): { working: AgentPaths[]; resting: AgentPaths[] } {
  const [tags, orphansIn] = [livingTags(), findOrphans()];
  const found = { working: [] as AgentPaths[], resting: [] as AgentPaths[] };
  for (const view of readFleet(root).agents) {
    const agent = new AgentPaths(root, view.name);
    const id = tagOf(agent);
    const hasProcesses =
      id &&
      ([id, setupTag(id), devTag(id)].some((tag) => tags.has(tag)) ||
        orphansIn(exclusiveFolders(agent, readSpec(agent))).length > 0);
    if (view.alive || view.queued || hasProcesses || (id && view.inTurn)) found.working.push(agent);
    else if (id && !view.awaitsUser) found.resting.push(agent);
  }
  return found;
}

/** A newer format is refused as it is everywhere, but only after the processes were ended. */
async function stopOne(agent: AgentPaths): Promise<Stopped & { name: string }> {
  const { name } = agent;
  const stopped = await exclusively(agent, () => stopAgent(agent));
  const { unrecorded } = stopped;
  if (unrecorded?.code !== 'newer_format') return { ...stopped, name };
  throw new Refusal(unrecorded.code, `The processes of ${name} were ended, but ${unrecorded.message}`, unrecorded.hint);
}

function remarksOn({ name, dropped, doubtful = [], unrecorded }: Stopped & { name: string }): string[] {
  const remarks = dropped.map((message) => droppedText(name, message));
  for (const { pid, command } of doubtful) {
    remarks.push(
      `Process ${pid} (${command}) still runs in its shared folder, and macOS does not show whose it is. If ${name} left it, run \`kill ${pid}\`.`,
    );
  }
  return unrecorded ? [`What ${name} left is in no checkpoint: ${unrecorded.message} ${unrecorded.hint}`] : remarks;
}

export const stop = defineAction({
  usage: 'stop [agent]',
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
    for (const agent of resting) recordSafely(agent, (recording) => recording.emit({ event: 'dismissed' }));
    const results = await Promise.allSettled(working.map((agent) => stopOne(agent)));
    const failures = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
    if (!input.all && failures[0]) throw failures[0];
    const ended = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    const stopped = ended.map(({ name }) => name);
    const dropped = ended.flatMap(({ name, dropped }) => dropped.map(({ text }) => ({ agent: name, text })));
    const headline = stopped.length ? `Stopped ${listSome(stopped, 20)}.` : 'No agent was stopped.';
    return {
      message: [headline, ...ended.flatMap(remarksOn), ...failures.map((error) => problemOf(error).message)].join('\n'),
      failed: failures.length > 0,
      data: { stopped, dropped },
      next: input.agent ? [command('log', input.agent), `${command('send', input.agent)} "…"`] : [command('status')],
    };
  },
});
