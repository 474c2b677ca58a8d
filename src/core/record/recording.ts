import { existsSync } from 'node:fs';
import { logError, orLog } from '../../data/os/debug-log';
import { writeDocument } from '../../data/os/documents';
import { appendLines, makeFolder } from '../../data/os/files';
import { withLock } from '../../data/os/lock';
import { close } from '../../data/os/private-paths';
import { writeSavedState } from '../../data/store/agent-state';
import { readLedger, writeLedger } from '../../data/store/ledger';
import { configOf } from '../../data/store/loaded-agent';
import { removeOlderState } from '../../data/store/migrate/agent-state';
import type { AgentPaths } from '../../data/store/paths';
import { plainSpec, readSpec, readSpecFile } from '../../data/store/spec';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState, StateDraft } from '../../domain/agent-state';
import type { Config } from '../../domain/config';
import { type AgentEvent, encodeEvent } from '../../domain/events';
import { type Effect, reduceLive } from '../../domain/live-effects';
import type { ProcessRef } from '../../domain/process';
import { reduce } from '../../domain/reducer';
import { messageOf, Refusal } from '../../domain/refusal';
import type { UnloggedEvent } from '../../domain/unlogged-events';
import { freshReader } from '../fleet/agent-reader';
import { isSummaryDue, saveSummary } from '../fleet/caches';
import { loadState, logSize, recordedByOlder } from '../fleet/state';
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
  /** No spec was on disk: this is the first time that we write to the agent. */
  readonly isNew: boolean;
  readonly older: ProcessRef[];
  private currentSpec: AgentSpec;
  private isSpecStored: boolean;
  private readonly draft: StateDraft;
  /** The state as it was loaded or last saved, as JSON, and its turn counter. */
  private stored: { text: string; nextTurn: number };
  private mustSave: boolean;
  private lines: string[] = [];
  private unrecorded: string[] = [];
  private effects: Effect[] = [];
  private loadedConfig: Config | undefined;

  /** An agent that an older build records is refused, unless our code `isInside` it: its events must not be lost. */
  constructor(agent: AgentPaths, isInside: boolean) {
    this.agent = agent;
    const specFile = readSpecFile(agent);
    const spec = specFile ?? readSpec(agent);
    this.isNew = !spec;
    this.isSpecStored = !!specFile;
    this.currentSpec = spec ?? plainSpec(agent);
    if (!existsSync(agent.file('checkpoints.jsonl'))) writeLedger(agent, readLedger(agent));
    const { state, isSaved, older } = loadState(agent);
    if (older.length && !isInside) throw recordedByOlder(agent);
    // The harness reports to us by now. An older supervisor would not see the work that is left to it.
    this.older = older.filter(({ pid }) => pid !== state.process?.pid);
    if (older.some(({ pid }) => pid === state.supervisor?.pid)) reduce(state, { event: 'supervised' });
    this.draft = state;
    this.stored = { text: JSON.stringify(state), nextTurn: state.nextTurn };
    this.mustSave = !isSaved;
    if (isSaved || this.isNew) return;
    this.flush();
    removeOlderState(agent);
  }

  /** Always the same object, so a reference to it sees later changes. */
  get state(): AgentState {
    return this.draft;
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
    this.isSpecStored = this.mustSave = true;
  }

  /** Applies an event to the state and logs it. `extra` are fields that only go into its line. */
  emit(event: AgentEvent, extra?: object): void {
    const stamped = this.stamp(event);
    reduce(this.draft, { event: this.isOff ? 'disabled' : 'enabled' });
    this.effects.push(...reduceLive(this.draft, stamped));
    this.log(stamped, extra);
  }

  /** Applies an event that has no line in the log. */
  note(event: UnloggedEvent): void {
    reduce(this.draft, event);
  }

  /** Logs an event that the state has had already, while recording was off. */
  logLate(event: AgentEvent): void {
    this.log(this.stamp(event));
  }

  private stamp(event: AgentEvent): AgentEvent {
    return { ...event, ts: Date.now(), turn: event.turn ?? Math.max(0, this.state.nextTurn - 1) };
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
    const text = JSON.stringify(this.state);
    if (this.mustSave || text !== this.stored.text || lines.length || unrecorded.length) this.save(lines, unrecorded);
    this.stored = { text, nextTurn: this.state.nextTurn };
    this.mustSave = false;
    const size = lines.length ? logSize(this.agent.audit) : 0;
    if (isSummaryDue(size - byteLength(lines), size, this.state.turn.stage === 'rest'))
      saveSummary(this.agent, freshReader(this.agent).cache);
    runNotifyCommand(this, effects);
  }

  /**
   * Readers take no lock, so the order matters. The turn counter goes before the log, so that a number is never logged
   * and then given out again. The status goes after the log, so that an agent is never done before its last turn is there.
   * A write that fails does not keep the later ones from being tried.
   */
  private save(lines: readonly string[], unrecorded: readonly string[]): void {
    const { agent, spec, older, stored } = this;
    const { nextTurn } = this.state;
    const unrecordedLog = agent.file('unrecorded.jsonl');
    const write = (state: StateDraft): void => {
      const logged = { audit: logSize(agent.audit), unrecorded: logSize(unrecordedLog) };
      writeSavedState(agent, { state, spec, logged, nextTurn, older });
    };
    try {
      if (nextTurn > stored.nextTurn) write(JSON.parse(stored.text));
      if (!this.isSpecStored) this.changeSpec({});
    } finally {
      try {
        if (lines.length) appendLines(agent.audit, lines);
        if (unrecorded.length) appendLines(unrecordedLog, unrecorded);
      } finally {
        write(this.draft);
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
export function withRecording<T>(agent: AgentPaths, work: (recording: Recording) => T, isInside = false): T {
  makeHome(agent);
  return withLock(agent.file('lock'), () => {
    const recording = new Recording(agent, isInside);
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
  // `status` warns of a full disk and of a read-only workspace.
  orLog(`logging ${name} for ${agent.name}`, () =>
    appendLines(agent.audit, [JSON.stringify({ ts: Date.now(), event: name, agent: agent.name, turn: 0, ...fields })]),
  );
}

/** For code that runs inside an agent: a failure is logged where that is still possible, and never thrown. */
export function recordSafely<T>(agent: AgentPaths, work: (recording: Recording) => T): T | undefined {
  try {
    return withRecording(agent, work, true);
  } catch (error) {
    logError(`recording ${agent.name}`, error);
    logDirectly(agent, { event: 'commit_error', message: 'recording failed', error: messageOf(error) });
    return undefined;
  }
}
