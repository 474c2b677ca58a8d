import * as v from 'valibot';
import { type Recording, recordSafely, specOf } from '../../core/record/recording';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { Choice } from './choice';
import type { Overrides, Permissions } from './permissions';
import type { ApiCall, PluginCalls } from './protocol';
import { IdSchema, SessionMessageSchema } from './schemas';
import { Session } from './session';

const ResultSchema = v.object({ data: v.optional(v.unknown()), error: v.optional(v.unknown()) });
const SessionInfoSchema = v.object({ parentID: v.optional(v.string()) });
export const InSessionSchema = v.object({ sessionID: IdSchema });

/** OpenCode's API, as the recorder reaches it through the plugin. */
interface Api {
  get(url: string): Promise<unknown>;
  post(url: string, body?: object): Promise<unknown>;
}

export function apiThrough(plugin: PluginCalls): Api {
  async function call(request: ApiCall): Promise<unknown> {
    const { data, error } = v.parse(ResultSchema, await plugin.callApi(request));
    if (error) throw new Error(`OpenCode refused ${request.url}: ${JSON.stringify(error)}`);
    return data;
  }
  return { get: (url) => call({ method: 'get', url }), post: (url, body = {}) => call({ method: 'post', url, body }) };
}

/** What each part of the recorder does with the plugin's reports, by their names. The result is the reply. */
export type Handlers = Record<string, (data: unknown) => unknown>;

/** What the parts of the recorder share while OpenCode runs. */
export class Link {
  readonly agent: AgentPaths;
  readonly api: Api;
  readonly isHeadless: boolean;
  /** The one that was last given a prompt. Any other, such as a subagent's, counts only for its cost. */
  session: Session | undefined;
  /** OpenCode works in that session, if only on a compaction. */
  isBusy = false;
  /** Its command line, unless we launched it. */
  argsByHand: string[] | undefined;
  /** The user's rules, and what the agent's mode has changed of them. */
  permissions: Permissions | undefined;
  overrides: Overrides = {};
  /** Edits were always allowed, by us or in the terminal. */
  mayAlwaysEdit = false;
  /** We have asked it to read its settings again, and another recorder will take over. */
  isReloading = false;
  /** What its terminal has chosen, as far as we have seen. */
  inPane: Choice | undefined;

  constructor(agent: AgentPaths, api: Api, isHeadless: boolean) {
    this.agent = agent;
    this.api = api;
    this.isHeadless = isHeadless;
  }

  spec(): AgentSpec {
    const spec = specOf(this.agent);
    return { ...spec, args: this.argsByHand ?? spec.args };
  }

  record<T>(work: (recording: Recording) => T): T | undefined {
    return recordSafely(this.agent, work);
  }

  /** The agent's session, if that is the one with this id. */
  own(id: string): Session | undefined {
    return this.session?.id === id ? this.session : undefined;
  }

  /** Makes a session the agent's, unless it is a subagent's. */
  async follow(id: string): Promise<Session | undefined> {
    if (this.own(id)) return this.session;
    if (v.parse(SessionInfoSchema, await this.api.get(`/session/${id}`)).parentID) return undefined;
    const history = v.parse(v.array(SessionMessageSchema), await this.api.get(`/session/${id}/message`));
    this.session = this.own(id) ?? new Session(this.agent, id, history);
    return this.session;
  }
}
