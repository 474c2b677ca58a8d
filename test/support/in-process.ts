import { join } from 'node:path';
import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { ACTIONS_BY_NAME } from '../../src/actions/list';
import { makeContext, prepare } from '../../src/actions/perform';
import { withRecording } from '../../src/core/record/recording';
import { endTurn, startTurn } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { sh } from './recorded';
import type { World } from './world';

/** Prepares actions in this process, by the path that the dashboard and the command line take. It saves Node's start. */
export function inProcess(world: World) {
  for (const name of Object.keys(process.env)) if (/^(XDG|GIT|PI)_/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', world.home);
  for (const [name, folder] of Object.entries({ STATE: '.local/state', DATA: '.local/share', CACHE: '.cache' })) {
    vi.stubEnv(`XDG_${name}_HOME`, join(world.home, folder));
  }
  vi.spyOn(process, 'stdin', 'get').mockImplementation(() => Readable.from([]) as typeof process.stdin);
  const context = makeContext(world.workspace, () => undefined);
  return (name: string, input: object) => prepare(ACTIONS_BY_NAME.get(name), input, context);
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
