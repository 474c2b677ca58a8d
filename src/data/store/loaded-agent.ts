import type { AgentSpec } from '../../domain/agent';
import type { Checkpoint } from '../../domain/checkpoint';
import type { Config } from '../../domain/config';
import { configOrDefaults, readConfig } from './config';
import { readLedger } from './ledger';
import { AgentPaths } from './paths';
import { agentIdOf, plainSpec, readSpec } from './spec';

/**
 * An agent with its spec, its ledger and the config, each read once, when it is first asked for. A command hands it on.
 * Other processes change the spec and the ledger, so load it again after taking a lock or waiting. That keeps the config.
 */
export class LoadedAgent extends AgentPaths {
  readonly #config: { lenient?: Config; checked?: Config };
  #spec: { stored: AgentSpec | undefined } | undefined;
  #ledger: Checkpoint[] | undefined;

  /** `spec` is for one who holds the agent's lock, and so has just read it. */
  constructor(agent: AgentPaths, spec?: AgentSpec) {
    super(agent.root, agent.name, agent.dir);
    this.#config = agent instanceof LoadedAgent ? agent.#config : {};
    this.#spec = spec && { stored: spec };
  }

  /** An agent of pi-shadow-git has none until we first record it. */
  get storedSpec(): AgentSpec | undefined {
    this.#spec ??= { stored: readSpec(this) };
    return this.#spec.stored;
  }

  get spec(): AgentSpec {
    return this.storedSpec ?? plainSpec(this);
  }

  /** What the log of operations knows it by. */
  get id(): string {
    return agentIdOf(this, this.storedSpec);
  }

  get ledger(): Checkpoint[] {
    this.#ledger ??= readLedger(this);
    return this.#ledger;
  }

  /** With defaults in place of whatever is wrong in it. */
  get config(): Config {
    this.#config.lenient ??= this.#config.checked ?? configOrDefaults(this.root);
    return this.#config.lenient;
  }

  /** Refuses a config in which anything is wrong. */
  requireConfig(): Config {
    this.#config.checked ??= readConfig(this.root);
    return this.#config.checked;
  }

  /** The checkout whose shared settings hold for it. */
  get project(): string | undefined {
    return this.storedSpec?.targets[0]?.project;
  }
}

/** For code that also runs in the recorder or the dashboard, where the config is read each time. */
export function configOf(agent: AgentPaths): Config {
  return new LoadedAgent(agent).config;
}
