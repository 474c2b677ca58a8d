import * as v from 'valibot';
import type { ApiCall, PluginCalls } from './protocol';

const ResultSchema = v.object({ data: v.optional(v.unknown()), error: v.optional(v.unknown()) });

/** OpenCode's API, as the recorder reaches it through the plugin. */
export interface Api {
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
