import type { Pane } from '../../data/os/tmux';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Conversation } from '../../domain/checkpoint';
import type { Recording } from '../agent/recording';
import type { Installer } from './install/installer';

/** One start of a harness's program. */
export interface Run {
  agent: AgentPaths;
  spec: AgentSpec;
  /** Always there when headless. In a pane the harness may start with none, and wait. */
  prompt: string | undefined;
  /** What to go on from. One with an `origin` is a cut of ours, which must be forked and not appended to. */
  conversation: Conversation | null;
  env: NodeJS.ProcessEnv;
}

export interface Launch {
  argv: string[];
  env?: NodeJS.ProcessEnv;
  /** Standard input of a headless run. */
  input?: string;
}

/** The next message in the inbox. */
export interface Delivery {
  /** Claims it. Call this only once typing is safe. */
  take(): string | undefined;
  /** A turn has begun on it. */
  hasArrived(): boolean;
}

/** What the recorder cannot know about an agent's program. */
export interface Harness {
  name: string;
  /** The program that must be on the PATH, the command that installs it, and its oldest version that was tested. */
  program: { name: string; install: string; least: string } | null;
  installer?: Installer;
  /** It gives a cost for each turn, so a cost limit needs no price from the config. */
  reportsCost: boolean;
  /** Code of ours runs inside it, takes messages from the inbox, and rewinds it when there is no supervisor. */
  steersItself: boolean;
  launch(run: Run): Launch | Promise<Launch>;
  /** The transcript's lines up to `place`. It refuses with `no_conversation` when the format is unknown. */
  cut(lines: string[], place: Conversation): string[];
  /** Types a message into its pane, if that is safe now. */
  type?(pane: Pane, state: AgentState, delivery: Delivery): Promise<void>;
  /** Called a few times a second while it runs, to record what no hook reports. */
  watch?(agent: AgentPaths, state: AgentState): void;
  /** Records what it left to be read once its process was gone. */
  afterExit?(recording: Recording): void;
}

export type Harnesses = readonly Harness[];
