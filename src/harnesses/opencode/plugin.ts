import { logError } from '../../data/os/debug-log';
import { askForOffer } from './offer';
import {
  type Additions,
  type ApiCall,
  COMPACT_COMMAND,
  type PluginCalls,
  type PluginOptions,
  type RecorderCalls,
  type SettingsChanges,
  type Tell,
  type Welcome,
} from './protocol';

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

/** Its settings and a request also hold the keys of providers, so only these fields are passed on. */
interface Settings {
  model?: string;
  permission?: unknown;
  agent?: Record<string, { permission?: unknown }>;
  command?: Record<string, { template: string; agent?: string; model?: string }>;
}

interface ModelRequest {
  sessionID: string;
  agent: string;
  model: { id: string; providerID: string; limit?: { context?: number } };
}

export type Hooks = Record<string, (...args: never[]) => Promise<unknown>>;

const FOLLOWED =
  /^(message\.(updated|removed|part\.updated)|session\.(status|error|compacted)|(permission|question)\.\w+)$/;

function addPart({ message, parts }: NewMessage, part: object): void {
  // Parts are sorted by id, and `z` comes after the digits that OpenCode's own begin with.
  const id = `prt_z${String(parts.length).padStart(4, '0')}${crypto.randomUUID().replaceAll('-', '')}`;
  parts.push({ id, sessionID: message.sessionID, messageID: message.id, ...part });
}

/** Text that the model gets with a prompt, and that OpenCode's terminal does not show. */
export function addHiddenText(output: NewMessage, text: string): void {
  addPart(output, { type: 'text', text, synthetic: true });
}

export function callsOf({ client }: PluginInput): PluginCalls {
  const callApi: PluginCalls['callApi'] = ({ method, url, body }) =>
    client._client[method]({ url, body, headers: { 'Content-Type': 'application/json' } }).then(
      ({ data, error }) => ({ data, error }),
      (error) => ({ error: String(error) }),
    );
  return { callApi, offer: () => askForOffer(callApi) };
}

/** Nothing is written. The objects inside are replaced and not changed, since OpenCode keeps them over a reload. */
async function changeSettings(settings: Settings, tell: Tell): Promise<void> {
  const agents = Object.entries(settings.agent ?? {}).map(([name, { permission }]) => [name, { permission }]);
  const data = { permission: settings.permission, agents: Object.fromEntries(agents) };
  const changes = (await tell({ name: 'settings', data })) as SettingsChanges | undefined;
  if (changes?.model) settings.model = changes.model;
  for (const [name, permission] of Object.entries(changes?.permissions ?? {}))
    settings.agent = { ...settings.agent, [name]: { ...settings.agent?.[name], permission } };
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
  let commands: Settings['command'];
  return {
    async config(settings: Settings): Promise<void> {
      commands = settings.command;
      if (isHeadless) settings.command = { ...commands, [COMPACT_COMMAND]: { template: '' } };
      await changeSettings(settings, tell);
    },
    async 'command.execute.before'({ command }: { command: string }, { parts }: { parts: object[] }): Promise<void> {
      // Such a part is all that its own `/compact` adds.
      if (command === COMPACT_COMMAND) parts.splice(0, parts.length, { type: 'compaction', auto: false });
      if (commands?.[command]?.agent || commands?.[command]?.model) await tell({ name: 'command apart' });
    },
    async event({ event: { type, properties } }: { event: BusEvent }): Promise<void> {
      // A running tool is reported again with each piece of its output.
      const isUnderWay = ['pending', 'running'].includes(properties?.part?.state?.status ?? '');
      if (FOLLOWED.test(type) && !isUnderWay) await tell({ name: type, data: properties });
    },
    async 'chat.message'(_: unknown, output: NewMessage): Promise<void> {
      const data = { info: output.message, parts: output.parts };
      const { notes, images = [] } = ((await tell({ name: 'prompt', data })) as Additions | undefined) ?? {};
      for (const image of images) addPart(output, image);
      if (notes) addHiddenText(output, notes);
    },
    'chat.params': ({ sessionID, agent, model: { id, providerID, limit } }: ModelRequest) =>
      tell({ name: 'request', data: { sessionID, agent, model: { providerID, modelID: id }, window: limit?.context } }),
    'tool.execute.before': (call: object, { args }: { args: unknown }) =>
      tell({ name: 'tool', data: { ...call, args } }),
    'tool.execute.after': ({ sessionID, tool }: { sessionID: string; tool: string }) =>
      tell({ name: 'tool ended', data: { sessionID, tool } }),
    'shell.env': async (_: unknown, { env }: { env: object }) => Object.assign(env, welcome.env),
    dispose(): Promise<unknown> {
      stopWatching();
      return tell({ name: 'goodbye' });
    },
  };
}
