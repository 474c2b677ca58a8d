import * as v from 'valibot';
import type { Relay, SandboxNeeds } from '../../core/harness/harness';
import { text } from '../../core/harness/parsing';
import { pathInside } from '../../core/runtime/sandbox/hook-relay';
import { eventRelay } from '../../core/runtime/sandbox/relay';
import type { Pi, PiContext } from './api';
import { recordEvents } from './events';

export interface PiReply {
  /** The events that the recorder listens to. */
  events?: string[];
  result?: unknown;
  messages?: Parameters<Pi['sendMessage']>[0][];
  steering?: string[];
}

const RelayedEventSchema = v.object({ name: text, event: v.optional(v.unknown()), file: text, leaf: text });

/** Runs the real extension's recording, on as much of pi's API as a headless run needs. */
function relay(cwd: string, home: string): Relay {
  const handlers = new Map<string, Parameters<Pi['on']>[1]>();
  const messages: NonNullable<PiReply['messages']> = [];
  const steering: string[] = [];
  let latest: v.InferOutput<typeof RelayedEventSchema> = {};
  const pi: Pick<Pi, 'on' | 'sendMessage' | 'sendUserMessage'> = {
    sendUserMessage: (text) => steering.push(text),
    on: (name, handler) => handlers.set(name, handler),
    sendMessage: (message) => messages.push(message),
  };
  recordEvents(pi as Pi, {});
  const sessionManager = { getSessionFile: () => pathInside(home, latest.file), getLeafId: () => latest.leaf ?? null };
  return eventRelay(async (event, signal) => {
    latest = v.parse(RelayedEventSchema, event);
    const context = { cwd, hasUI: false, signal, sessionManager } as PiContext;
    const result = await handlers.get(latest.name ?? '')?.(latest.event, context);
    const sent = { messages: messages.splice(0), steering: steering.splice(0) };
    return JSON.stringify({ events: [...handlers.keys()], result, ...sent } satisfies PiReply);
  });
}

export const PI_SANDBOX: SandboxNeeds = {
  credentials: ['auth.json'],
  copied: ['models.json', 'AGENTS.md'],
  keyVariables: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY'],
  relayBundles: { 'pi-extension.js': 'relay-pi.js' },
  relay,
};
