import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { logError } from '../../../data/os/debug-log';

/** Names the socket through which a sandbox hands each event to the recorder outside. */
export const RELAY_VARIABLE = 'MISSION_CONTROL_RELAY';

/** Sends standard input as one line, and prints the answer. */
export function relayInput(): void {
  const socket = connect(process.env[RELAY_VARIABLE] ?? '').on('error', (error) =>
    logError('relaying an event', error),
  );
  socket.write(`${readFileSync(0, 'utf8').replace(/[\r\n]/g, ' ')}\n`);
  socket.pipe(process.stdout);
}
