import * as v from 'valibot';
import type { Relay, SandboxNeeds } from '../../core/harness/harness';
import { count, text } from '../../core/harness/parsing';
import { pathInside } from '../../core/runtime/sandbox/hook-relay';
import { eventRelay } from '../../core/runtime/sandbox/relay';
import { lenient } from '../../domain/events';
import { listen, type Pi, type PiContext } from './api';
import { recordEvents } from './events';
import { finishPrompt } from './handing';
import type { Link } from './link';

export interface PiReply {
  /** The events that the recorder listens to. */
  events?: string[];
  result?: unknown;
  messages?: Parameters<Pi['sendMessage']>[0][];
  steering?: Parameters<Pi['sendUserMessage']>[0][];
}

/** An event, with what the recorder would ask of pi's context. */
const RelayedEventSchema = v.object({
  name: text,
  event: v.optional(v.unknown()),
  file: text,
  leaf: text,
  model: lenient(v.object({ provider: v.string(), id: v.string(), input: v.array(v.string()) })),
  usage: lenient(v.object({ tokens: v.nullable(count), contextWindow: count })),
  commands: v.fallback(v.array(v.object({ name: v.string() })), []),
});

/** Runs the real extension's recording, on as much of pi's API as a headless run needs. */
function relay(cwd: string, home: string): Relay {
  const handlers = new Map<string, Parameters<Pi['on']>[1][]>();
  const messages: NonNullable<PiReply['messages']> = [];
  const steering: NonNullable<PiReply['steering']> = [];
  let latest = v.parse(RelayedEventSchema, {});
  const pi: Pick<Pi, 'on' | 'sendMessage' | 'sendUserMessage' | 'getCommands'> = {
    sendUserMessage: (text) => steering.push(text),
    on: (name, handler) => handlers.set(name, [...(handlers.get(name) ?? []), handler]),
    sendMessage: (message) => messages.push(message),
    getCommands: () => latest.commands,
  };
  const link: Link = {};
  recordEvents(pi as Pi, link);
  listen(pi as Pi, 'command_done', ({ text: error }) => finishPrompt(link, error));
  const sessionManager = { getSessionFile: () => pathInside(home, latest.file), getLeafId: () => latest.leaf ?? null };
  return eventRelay(async (relayed, signal) => {
    latest = v.parse(RelayedEventSchema, relayed);
    const { name = '', event, model, usage } = latest;
    const context = { cwd, hasUI: false, signal, sessionManager, model, getContextUsage: () => usage } as PiContext;
    let result: unknown;
    for (const handler of handlers.get(name) ?? []) result = (await handler(event, context)) ?? result;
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
