import type { AgentPaths } from '../data/paths';
import type { Pane } from '../data/tmux';
import type { AgentSpec } from '../domain/agent';
import type { Conversation } from '../domain/checkpoint';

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

/** What the recorder cannot know about an agent's program. */
export interface Harness {
  name: string;
  /** The program that must be on the PATH, and the command that installs it. */
  program: { name: string; install: string } | null;
  /** It gives a cost for each turn, so a cost limit needs no price from the config. */
  reportsCost: boolean;
  /** Code of ours runs inside it, takes messages from the inbox, and rewinds it when there is no supervisor. */
  steersItself: boolean;
  launch(run: Run): Launch | Promise<Launch>;
  /** The transcript's lines up to `place`. It refuses with `no_conversation` when the format is unknown. */
  cut(lines: string[], place: Conversation): string[];
  /** Types a message into its pane. `take` claims the message, and is called only once typing is safe. */
  type?(pane: Pane, take: () => string | undefined): Promise<void>;
  /** Called a few times a second while it runs, to record what no hook reports. */
  watch?(agent: AgentPaths, pid: number): void;
}

export type Harnesses = readonly Harness[];
