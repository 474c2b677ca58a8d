import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { disarmNestedRepos } from '../../../data/git/nested-repos';
import { makeScratch, remove } from '../../../data/os/files';
import { TAG_VARIABLE } from '../../../data/os/processes';
import { type AgentPaths, bundlePath } from '../../../data/store/paths';
import { Refusal } from '../../../domain/refusal';
import type { Harnesses } from '../../harness/harness';
import { LAUNCHED_VARIABLE } from '../../harness/hooks/table';
import { harnessNamed } from '../../harness/lookup';
import { specOf } from '../../record/recording';
import { workVariables } from '../ports';
import { sandboxed } from './command';
import { requireSandboxable, sandboxHome } from './launch';
import { RELAY_VARIABLE } from './relay';

/**
 * Runs the harness in its sandbox, and records from outside what it reports. So the agent can reach neither its log,
 * its checkpoints nor its spec. The record knows this process as the harness's.
 */
export async function hostHarness(agent: AgentPaths, harnesses: Harnesses, args: string[]): Promise<number> {
  const spec = specOf(agent);
  const { id, sandbox, targets, harness: name } = spec;
  const [worktree] = targets;
  if (!sandbox || !worktree) throw new Refusal('no_sandbox', `${agent.name} has no sandbox.`, '');
  const [harness, home] = [requireSandboxable(harnessNamed(harnesses, name)), sandboxHome(agent)];
  const scratch = makeScratch();
  process.on('exit', () => remove(scratch));
  const socket = join(scratch, 'relay');
  await once(createServer(harness.sandbox.relay(worktree.path, home)).listen(socket), 'listening');
  const folders = (process.env.PATH ?? '').split(delimiter);
  process.env.PATH = folders.filter((folder) => folder !== agent.file('bin')).join(delimiter);
  const { PATH, ...variables } = workVariables(agent, spec);
  const env = {
    ...variables,
    // An image has a PATH of its own.
    ...(PATH && sandbox.kind === 'bwrap' && { PATH }),
    ...harness.sandbox.variables?.(home),
    [TAG_VARIABLE]: id,
    [RELAY_VARIABLE]: socket,
    [harness.folders().variable]: home,
    [LAUNCHED_VARIABLE]: process.env[LAUNCHED_VARIABLE],
    PI_AGENT_NAME: agent.name,
  };
  const replaced = Object.entries(harness.sandbox.relayBundles).map(([real, relay]) => ({
    path: bundlePath(real),
    by: bundlePath(relay),
  }));
  const readable = [agent.dir, scratch, bundlePath('')];
  const policy = { root: agent.root, sandbox, worktree, writable: [home], readable, replaced, env };
  const command = sandboxed(policy, [harness.program.name, ...args]);
  const child = spawn(command.argv[0] ?? '', command.argv.slice(1), { env: command.env, stdio: 'inherit' });
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT'] as const) process.on(signal, () => child.kill('SIGTERM'));
  const [code] = await once(child, 'exit');
  disarmNestedRepos(worktree.path);
  return code ?? 1;
}
