import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import type { Pi, PiContext } from '../../../harnesses/pi/api';

/** Inside a sandbox these take the place of our hook and our pi extension, and hand each event to the recorder outside. */

export const RELAY_VARIABLE = 'MISSION_CONTROL_RELAY';

export interface PiReply {
  /** The events that the recorder listens to. */
  events?: string[];
  result?: unknown;
  messages?: Parameters<Pi['sendMessage']>[0][];
}

/** Sends standard input as one line, and prints the answer. */
export function relayInput(): void {
  const socket = connect(process.env[RELAY_VARIABLE] ?? '').on('error', () => undefined);
  socket.write(`${readFileSync(0, 'utf8').replace(/[\r\n]/g, ' ')}\n`);
  socket.pipe(process.stdout);
}

/** It blocks, since the old line of pi does not wait for a handler. */
export function relayPi(pi: Pi, hook: string): void {
  const ask = (request: object): PiReply =>
    JSON.parse(spawnSync('node', [hook], { input: JSON.stringify(request), encoding: 'utf8' }).stdout || '{}');
  let session: PiContext['sessionManager'] | undefined;
  for (const name of ask({}).events ?? []) {
    pi.on(name, (event, context) => {
      try {
        // The context throws once the old line has begun to shut down.
        if (name === 'session_start') session = context.sessionManager;
        const reply = ask({ name, event, file: session?.getSessionFile(), leaf: session?.getLeafId() });
        for (const message of reply.messages ?? []) pi.sendMessage(message);
        return reply.result;
      } catch {
        // Recording never breaks an agent.
        return undefined;
      }
    });
  }
}
