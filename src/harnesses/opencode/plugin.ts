import { logError } from '../../data/os/debug-log';
import type { ApiCall, PluginCalls, PluginOptions, RecorderCalls, Tell, Welcome } from './protocol';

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

function callsOf({ client }: PluginInput): PluginCalls {
  return {
    callApi: ({ method, url, body }) =>
      client._client[method]({ url, body, headers: { 'Content-Type': 'application/json' } }).then(
        ({ data, error }) => ({ data, error }),
        (error) => ({ error: String(error) }),
      ),
  };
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

export async function recordingHooks(
  input: PluginInput,
  { session }: PluginOptions,
  connect: (ours: PluginCalls) => RecorderCalls,
): Promise<Hooks> {
  const recorder = connect(callsOf(input));
  const tell: Tell = (report) => recorder.tell(report).catch((error) => logError('reporting from OpenCode', error));
  const isHeadless = process.argv[2] === 'run';
  const hello = { name: 'hello', data: { cwd: input.directory, isHeadless, session } };
  const welcome = (await tell(hello)) as Welcome | undefined;
  if (!welcome) return {};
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
