import { existsSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import { switchRecording } from '../core/record/intents';
import { logDirectly, withRecording } from '../core/record/recording';
import { remove } from '../data/os/files';
import { fleetKillswitch } from '../data/store/paths';
import { allAgents, findAgent, setUpWorkspace } from '../data/store/workspace';
import { errorCode } from '../domain/refusal';
import { defineAction } from './action';
import { agentOrAll, command, flag, requireAgentOrAll } from './inputs';

const KillswitchSchema = v.pipe(
  v.object({ ...agentOrAll, release: flag }),
  v.transform((input) => ({ ...input, all: input.all || (input.release && input.agent === undefined) })),
);

export const killswitch = defineAction({
  usage: 'killswitch [agent]',
  summary: 'Stop recording at once; the agent works on, and its limits still hold',
  examples: ['killswitch auth', 'killswitch --all', 'killswitch --all --release'],
  options: { '--all': 'every agent, also those started later', '--release': 'record again' },
  effect: 'changes',
  input: KillswitchSchema,
  plan(input) {
    requireAgentOrAll(input);
    const who = input.agent ?? 'all agents';
    if (input.release) return { title: `Record ${who} again?`, lines: ['The next turn gets a checkpoint.'], files: [] };
    return {
      title: `Switch off the recording of ${who}?`,
      lines: ['The agent works on, with no log and no checkpoints to go back to.'],
      files: [],
    };
  },
  apply(input, { root, workspace }) {
    requireAgentOrAll(input);
    const { agent: name, release } = input;
    if (name === undefined) {
      setUpWorkspace(workspace);
      if (release) remove(fleetKillswitch(root));
      else writeFileSync(fleetKillswitch(root), '', { mode: 0o600 });
    }
    // An agent that we never recorded takes up the workspace's switch when it registers.
    const agents =
      name === undefined
        ? allAgents(root).filter((agent) => existsSync(agent.file('agent.json')))
        : [findAgent(root, name)];
    const failures: unknown[] = [];
    for (const agent of agents) {
      try {
        withRecording(agent, (recording) => switchRecording(recording, release));
      } catch (error) {
        // Every build obeys the file. A refusal must not hold up the others.
        if (release || errorCode(error) !== 'older_recorder') failures.push(error);
        else {
          writeFileSync(agent.file('killswitch'), '');
          logDirectly(agent, { event: 'disabled' });
        }
      }
    }
    if (failures[0]) throw failures[0];
    const who = name ?? 'all agents';
    return {
      message: release ? `Recording is on for ${who}.` : `Recording is off for ${who}. Work goes on, and is not saved.`,
      data: { agents: agents.map((agent) => agent.name), recording: release },
      next: [release ? command('status') : command('killswitch', name ?? '--all', '--release')],
    };
  },
});
