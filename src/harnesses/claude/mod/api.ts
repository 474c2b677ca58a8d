import type { Told } from './protocol';

/** The part of Claude Code's interface for mods that we use. It writes the whole beside each mod that it loads. */

export interface Engine {
  plugin: { root: string };
  clock: { every(ms: number, work: () => void): unknown; sleep(ms: number): Promise<void> };
  fs: {
    list(path: string): Promise<{ name: string }[]>;
    read(path: string): Promise<string>;
    write(path: string, text: string): Promise<void>;
    rename(from: string, to: string): Promise<void>;
    remove(path: string): Promise<void>;
  };
  process: { run(argv: string[], init: { cwd: string; stdin: string }): Promise<{ stdout: string }> };
  state: { get(ref: { plugin: 'engine'; key: 'mode' }): Promise<{ value: string }> };
  config: { list(): Promise<{ key: string; options?: string[] }[]> };
  session: {
    id(): Promise<string>;
    cwd(): Promise<string>;
    model(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    usage(args?: { breakdown: 'summary' }): Promise<Usage>;
  };
  command: {
    list(): Promise<{ name: string; description: string; source: string; plugin?: string }[]>;
    run(input: { command: string; args?: string }): Promise<{ text?: string }>;
  };
  prompt: {
    submit(input: { text: string; asUser: true }): Promise<{ drop?: string }>;
    read(): Promise<{ text: string }>;
    fill(input: { text: string; mode: 'append' | 'replace' }): Promise<{ isFilled: boolean }>;
  };
  turn: { abort(input: { turnId: string }): Promise<void> };
  ui: { log(text: string, options: { to: 'debug' }): void };
}

export interface Usage extends Pick<Told, 'rateLimits'> {
  context: { tokens?: number; window: number; breakdown?: { rawMaxTokens: number; autocompactSource: string } };
}

export interface Submission {
  text: string;
  origin: { kind: string };
}

interface HookInput {
  agent_id?: string;
  told?: Told;
}

interface Events {
  'session.start': { isInteractive: boolean };
  'session.state': { status: string };
  'session.append': { door: string; message: { type: string; content: { type: string; text?: string }[] } };
  'turn.start': { turnId: string; text: string; agentId?: string };
  'turn.complete': { agentId?: string };
  'session.stop': object;
  'command.run': { command: string };
  'prompt.submit': Submission;
  'prompt.mention': object;
  'skill.prompt': { skill: string };
  'command.describe': { command: string; isHidden: boolean };
  'classic.SessionStart': HookInput & { source: string };
  'classic.UserPromptSubmit': { prompt: string };
  'classic.UserPromptExpansion': object;
  'classic.Interrupt': object;
  'classic.PostToolBatch': HookInput;
  'classic.Stop': HookInput;
  'classic.StopFailure': HookInput;
  'classic.PostModelSwitch': { source: string; requested_model: string | null };
}

type Hook<Event> = (
  $: Engine,
  event: Event,
  next: (event: Event) => Promise<{ type?: string | null; text?: string; drop?: string }>,
) => unknown;
export type On = <Name extends keyof Events>(name: Name, hook: Hook<Events[Name]>) => void;
