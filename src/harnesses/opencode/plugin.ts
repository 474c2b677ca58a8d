import { logError } from '../../data/os/debug-log';
import type { ApiCall, PluginOptions, Tell, Welcome } from './protocol';

/** The part of OpenCode's plugin interface that we use. Its typed client lacks the calls that answer a question. */
export interface PluginInput {
  directory: string;
  client: { _client: Record<ApiCall['method'], (call: object) => Promise<{ data?: unknown; error?: unknown }>> };
}

interface BusEvent {
  type: string;
  properties: { part?: { state?: { status: string } } };
}

export interface NewMessage {
  message: { id: string; sessionID: string };
  parts: object[];
}

export type Hooks = Record<string, (...args: never[]) => Promise<unknown>>;

const FOLLOWED = /^(message\.(updated|removed|part\.updated)|session\.(status|error)|(permission|question)\.\w+)$/;

/** Text that the model gets with a prompt, and that OpenCode's terminal does not show. */
export function addHiddenText({ message, parts }: NewMessage, text: string): void {
  // Parts are sorted by id, and `z` comes after the digits that OpenCode's own begin with.
  const id = `prt_z${crypto.randomUUID().replaceAll('-', '')}`;
  parts.push({ id, sessionID: message.sessionID, messageID: message.id, type: 'text', text, synthetic: true });
}

async function serveCalls({ client }: PluginInput, tell: Tell): Promise<void> {
  for (;;) {
    const call = (await tell({ name: 'next call' })) as ApiCall | undefined;
    if (!call) return;
    const { id, method, url, body } = call;
    void client._client[method]({ url, body, headers: { 'Content-Type': 'application/json' } })
      .catch((error) => ({ data: undefined, error: String(error) }))
      .then(({ data, error }) => tell({ name: 'call ended', data: { id, data, error } }));
  }
}

/** While it retries, OpenCode tells nobody the fields with which a provider names a usage limit. Returns the undoing. */
function reportRefusals(tell: Tell): () => void {
  const original = globalThis.fetch;
  const watched: typeof fetch = async (...args) => {
    const response = await original(...args);
    if (response.status !== 429) return response;
    const body = await response.clone().text();
    await tell({ name: 'refused', data: { headers: Object.fromEntries(response.headers), body } });
    return response;
  };
  globalThis.fetch = Object.assign(watched, original);
  return () => {
    if (globalThis.fetch === watched) globalThis.fetch = original;
  };
}

export async function recordingHooks(input: PluginInput, { session }: PluginOptions, send: Tell): Promise<Hooks> {
  const tell: Tell = (report) => send(report).catch((error) => logError('reporting from OpenCode', error));
  const isHeadless = process.argv[2] === 'run';
  const welcome = (await tell({ name: 'hello', data: { cwd: input.directory, isHeadless, session } })) as
    | Welcome
    | undefined;
  if (!welcome) return {};
  void serveCalls(input, tell);
  const stopWatching = reportRefusals(tell);
  return {
    async event({ event: { type, properties } }: { event: BusEvent }): Promise<void> {
      // A running tool is reported again with each piece of its output.
      const isUnderWay = ['pending', 'running'].includes(properties?.part?.state?.status ?? '');
      if (FOLLOWED.test(type) && !isUnderWay) await tell({ name: type, data: properties });
    },
    async 'chat.message'(_: unknown, output: NewMessage): Promise<void> {
      const notes = await tell({ name: 'prompt', data: { info: output.message, parts: output.parts } });
      if (typeof notes === 'string') addHiddenText(output, notes);
    },
    'chat.params': ({ sessionID, agent }: { sessionID: string; agent: string }) =>
      tell({ name: 'request', data: { sessionID, agent } }),
    'tool.execute.before': (call: object, { args }: { args: unknown }) =>
      tell({ name: 'tool', data: { ...call, args } }),
    'tool.execute.after': ({ sessionID }: { sessionID: string }) => tell({ name: 'tool ended', data: { sessionID } }),
    'shell.env': async (_: unknown, { env }: { env: object }) => Object.assign(env, welcome.env),
    dispose(): Promise<unknown> {
      stopWatching();
      return tell({ name: 'goodbye' });
    },
  };
}
