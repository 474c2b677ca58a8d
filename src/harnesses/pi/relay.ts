import { spawnSync } from 'node:child_process';
import type { Pi, PiContext } from './api';

/** Inside a sandbox this takes the place of our extension, and hands each event to `sandbox.ts` outside. */

export interface PiReply {
  /** The events that the recorder listens to. */
  events?: string[];
  result?: unknown;
  messages?: Parameters<Pi['sendMessage']>[0][];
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
