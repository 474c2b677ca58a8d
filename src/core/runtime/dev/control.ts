import { existsSync } from 'node:fs';
import { requirePresent } from '../../../data/git/repo';
import { openBeside } from '../../../data/os/beside';
import { readOutput, shortTail } from '../../../data/os/command-output';
import { remove } from '../../../data/os/files';
import { jobCommand, startJob } from '../../../data/os/jobs';
import { isAlive, killProcessTree, refOf, signal, TAG_VARIABLE } from '../../../data/os/processes';
import { GRACE_MS } from '../../../data/os/run-command';
import { waitUntil } from '../../../data/os/waiting';
import { changeDevServer, readDevServer } from '../../../data/store/dev-server';
import type { LoadedAgent } from '../../../data/store/loaded-agent';
import type { AgentPaths } from '../../../data/store/paths';
import { blockAt } from '../../../data/store/ports';
import { requireTrusted } from '../../../data/store/project';
import { agentIdOf } from '../../../data/store/spec';
import { devTag } from '../../../domain/agent';
import { command } from '../../../domain/command';
import { type DevServer, isOwnAddress } from '../../../domain/dev-server';
import { Refusal } from '../../../domain/refusal';
import { exclusively } from '../action-lock';
import { ensurePorts } from '../ports';

/** Starts and stops an agent's dev server. */

/** A slower server is left to start, and its card tells how that goes. */
const ANSWER_MS = 10_000;
/** For one that prints an address which is not the agent's. A busy port ends it sooner. */
const ELSEWHERE_MS = 2000;

export function runningServer(agent: AgentPaths): DevServer | undefined {
  const server = readDevServer(agent);
  return server?.state === 'failed' ? undefined : server;
}

function requireLine(agent: LoadedAgent): string {
  const { name, spec } = agent;
  const [target] = spec.targets;
  if (!target)
    throw new Refusal('no_target', `${name} works in no repo, so it has no server.`, 'Spawn it with --target.');
  requirePresent(target);
  if (spec.sandbox) {
    const hint = 'Land its work, and run the server in your checkout.';
    throw new Refusal('sandboxed', `${name} runs in a sandbox, and its server would run its code outside that.`, hint);
  }
  const { dev } = requireTrusted(agent.requireConfig(), target.project);
  if (dev) return dev;
  const example = command('config', 'set', 'dev', 'npm run dev', '--project');
  throw new Refusal(
    'no_dev',
    'No "dev" command is configured.',
    `Name one, as with \`${example}\`. In the dashboard, press ",".`,
  );
}

function launch(agent: AgentPaths, line: string, headless: boolean): DevServer {
  const args: [string, string, string] = [agent.root, agent.name, line];
  remove(agent.file('dev.log'));
  const side = {
    name: `${agent.name} dev`,
    argv: jobCommand('dev-server', args),
    cwd: '/',
    env: { [TAG_VARIABLE]: undefined },
  };
  const { pid } = (headless ? undefined : openBeside(side)) ?? startJob('dev-server', args);
  if (!pid) throw new Refusal('failed', `The server of ${agent.name} could not be started.`, 'Try again.');
  return { version: 1, keeper: refOf(pid), command: line, state: 'starting', address: '' };
}

function clashCure(output: string, first: number): string {
  const own = blockAt(first).find((port) => new RegExp(`\\b${port}\\b`).test(output));
  return own
    ? `The agent may be running a server itself. \`lsof -i :${own}\` shows what holds the port.`
    : `Have it listen on $MISSION_CONTROL_PORT, as with \`${command('config', 'set', 'env.PORT', '$MISSION_CONTROL_PORT')}\`.`;
}

function failure(agent: AgentPaths, line: string, first: number, outcome = 'was stopped'): Refusal {
  const output = shortTail(readOutput(agent.file('dev.log')));
  const cure = /EADDRINUSE|in use/i.test(output)
    ? clashCure(output, first)
    : outcome.endsWith(' 0')
      ? 'The "dev" command must go on running.'
      : 'Mend what it reports, or change "dev" in the config.';
  return new Refusal(
    'dev_failed',
    [`The server of ${agent.name} ${outcome}: ${line}`, output].filter(Boolean).join('\n'),
    cure,
  );
}

/** Returns once it answers, or has had its time for that. One that ends before is refused, and leaves nothing. */
export async function startServer(agent: LoadedAgent, headless: boolean): Promise<DevServer & { port: number }> {
  const line = requireLine(agent);
  // So that no removal comes between.
  const port = await exclusively(agent, async () => {
    const first = await ensurePorts(agent);
    // A keeper that was killed may have left its server on the port.
    if (!runningServer(agent)) await killProcessTree({ tag: devTag(agent.id) });
    changeDevServer(agent, () => runningServer(agent) ?? launch(agent, line, headless));
    return first;
  });
  const isDecided = (): boolean => readDevServer(agent)?.state !== 'starting';
  const isElsewhere = (address = readDevServer(agent)?.address): boolean => !!address && !isOwnAddress(address, port);
  await waitUntil(() => isDecided() || isElsewhere(), ANSWER_MS);
  await waitUntil(() => isDecided() || !isElsewhere(), ELSEWHERE_MS);
  const server = readDevServer(agent);
  if (server && server.state !== 'failed') return { ...server, port };
  await stopServer(agent);
  throw failure(agent, line, port, server?.outcome);
}

/** Returns whether one was running. */
export async function stopServer(agent: AgentPaths): Promise<boolean> {
  if (!existsSync(agent.file('dev.json'))) return false;
  const keeper = runningServer(agent)?.keeper;
  // It ends the server itself, and many a server takes a second TERM as the order to skip its clean-up.
  if (keeper) signal(keeper.pid, 'SIGTERM');
  await waitUntil(() => !isAlive(keeper ?? null), 3 * GRACE_MS);
  if (!(await killProcessTree({ tag: devTag(agentIdOf(agent)), roots: keeper ? [keeper] : [] })))
    throw new Refusal(
      'still_running',
      `The server of ${agent.name} outlived KILL.`,
      'It may belong to another user: end it as that user.',
    );
  changeDevServer(agent, () => undefined);
  return !!keeper;
}
