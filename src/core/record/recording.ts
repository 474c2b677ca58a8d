import { existsSync } from 'node:fs';
import { logError } from '../../data/os/debug-log';
import { writeDocument } from '../../data/os/documents';
import { appendLines, makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { close } from '../../data/os/private-paths';
import { writeSavedState, writeSharedFields } from '../../data/store/agent-state';
import { readLedger, writeLedger } from '../../data/store/ledger';
import { configOf } from '../../data/store/loaded-agent';
import type { AgentPaths } from '../../data/store/paths';
import { plainSpec, readSpec, readSpecFile } from '../../data/store/spec';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Config } from '../../domain/config';
import { type AgentEvent, encodeEvent } from '../../domain/events';
import { type Effect, reduce } from '../../domain/reducer';
import { messageOf, Refusal } from '../../domain/refusal';
import { freshReader } from '../fleet/agent-reader';
import { isSummaryDue, saveSummary } from '../fleet/saved-summary';
import { loadState, logSize } from '../fleet/state';
import { publishStatus, runNotifyCommand } from './effects';

/** What people did to the agent. These are logged even while its recording is off. */
const USER_EVENTS = new Set(['rollback', 'undo', 'redo', 'merge', 'branch', 'branched', 'enabled', 'disabled']);
/** The fields that tell a status and hold nothing that the agent read or wrote. */
const CONTENT_FREE = 'ts event pid pidStart oneShot signal queued toolResultCount error reason resetsAt'.split(' ');

function byteLength(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
}

export function specOf(agent: AgentPaths): AgentSpec {
  return readSpec(agent) ?? plainSpec(agent);
}

/** One agent's record, while its lock is held. */
export class Recording {
  readonly agent: AgentPaths;
  /** Always the same object, so a reference to it sees later changes. */
  readonly state: AgentState;
  /** No spec was on disk: this is the first time that we write to the agent. */
  readonly isNew: boolean;
  private currentSpec: AgentSpec;
  private isSpecStored: boolean;
  private stored: string;
  private lines: string[] = [];
  private unrecorded: string[] = [];
  private effects: Effect[] = [];
  private loadedConfig: Config | undefined;

  constructor(agent: AgentPaths) {
    this.agent = agent;
    const specFile = readSpecFile(agent);
    const spec = specFile ?? readSpec(agent);
    this.isNew = !spec;
    this.isSpecStored = !!specFile;
    this.currentSpec = spec ?? plainSpec(agent);
    if (!existsSync(agent.file('checkpoints.jsonl'))) writeLedger(agent, readLedger(agent));
    const { state, isWhole } = loadState(agent);
    this.state = state;
    this.stored = isWhole ? JSON.stringify([state, spec]) : '';
  }

  get spec(): Readonly<AgentSpec> {
    return this.currentSpec;
  }

  get config(): Config {
    this.loadedConfig ??= configOf(this.agent);
    return this.loadedConfig;
  }

  get isOff(): boolean {
    return existsSync(this.agent.file('killswitch'));
  }

  changeSpec(fields: Partial<AgentSpec>): void {
    this.currentSpec = { ...this.currentSpec, ...fields };
    writeDocument(this.agent.file('agent.json'), this.currentSpec, true);
    this.isSpecStored = true;
  }

  /** Applies an event to the state and logs it. `extra` are fields that only go into its line. */
  emit(event: AgentEvent, extra?: object): void {
    const stamped = this.stamp(event);
    const { state, effects } = reduce({ ...this.state, recording: !this.isOff }, stamped);
    Object.assign(this.state, state);
    this.effects.push(...effects);
    this.log(stamped, extra);
  }

  /** Logs an event that the state has had already, while recording was off. */
  logLate(event: AgentEvent): void {
    this.log(this.stamp(event));
  }

  private stamp(event: AgentEvent): AgentEvent {
    const { open, nextTurn } = this.state;
    const current = open?.turn ?? Math.max(0, nextTurn - 1);
    return { ...event, ts: Date.now(), turn: event.turn ?? current };
  }

  private log(stamped: AgentEvent, extra?: object): void {
    const { ts = stamped.ts, event, turn = stamped.turn, ...fields } = encodeEvent(stamped);
    const line = { ts, event, agent: this.agent.name, turn, ...fields, ...extra };
    const { isOff } = this;
    if (!isOff || USER_EVENTS.has(event)) this.lines.push(JSON.stringify(line));
    if (isOff && !event.startsWith('tool_')) {
      this.unrecorded.push(JSON.stringify({ ...line, error: fields.error ? true : undefined }, CONTENT_FREE));
    }
  }

  /** Notifications go last, since their command may read any of these files. */
  flush(): void {
    const effects = this.effects.splice(0);
    publishStatus(this, effects);
    const [lines, unrecorded] = [this.lines.splice(0), this.unrecorded.splice(0)];
    const text = JSON.stringify([this.state, this.spec]);
    if (text !== this.stored || lines.length || unrecorded.length) this.save(lines, unrecorded);
    this.stored = text;
    const size = lines.length ? logSize(this.agent.audit) : 0;
    if (isSummaryDue(size - byteLength(lines), size, this.state.betweenPrompts))
      saveSummary(this.agent, freshReader(this.agent).state);
    runNotifyCommand(this, effects);
  }

  /**
   * Readers take no lock, so the order matters. The turn counter goes before the log, so that a number is never logged
   * and then given out again. The status goes after the log, so that an agent is never done before its last turn is there.
   * A write that fails does not keep the later ones from being tried.
   */
  private save(lines: readonly string[], unrecorded: readonly string[]): void {
    const { agent, state, spec } = this;
    const unrecordedLog = agent.file('unrecorded.jsonl');
    try {
      writeSharedFields(agent, state);
      if (!this.isSpecStored) this.changeSpec({});
    } finally {
      try {
        if (lines.length) appendLines(agent.audit, lines);
        if (unrecorded.length) appendLines(unrecordedLog, unrecorded);
      } finally {
        const logged = { audit: logSize(agent.audit), unrecorded: logSize(unrecordedLog) };
        writeSavedState(agent, { state, spec, logged });
      }
    }
  }
}

export function makeHome(agent: AgentPaths): void {
  if (existsSync(agent.home)) return;
  if (!existsSync(agent.dir)) {
    throw new Refusal('unknown_agent', `The folder of ${agent.name} is gone.`, `Put ${agent.dir} back to go on.`);
  }
  // The user may have made it, to put a plan there.
  close(agent.dir);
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

/** For when the record cannot be opened: appends to the log alone, where the next reader of the state finds it. */
export function logDirectly(agent: AgentPaths, event: AgentEvent): void {
  const { event: name, ...fields } = encodeEvent(event);
  try {
    appendLines(agent.audit, [JSON.stringify({ ts: Date.now(), event: name, agent: agent.name, turn: 0, ...fields })]);
  } catch (error) {
    // `status` warns of a full disk and of a read-only workspace.
    logError(`logging ${name} for ${agent.name}`, error);
  }
}

/** For code that runs inside an agent: a failure is logged where that is still possible, and never thrown. */
export function recordSafely<T>(agent: AgentPaths, work: (recording: Recording) => T): T | undefined {
  try {
    return withRecording(agent, work);
  } catch (error) {
    logError(`recording ${agent.name}`, error);
    logDirectly(agent, { event: 'commit_error', message: 'recording failed', error: messageOf(error) });
    return undefined;
  }
}
