import * as v from 'valibot';
import { runningServer, startServer, stopServer } from '../core/runtime/dev/control';
import { shownOutput } from '../data/os/command-output';
import { readDevServer } from '../data/store/dev-server';
import type { LoadedAgent } from '../data/store/loaded-agent';
import { loadAgent } from '../data/store/workspace';
import { type DevServer, isOwnAddress } from '../domain/dev-server';
import { usageError } from '../domain/refusal';
import { defineAction, type Result } from './action';
import { command, flag } from './inputs';

function stateText(
  { name, spec: { port = 0 } }: Pick<LoadedAgent, 'name' | 'spec'>,
  server: DevServer | undefined,
): string {
  if (!server) return `No server of ${name} is running.`;
  const { state, address, outcome } = server;
  if (state === 'failed') return `The server of ${name} ${outcome}.`;
  if (state === 'running') return `The server of ${name} answers at ${address}`;
  return address && !isOwnAddress(address, port)
    ? `The server of ${name} says that it is at ${address}, which is not its own port ${port}. A second one would clash with it, so have it listen on $MISSION_CONTROL_PORT.`
    : `The server of ${name} has started, and does not answer at http://localhost:${port} yet.`;
}

function resultOf({ name, spec }: Pick<LoadedAgent, 'name' | 'spec'>, server: DevServer | undefined): Result {
  const { state = 'stopped', address = '' } = server ?? {};
  return {
    message: stateText({ name, spec }, server),
    data: { agent: name, state, port: spec.port ?? null, address: address || null },
    next: server ? [command('dev', name, '--log'), command('dev', name, '--stop')] : [command('dev', name)],
  };
}

export const dev = defineAction({
  usage: 'dev <agent>',
  summary: "Run the config's dev command in an agent's worktree, on ports of its own, and beside you in tmux",
  examples: ['dev auth', 'dev auth --log', 'dev auth --stop'],
  options: {
    '--stop': 'end it, and all that it started',
    '--log': 'only print its address and its last output',
    '--headless': 'open no pane for its output',
  },
  effect: 'changes',
  input: v.object({ agent: v.string(), stop: flag, log: flag, headless: flag }),
  async apply({ agent: name, stop, log, headless }, { root, progress }) {
    if (stop && log) throw usageError('--stop and --log exclude each other.', 'Leave out one of them.');
    const agent = loadAgent(root, name);
    if (log) {
      const [result, output] = [resultOf(agent, readDevServer(agent)), shownOutput(agent.file('dev.log'))];
      return {
        ...result,
        message: [result.message, ...output].join('\n'),
        data: { ...result.data, output: output.join('\n') },
      };
    }
    if (stop)
      return {
        ...resultOf(agent, undefined),
        ...((await stopServer(agent)) && { message: `Stopped the server of ${name}.` }),
      };
    const running = runningServer(agent);
    if (running) return resultOf(agent, running);
    progress('Waiting for it to answer');
    const { port, ...server } = await startServer(agent, headless);
    return resultOf({ name, spec: { ...agent.spec, port } }, server);
  },
});
