import type { Duplex } from 'node:stream';

/** Answers the calls of one connection out of a sandbox. */
export type Relay = (socket: Duplex) => void;

/** What a harness needs to run in a sandbox of ours, where a folder of the agent's takes the place of its home. */
export interface SandboxNeeds {
  /** The files in its home that hold its log-in. It gets a copy of them. */
  credentials: string[];
  /** Other files in its home that it gets a copy of, besides its settings and its MCP servers. */
  copied: string[];
  /** The variables that may hold a key for its model. */
  keyVariables: string[];
  /** More variables for the inside, given the folder that its own variable names there. None may be a secret. */
  variables?(home: string): Record<string, string>;
  /** Bundles of ours that would record from inside, each with the one that relays to the outside in its place. */
  relayBundles: Record<string, string>;
  /** The outer end of the relay, for a harness that works in `cwd` with `home` as its folder. */
  relay(cwd: string, home: string): Relay;
}
