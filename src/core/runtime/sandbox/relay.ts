import { readFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { logError } from '../../../data/os/debug-log';
import { connect, type Peer } from '../../../data/os/rpc';
import { parseJson } from '../../../domain/events';
import type { Relay } from '../../harness/harness';

/** Names the socket through which a sandbox hands each event to the recorder outside. */
export const RELAY_VARIABLE = 'MISSION_CONTROL_RELAY';

interface HostCalls {
  /** Gives what the harness is to read as its hook's output. */
  record(event: unknown): Promise<string>;
}

export function connectToHost<Theirs extends object>(ours: object = {}): Peer<Theirs> {
  const socket = createConnection(process.env[RELAY_VARIABLE] ?? '');
  return connect(socket, socket, ours);
}

/** The inner end, for a harness that runs a program for each event. It sends standard input, and prints the answer. */
export async function relayInput(): Promise<void> {
  const answer = await connectToHost<HostCalls>()
    .record(parseJson(readFileSync(0, 'utf8')))
    .catch((error) => logError('relaying an event', error));
  process.stdout.write(answer ?? '', () => process.exit());
}

/** The outer end for `relayInput`. `gone` fires when nobody waits for the answer any more. */
export function eventRelay(record: (event: unknown, gone: AbortSignal) => Promise<string>): Relay {
  return (socket) => {
    const gone = new AbortController();
    socket.on('close', () => gone.abort());
    connect(socket, socket, { record: (event) => record(event, gone.signal) } satisfies HostCalls);
  };
}
