import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { withRecording } from '../../src/core/record/recording';
import { endRun } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { quickAgent } from '../support/in-process';
import { sh } from '../support/recorded';
import { listing, makeWorld, read, write } from '../support/world';

export const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';
export const set = (from: string, to: string, file = 'f') =>
  `sed 's/^${from}$/${to}/' ${file} > new.tmp; mv new.tmp ${file}`;

/** A project whose user has an identity, and agents that each have a worktree of it. `before` runs first. */
export async function landingWorld(names = ['a'], world = makeWorld(), { files = {}, before = '' } = {}) {
  const project = world.repo({ f: LINES, g: 'g\n', ...files });
  const user = (command: string) => sh(world, project, command).trimEnd();
  user('git config user.name Una; git config user.email una@example.invalid');
  user(before);
  const agents = [];
  for (const name of names) {
    const agent = await quickAgent(world, project, { name });
    /** A prompt of one turn, after which the agent is at rest. */
    function turn(command: string) {
      agent.turn(command);
      withRecording(new AgentPaths(world.workspace, name), (recording) => endRun(recording, {}));
    }
    agents.push({ ...agent, turn });
  }
  function hook(name: string, script: string) {
    write(project, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(project, '.git/hooks', name), 0o755);
  }
  const everything = () => [listing(project), user('git ls-files -s; git rev-parse HEAD; git status -s')];
  return { world, project, user, agents, hook, everything };
}

/** The same with one agent, `a`, and a config. `runs` counts how often `$COUNT` in that config has run. */
export async function oneAgent({ config = {}, files = {}, before = '' } = {}, world = makeWorld()) {
  const configure = (next: object) =>
    write(world.workspace, { 'config.json': JSON.stringify(next).replaceAll('$COUNT', `echo >> ${world.base}/runs`) });
  configure(config);
  const landing = await landingWorld(['a'], world, { files, before });
  const [a] = landing.agents;
  const passes = async (input = {}) => (await a.act('check', input)).passed;
  const land = (input = {}) => a.act('merge', { commit: true, ...input });
  return { ...landing, a, configure, passes, land, runs: () => (read(world.base, 'runs') ?? '').length };
}
