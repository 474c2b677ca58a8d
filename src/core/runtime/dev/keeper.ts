import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { withoutRepoVariables } from '../../../data/git/environment';
import { logError } from '../../../data/os/debug-log';
import { interruptible } from '../../../data/os/interruption';
import { runCommand, shellLine } from '../../../data/os/run-command';
import { changeDevServer } from '../../../data/store/dev-server';
import type { AgentPaths } from '../../../data/store/paths';
import { blockAt } from '../../../data/store/ports';
import { devTag } from '../../../domain/agent';
import { addressesIn, type DevServer, portOf, sightingOf } from '../../../domain/dev-server';
import { messageOf } from '../../../domain/refusal';
import { printable } from '../../../domain/text';
import { specOf } from '../../record/recording';
import { workVariables } from '../ports';

/** The `dev-server` job. It runs the server, shows its output in a pane if it has one, and finds its address. */

const POLL_MS = { first: 50, last: 2000 };
const SEARCHED_CHARACTERS = 200_000;
/** One whose port is taken has ended by then. If not, it is behind that port, as `docker compose up` can be. */
const CLASH_MS = 6000;

async function answers(port: number): Promise<boolean> {
  const tries = ['127.0.0.1', '::1'].map((host) => {
    const socket = connect({ host, port });
    return once(socket, 'connect').finally(() => socket.destroy());
  });
  return (await Promise.allSettled(tries)).some(({ status }) => status === 'fulfilled');
}

async function openAmong(ports: readonly number[]): Promise<number[]> {
  return (await Promise.all(ports.map(async (port) => ((await answers(port)) ? port : [])))).flat();
}

/** A newer server's note is left alone. undefined takes ours away. */
function note(agent: AgentPaths, fields: Partial<DevServer> | undefined): void {
  changeDevServer(agent, (now) => (now?.keeper.pid === process.pid ? fields && { ...now, ...fields } : now));
}

/**
 * Only the agent's own ports are tried, and not those that were `taken` before, as by a database of `setup`. It looks
 * on after the first answer, since an API may be up before the page.
 */
async function findAddress(
  agent: AgentPaths,
  { first, taken }: { first: number; taken: number[] },
  output: () => string,
  ended: AbortSignal,
): Promise<void> {
  const start = performance.now();
  const open: number[] = [];
  let shown = '';
  for (let pause = POLL_MS.first; !ended.aborted; pause = Math.min(pause * 1.15, POLL_MS.last)) {
    const found = await openAmong(blockAt(first).filter((port) => !taken.includes(port) && !open.includes(port)));
    open.push(...found);
    // It prints its address a moment after it listens.
    await delay(found.length ? POLL_MS.first : pause, undefined, { ref: false });
    const printed = addressesIn(stripVTControlCharacters(output()));
    const isAttached = !open.length && taken.includes(first) && performance.now() - start > CLASH_MS;
    const seen = sightingOf(printed, isAttached ? [first] : open, first);
    if (ended.aborted) return;
    if (JSON.stringify(seen) !== shown) note(agent, seen);
    shown = JSON.stringify(seen);
    if (open.includes(first) && printed.some((address) => portOf(address) === first)) return;
  }
}

/** Returns how it ended. */
async function serve(agent: AgentPaths, line: string, stop: AbortSignal): Promise<string> {
  const spec = specOf(agent);
  const [tag, { path: cwd = agent.dir, project } = {}] = [devTag(spec.id), spec.targets[0]];
  const env = {
    ...withoutRepoVariables(process.env),
    PYTHONUNBUFFERED: '1',
    BROWSER: 'none',
    ...workVariables(agent, spec),
  };
  const ended = new AbortController();
  let output = '';
  const onOutput = (chunk: Buffer): void => {
    if (output.length < SEARCHED_CHARACTERS) output += chunk;
    process.stdout.write(chunk);
  };
  process.stdout.write(printable(`${agent.name}: ${line}\nCtrl-C stops it.\n`));
  const first = spec.port ?? 0;
  findAddress(agent, { first, taken: await openAmong(blockAt(first)) }, () => output, ended.signal).catch((error) =>
    logError("finding a server's address", error),
  );
  const { outcome } = await runCommand({
    argv: shellLine(line),
    env: { ...env, PWD: cwd, MISSION_CONTROL_PROJECT: project },
    ...{ cwd, tag, stop, onOutput, isServer: true, outputFile: agent.file('dev.log') },
  });
  ended.abort();
  return outcome;
}

export function keepServer(agent: AgentPaths, line: string): Promise<void> {
  process.stdout.on('error', (error) => logError("showing a server's output", error));
  // Ctrl-\ would end us alone, and leave the server with no card.
  process.on('SIGQUIT', () => process.kill(process.pid, 'SIGINT'));
  return interruptible(async (stop) => {
    const outcome = await serve(agent, line, stop).catch((error) => `could not start (${messageOf(error)})`);
    note(agent, stop.aborted ? undefined : { state: 'failed', outcome });
  });
}
