import { spawnSync } from 'node:child_process';
import { waitUntil } from '../../../data/os/waiting';
import { bundlePath } from '../../../data/store/paths';
import type { Pi, PiContext } from '../api';
import { addBuiltIns } from '../built-ins';
import type { PiReply } from '../sandbox';
import { isStreamNews, STREAM_EVENT } from '../stream';

/** At these the recorder asks the context about the model and the commands. */
const ASKING_EVENTS =
  /^(session_(start|compact|tree)|model_select|input|context|after_provider_response|provider_stream_event)$/;

/**
 * Inside a sandbox this takes the place of our extension, and hands each event to `sandbox.ts` outside.
 * It blocks, since the old line of pi does not wait for a handler.
 */
function relayPi(pi: Pi): void {
  const hook = bundlePath('relay-hook.js');
  const options = { encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY } as const;
  const ask = (request: object): PiReply =>
    JSON.parse(spawnSync('node', [hook], { input: JSON.stringify(request), ...options }).stdout || '{}');
  const factsFor = (name: string, context: PiContext): object | undefined => {
    if (!ASKING_EVENTS.test(name)) return undefined;
    const { provider, id, input } = context.model ?? {};
    return { model: { provider, id, input }, usage: context.getContextUsage(), commands: pi.getCommands() };
  };
  let session: PiContext['sessionManager'] | undefined;
  const relay = (name: string, event: unknown, context: PiContext): unknown => {
    try {
      // The context throws once the old line has begun to shut down.
      if (name === 'session_start') session = context.sessionManager;
      const place = { file: session?.getSessionFile(), leaf: session?.getLeafId() };
      const reply = ask({ name, event, ...place, ...factsFor(name, context) });
      for (const message of reply.messages ?? []) pi.sendMessage(message);
      for (const text of reply.steering ?? []) pi.sendUserMessage(text, { deliverAs: 'steer' });
      return reply.result;
    } catch {
      // Recording never breaks an agent, and the debug log is out of a sandbox's reach.
      return undefined;
    }
  };
  addBuiltIns(pi, (text) => ask({ name: 'command_done', event: { text } }));
  let isTurnDue = false;
  for (const name of ask({}).events ?? []) {
    pi.on(name, (event, context) => {
      isTurnDue ||= name === 'turn_start';
      if (name === STREAM_EVENT && !isStreamNews(event)) return undefined;
      if (name !== 'context') return relay(name, event, context);
      // On the old line `context` overtakes earlier events, and they could not arrive while we block.
      return waitUntil(() => isTurnDue, 2000, 2).then(() => {
        isTurnDue = false;
        return relay(name, event, context);
      });
    });
  }
}

// pi's loader does not find the `default` of a bundled module.
export = relayPi;
