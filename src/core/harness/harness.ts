import type { Duplex } from 'node:stream';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Conversation } from '../../domain/checkpoint';
import type { Pane } from '../../domain/process';
import type { Prompt } from '../../domain/prompt';
import type { Problem } from '../../domain/refusal';
import type { Recording } from '../record/recording';
import type { Driving } from './driving';
import type { HarnessFolders } from './folders';
import type { Installer } from './install/installer';
import type { McpSupport } from './mcp';
import type { TranscriptFormat } from './transcript';

/** One start of a harness's program. */
export interface HarnessRun {
  agent: AgentPaths;
  spec: AgentSpec;
  /** Always there when headless. In a pane the harness may start with none, and wait. */
  prompt: Prompt | undefined;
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

/** The next message in the inbox of an agent that rests in a pane. */
export interface Delivery {
  agent: AgentPaths;
  state: AgentState;
  pane: Pane;
  /** Claims it. Call this only once it can be handed over. */
  take(): Prompt | undefined;
  /** A turn has begun on it. */
  hasArrived(): boolean;
  /** Ends its process and leaves the message to the next launch, in the same pane. */
  restart(): Promise<void>;
}

/** The folders that a harness reads skills from. */
interface SkillFolders {
  user(): string;
  /** Relative to a project's root. */
  project: string;
  /** It also reads `.agents/skills`, the user's and the project's. */
  readsCommon: boolean;
  /** Another harness's folder that it reads too, in the user's home and in a project. */
  borrowed?: string;
}

/** How to tell whether it may edit files with nobody there to approve. We only look, and never widen what it may do. */
export interface Permissions {
  /** The arguments that let it edit. */
  grant: string[];
  /** The same in its own settings, in words. */
  setting: string;
  /** Nothing in its arguments and settings could let it edit. A wrapper around it still might. */
  seemsReadOnly(args: string, project: string): boolean;
  /** Whether an agent that changed nothing was refused an edit. */
  wasDenied(agent: AgentPaths, seemsReadOnly: boolean): boolean;
  /** A cause other than its permissions for which the agent could not edit. */
  otherObstacle?(agent: AgentPaths): Problem | undefined;
}

/** A sandbox of the harness's own, in which it runs the model's shell commands, and so ours. */
export interface ShellSandbox {
  holdsThisProcess(): boolean;
  /** What the model should ask of its user, so that it can write to `folder`. */
  howToAllow(folder: string): string;
}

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

/**
 * Everything that we know about one agent program. A feature passes over a harness that lacks the optional part for
 * it. docs/harnesses.md says how to add one.
 */
export interface Harness {
  /** As it is typed and stored, and the name of its folder under `src/harnesses`. */
  name: string;
  /** As its makers write it. */
  title: string;
  /** The program that must be on the PATH, the command that installs it, and its oldest version that was tested. */
  program?: { name: string; install: string; least: string };
  folders?(): HarnessFolders;
  installer?: Installer;
  skills?: SkillFolders;
  mcp?: McpSupport;
  /** `parity` gives its skills and servers to the others, unless the user names another source. */
  isParitySource?: boolean;
  /** A script that checks parity among the other harnesses must not begin to fail for one that its user lacks. */
  isInParityOnlyIfInstalled?: boolean;
  /** The files of a project that it reads standing instructions from. */
  instructionFiles?: string[];
  /** The files of a project that hold a user's own settings for it, as globs. A worktree gets those that git does not track. */
  localFiles?: string[];
  /** What signs a line that it wrote. By default its title does. */
  shortTitle?: string;
  permissions?: Permissions;
  /** The attempts at a piece of work, counted from 1, that it makes when the user has chosen no harness. */
  defaultAttempts?: number[];
  /** What it needs to run in a sandbox of ours. */
  sandbox?: SandboxNeeds;
  shellSandbox?: ShellSandbox;
  /** It gives a cost for each turn, so a cost limit needs no price from the config. */
  reportsCost: boolean;
  /** Code of ours runs inside it, and takes messages from the inbox. */
  steersItself: boolean;
  /** That code also follows a rollback, so one that was started by hand need not be ended for it. */
  rewindsItself?: boolean;
  launch(run: HarnessRun): Launch | Promise<Launch>;
  transcript: TranscriptFormat;
  driving?: Driving;
  /** Hands the message to it, if that is safe now: through its own channel, or else by typing. */
  deliver?(delivery: Delivery): Promise<void>;
  /**
   * How to end its work on the prompt and keep its process, if that can be done now. A message marked `interrupt` is
   * queued before the function is called. Without one, its process is ended and launched again.
   */
  interruption?(agent: AgentPaths, state: AgentState): (() => unknown) | undefined;
  /** Whether its dialog is still the one that was answered at that time, for a harness that does not confirm answers. */
  stillAsks?(state: AgentState, answeredAt: number): boolean;
  /** Called a few times a second while it runs, to record what no hook reports. */
  watch?(agent: AgentPaths, state: AgentState): unknown;
  /** What to keep in the place of the output with which it failed to start, where that may quote a key. */
  rewordFailure?(output: string): string | undefined;
  /** Records what it left to be read once its process was gone. */
  afterExit?(recording: Recording): void;
}

export type Harnesses = readonly Harness[];
