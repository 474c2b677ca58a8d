import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { makeScratch, realPath, remove } from '../../../data/os/files';
import { folderVariable } from '../../../data/os/harness-folders';
import { TAG_VARIABLE } from '../../../data/os/processes';
import { type AgentPaths, bundlePath } from '../../../data/store/paths';
import { Refusal } from '../../../domain/refusal';
import { specOf } from '../../agent/recording';
import { LAUNCHED_VARIABLE } from '../hooks/table';
import { type Answer, hookAnswers, piAnswers } from './answer';
import { sandboxed } from './command';
import { confinable, sandboxHome } from './launch';
import { RELAY_VARIABLE } from './relay';

function serve(answer: Answer): Server {
  return createServer((socket) => {
    const gone = new AbortController();
    socket.on('close', () => gone.abort());
    createInterface(socket)
      .on('error', () => undefined)
      .once('line', async (line) => socket.end(await answer(line, gone.signal).catch(() => '')));
  });
}

/**
 * Stands outside the sandbox for the harness inside it, and is the process that the record knows. It records what
 * the harness reports, so the log, the checkpoints and how the agent is run are out of the agent's reach.
 */
export async function hostHarness(agent: AgentPaths, args: string[]): Promise<number> {
  const { id, sandbox, targets, harness: name } = specOf(agent);
  const [worktree] = targets;
  if (!sandbox || !worktree) throw new Refusal('no_sandbox', `${agent.name} has no sandbox.`, '');
  const [harness, home] = [confinable(name), sandboxHome(agent)];
  const scratch = realPath(makeScratch());
  process.on('exit', () => remove(scratch));
  const socket = join(scratch, 'relay');
  await once(
    serve(harness === 'pi' ? piAnswers(worktree.path, home) : hookAnswers(harness, home)).listen(socket),
    'listening',
  );
  const folders = (process.env.PATH ?? '').split(delimiter);
  process.env.PATH = folders.filter((folder) => folder !== agent.file('bin')).join(delimiter);
  const env = {
    [TAG_VARIABLE]: id,
    [RELAY_VARIABLE]: socket,
    [folderVariable(harness)]: home,
    [LAUNCHED_VARIABLE]: process.env[LAUNCHED_VARIABLE],
    PI_AGENT_NAME: agent.name,
  };
  const replaced = [
    { path: bundlePath('hook.js'), by: bundlePath('relay-hook.js') },
    { path: bundlePath('pi-extension.js'), by: bundlePath('relay-pi.js') },
  ];
  const readable = [agent.dir, scratch, bundlePath('')];
  const policy = { root: agent.root, sandbox, worktree, writable: [home], readable, replaced, env };
  const command = sandboxed(policy, [harness, ...args]);
  const child = spawn(command.argv[0] ?? '', command.argv.slice(1), { env: command.env, stdio: 'inherit' });
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGINT'] as const) process.on(signal, () => child.kill('SIGTERM'));
  const [code] = await once(child, 'exit');
  return code ?? 1;
}
