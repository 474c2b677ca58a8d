import { existsSync } from 'node:fs';
import { stampOf, statOf } from '../../data/os/files';
import { isAlive } from '../../data/os/processes';
import { readSavedState } from '../../data/store/agent-state';
import { forEachEvent } from '../../data/store/audit-tail';
import { readLedger } from '../../data/store/ledger';
import { hasRecorderFile, readOlderState, withRecorderFile } from '../../data/store/migrate/agent-state';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { EXTERNAL_HARNESS } from '../../domain/agent';
import { type AgentState, newAgentState, type StateDraft } from '../../domain/agent-state';
import { reduceLive } from '../../domain/live-effects';
import type { ProcessRef } from '../../domain/process';
import { reduce } from '../../domain/reducer';
import { Refusal } from '../../domain/refusal';

export interface Loaded {
  state: StateDraft;
  /** False if it was rebuilt or migrated, and so has yet to be saved. */
  isSaved: boolean;
  /** The living processes of an older build that record it. */
  older: ProcessRef[];
}

export function logSize(path: string): number {
  const stats = statOf(path);
  return stats?.isFile() ? stats.size : 0;
}

/** Applies the events of a log that came after its first `included` bytes, or with no saved state all of them. */
function replay(state: StateDraft, path: string, included: number | undefined): void {
  const [size, savedAt] = [logSize(path), state.lastAt];
  // In a log that was cut or emptied, only the time tells which events are new.
  const wasCut = size < (included ?? 0);
  // Others were told of a whole history long ago.
  const apply = included === undefined ? reduceLive : reduce;
  forEachEvent(path, wasCut ? 0 : (included ?? 0), size, (event) => {
    if (!wasCut || (event.ts ?? 0) > savedAt) apply(state, event);
  });
}

function processesOf({ process, supervisor, limitWatcher }: AgentState): ProcessRef[] {
  return [process, supervisor, limitWatcher].flatMap((each) => each ?? []);
}

/**
 * The one reader of an agent's state: what was saved, brought up to date with what was logged since. It needs no lock,
 * and never writes. `ofLog` spares it the replay of a whole log, where the caller has folded that.
 */
export function loadState(agent: AgentPaths, ofLog?: AgentState): Loaded {
  const own = readSavedState(agent);
  const ourPids = own?.revision ? processesOf(own.state).map(({ pid }) => pid) : [];
  const saved = own ?? readOlderState(agent);
  const state = saved?.state ?? (ofLog ? (structuredClone(ofLog) as StateDraft) : newAgentState());
  if (saved || !ofLog) replay(state, agent.audit, saved?.logged.audit);
  reduce(state, { event: existsSync(agent.file('killswitch')) ? 'disabled' : 'enabled' });
  if (!state.recording) replay(state, agent.file('unrecorded.jsonl'), saved?.logged.unrecorded);
  reduce(state, { event: 'turns_found', nextTurn: saved?.nextTurn ?? 0 });

  const olderWrote = hasRecorderFile(agent);
  const isSaved = !!own && !olderWrote;
  // Beside our own file, recorder.json was rebuilt from the log and the ledger, and knows no more than they do.
  const migrated = own ? undefined : withRecorderFile(agent, state);
  if (!isSaved && !migrated && existsSync(agent.file('checkpoints.jsonl'))) {
    const isInherited = !existsSync(agent.file('agent.json'));
    reduce(state, { event: 'ledger_found', ledger: readLedger(agent), isInherited });
  }
  const running = olderWrote || (own && !own.revision) ? processesOf(migrated ?? state) : [];
  const unknown = running.filter(({ pid }) => !ourPids.includes(pid));
  const older = [...(own?.older ?? []), ...unknown].filter((each) => isAlive(each));
  // The process of an agent that reports through `record` runs no code of ours.
  const isExternal = older.length > 0 && readSpec(agent)?.harness === EXTERNAL_HARNESS;
  return { state: migrated ?? state, isSaved, older: isExternal ? [] : older };
}

export function readState(agent: AgentPaths): AgentState {
  return loadState(agent).state;
}

/** It changes whenever the state is saved, and is empty if that never happened. */
export function stateStamp(agent: AgentPaths): string {
  return stampOf(statOf(agent.file('saved-state.json'))) || stampOf(statOf(agent.file('recorder.json')));
}

/** For polling: it reads the state again only when that has changed. */
export function stateWatcher(agent: AgentPaths): () => AgentState {
  let last: { stamp: string; state: AgentState } | undefined;
  return () => {
    const stamp = stateStamp(agent);
    if (last?.stamp !== stamp) last = { stamp, state: readState(agent) };
    return last.state;
  };
}

export function recordedByOlder({ name }: AgentPaths): Refusal {
  return new Refusal(
    'older_recorder',
    `An older mission-control is still recording ${name}, so this one cannot steer or change it.`,
    `Let it exit, or run \`mission-control stop ${name}\`. If you started it by hand, run \`mission-control setup\` before you start it again.`,
  );
}
