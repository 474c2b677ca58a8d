import { existsSync } from 'node:fs';
import { appendLines, makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { configOrDefaults } from '../../data/store/config';
import { writeDocument } from '../../data/store/documents';
import { readLedger, writeLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Config } from '../../domain/config';
import { messageOf, Refusal } from '../../domain/refusal';
import { readState } from './state';

/** What people did to the agent. These are logged even while its recording is off. */
const ACTIONS = new Set(['rollback', 'undo', 'redo', 'merge', 'branch', 'branched', 'enabled', 'disabled']);
/** The fields that tell a status and hold nothing that the agent read or wrote. */
const CONTENT_FREE = ['ts', 'event', 'pid', 'pidStart', 'oneShot', 'signal', 'queued', 'toolResultCount', 'error'];

/** The spec of an agent that nobody described: one of pi-shadow-git, or one about to be registered. */
function plainSpec(agent: AgentPaths): AgentSpec {
  const id = crypto.randomUUID();
  return { version: 1, id, harness: 'pi', args: [], headless: false, cwd: agent.dir, targets: [], limits: {} };
}

export function specOf(agent: AgentPaths): AgentSpec {
  return readSpec(agent) ?? plainSpec(agent);
}

/** One agent's record, while its lock is held. */
export class Recording {
  readonly agent: AgentPaths;
  readonly state: AgentState;
  spec: AgentSpec;
  /** No spec was on disk: this is the first time that we write to the agent. */
  readonly isNew: boolean;
  private saved: string;
  private lines: string[] = [];
  private unrecorded: string[] = [];
  private loadedConfig: Config | undefined;

  constructor(agent: AgentPaths) {
    this.agent = agent;
    const spec = readSpec(agent);
    this.isNew = !spec;
    this.spec = spec ?? plainSpec(agent);
    if (!existsSync(agent.file('checkpoints.jsonl'))) writeLedger(agent, readLedger(agent));
    this.state = readState(agent);
    this.saved = spec ? JSON.stringify(this.state) : '';
  }

  get config(): Config {
    this.loadedConfig ??= configOrDefaults(this.agent.root);
    return this.loadedConfig;
  }

  get isOff(): boolean {
    return existsSync(this.agent.file('killswitch'));
  }

  changeSpec(fields: Partial<AgentSpec>): void {
    this.spec = { ...this.spec, ...fields };
    writeDocument(this.agent.file('agent.json'), this.spec, true);
  }

  log(event: string, fields: Record<string, unknown> = {}): void {
    const turn = this.state.open?.turn ?? Math.max(0, this.state.nextTurn - 1);
    const line = { ts: Date.now(), event, agent: this.agent.name, turn, ...fields };
    const { isOff } = this;
    if (!isOff || ACTIONS.has(event)) this.lines.push(JSON.stringify(line));
    if (isOff && !event.startsWith('tool_')) {
      this.unrecorded.push(JSON.stringify({ ...line, error: fields.error ? true : undefined }, CONTENT_FREE));
    }
  }

  /** The state goes first, so a turn's number is never logged and then given out again. */
  flush(): void {
    const [lines, unrecorded] = [this.lines, this.unrecorded];
    [this.lines, this.unrecorded] = [[], []];
    try {
      const text = JSON.stringify(this.state);
      if (text !== this.saved) writeDocument(this.agent.file('recorder.json'), this.state);
      this.saved = text;
      if (this.isNew && !existsSync(this.agent.file('agent.json'))) this.changeSpec({});
    } finally {
      if (lines.length) appendLines(this.agent.audit, lines);
      if (unrecorded.length) appendLines(this.agent.file('unrecorded.jsonl'), unrecorded);
    }
  }
}

export function makeHome(agent: AgentPaths): void {
  if (existsSync(agent.home)) return;
  if (!existsSync(agent.dir)) {
    throw new Refusal('unknown_agent', `The folder of ${agent.name} is gone.`, `Put ${agent.dir} back to go on.`);
  }
  makeFolder(agent.repo);
  makeFolder(agent.home, 0o700);
}

/** Runs `work` under the agent's lock, and saves what it did even if it throws. It never yields. */
export function withRecording<T>(agent: AgentPaths, work: (recording: Recording) => T): T {
  makeHome(agent);
  return withLock(agent.file('lock'), () => {
    const recording = new Recording(agent);
    try {
      return work(recording);
    } finally {
      recording.flush();
    }
  });
}

/** For code that runs inside an agent: a failure is logged where that is still possible, and never thrown. */
export function recordSafely<T>(agent: AgentPaths, work: (recording: Recording) => T): T | undefined {
  try {
    return withRecording(agent, work);
  } catch (error) {
    const line = { ts: Date.now(), event: 'commit_error', agent: agent.name, turn: 0, message: 'recording failed' };
    try {
      appendLines(agent.audit, [JSON.stringify({ ...line, error: messageOf(error) })]);
    } catch {
      // The log cannot be written either. `status` warns of a full disk and of a read-only workspace.
    }
    return undefined;
  }
}
