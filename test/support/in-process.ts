import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { ACTIONS_BY_NAME } from '../../src/actions/list';
import { makeContext, prepare } from '../../src/actions/perform';
import { withRecording } from '../../src/core/record/recording';
import { endTurn, startTurn } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { sh } from './recorded';
import { makeWorld, type World } from './world';

/** Prepares actions in this process, by the path that the dashboard and the command line take. It saves Node's start. */
export function inProcess(world: World, stdin = '') {
  for (const name of Object.keys(process.env)) if (/^(XDG|GIT|PI)_/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', world.home);
  for (const [name, folder] of Object.entries({ STATE: '.local/state', DATA: '.local/share', CACHE: '.cache' })) {
    vi.stubEnv(`XDG_${name}_HOME`, join(world.home, folder));
  }
  vi.spyOn(process, 'stdin', 'get').mockImplementation(
    () => Readable.from([Buffer.from(stdin)]) as typeof process.stdin,
  );
  const context = makeContext(world.workspace, () => undefined);
  return (name: string, input: object) => prepare(ACTIONS_BY_NAME.get(name), input, context);
}

/** A world for tests of what comes after recording. Its agents' turns are recorded in this process, without `world.env`. */
export function makeQuickWorld(): World {
  const world = makeWorld();
  async function record(name: string, events: object[], ...args: string[]) {
    const target = args.length === 2 && args[0] === '--target' ? [args[1]] : [];
    // A new agent with no target could take one from the folder that this process is in.
    if (!target.length && (args.length || !existsSync(world.dir(name)))) return world.record(name, events, ...args);
    const lines = events.map((event) => `${JSON.stringify(event)}\n`).join('');
    return (await inProcess(world, lines)('record', { name, target }).apply()).data;
  }
  return { ...world, record };
}

/** An agent whose commands run in this process. It has a worktree of `project`, or with `shared` works in it. */
export async function quickAgent(world: World, project: string, { name = 'a', shared = false } = {}) {
  const prepared = inProcess(world);
  async function act(verb: string, input: object = {}) {
    const { message, data } = await prepared(verb, { agent: name, agents: [name], ...input }).apply();
    return { message, ...data };
  }
  await act('record', { name: shared ? name : `${name}-source`, target: [project] });
  const cwd: string = shared ? project : (await act('branch', { agent: `${name}-source`, name })).targets[0];
  const paths = new AgentPaths(world.workspace, name);
  return {
    cwd,
    act,
    plan: (verb: string, input: object = {}) => prepared(verb, { agent: name, agents: [name], ...input }).plan(),
    sh: (command: string) => sh(world, cwd, command).trimEnd(),
    /** A whole turn, in which the agent runs a shell line. */
    turn(command: string) {
      withRecording(paths, (recording) => startTurn(recording));
      sh(world, cwd, command);
      withRecording(paths, (recording) => endTurn(recording, {}));
    },
  };
}
