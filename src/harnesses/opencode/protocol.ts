import type { Offer } from '../../domain/offer';

/**
 * OpenCode runs plugins in Bun, and our recorder needs Node. So the plugin only passes things on: it tells the recorder
 * of each hook and event, and makes the calls to OpenCode's API that the recorder asks for.
 */

interface Report {
  name: string;
  data?: unknown;
}

/** Resolves with the recorder's reply, or with nothing if there is no recorder. */
export type Tell = (report: Report) => Promise<unknown>;

export interface ApiCall {
  method: 'get' | 'post';
  url: string;
  body?: object;
}

export interface RecorderCalls {
  tell: Tell;
}

export interface PluginCalls {
  callApi(call: ApiCall): Promise<{ data?: unknown; error?: unknown }>;
  offer(): Promise<Offer>;
}

/** The reply to `hello`, where the session is recorded. */
export interface Welcome {
  /** For the shell commands that the model runs. */
  env: Record<string, string>;
}

/** The reply to `settings`. It changes them in the memory of this OpenCode alone. */
export interface SettingsChanges {
  /** By the name of one of its agents. */
  permissions: Record<string, object>;
  model?: string;
}

/** The reply to `prompt`: what the model gets along with it. */
export interface Additions {
  notes?: string;
  images: object[];
}

/** `opencode run` cannot compact, so our plugin gives it this command. */
export const COMPACT_COMMAND = 'mission-control-compact';

/** What a launch of ours gives the plugin. The one that `setup` added gets none. */
export interface PluginOptions {
  node?: string;
  /** The session that the terminal shows at its start. */
  session?: string;
}
