import { existsSync } from 'node:fs';
import { stampOf, statOf } from '../../data/os/files';
import { readSavedState, readSharedFields, type SavedState } from '../../data/store/agent-state';
import { forEachEvent } from '../../data/store/audit-tail';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { type AgentState, newAgentState } from '../../domain/agent-state';
import type { TreeState } from '../../domain/checkpoint';
import { reduce } from '../../domain/reducer';

export function withoutModes(trees: readonly TreeState[]): TreeState[] {
  return trees.map((tree) => ({ ...tree, modes: [], changedAt: undefined }));
}

export function logSize(path: string): number {
  const stats = statOf(path);
  return stats?.isFile() ? stats.size : 0;
}

/** Applies the events of a log that came after its first `included` bytes. */
function replay(before: AgentState, path: string, included: number): AgentState {
  let state = before;
  const size = logSize(path);
  // In a log that was cut or emptied, only the time tells which events are new.
  const wasCut = size < included;
  forEachEvent(path, wasCut ? 0 : included, size, (event) => {
    if (!wasCut || (event.ts ?? 0) > before.lastAt) state = reduce(state, event).state;
  });
  return state;
}

/** The saved state, brought up to date with what was logged since. With none, the logs are replayed whole. */
export function catchUp(agent: AgentPaths, saved: SavedState | undefined): AgentState {
  const logged = replay(saved?.state ?? newAgentState(), agent.audit, saved?.logged.audit ?? 0);
  const recording = !existsSync(agent.file('killswitch'));
  const state = { ...logged, recording };
  return recording ? state : replay(state, agent.file('unrecorded.jsonl'), saved?.logged.unrecorded ?? 0);
}

/** Without recorder.json, the checkpoints give what the log does not hold. */
function withCheckpoints(agent: AgentPaths, state: AgentState): AgentState {
  const ledger = readLedger(agent);
  const last = ledger.at(-1);
  if (!last || last.id < state.nextCheckpoint) return state;
  const turnsSeen = ledger.reduce((most, { turn }) => Math.max(most, (turn ?? -1) + 1), 0);
  // What pi-shadow-git or a branch's source spent does not count against this agent's limits.
  const isInherited = !existsSync(agent.file('agent.json'));
  const lostTurns = Math.max(0, turnsSeen - state.nextTurn);
  return {
    ...state,
    nextTurn: state.nextTurn + lostTurns,
    head: lostTurns ? last.turn : state.head,
    spent: isInherited ? newAgentState().spent : { ...state.spent, turns: state.spent.turns + lostTurns },
    stats: { ...state.stats, commits: ledger.filter(({ commit }) => commit).length },
    nextCheckpoint: last.id + 1,
    base: withoutModes(last.trees),
    conversation: last.conversation,
  };
}

/** `isWhole` is false if a file was missing or damaged, and the state was rebuilt. */
export function loadState(agent: AgentPaths): { state: AgentState; isWhole: boolean } {
  const saved = readSavedState(agent);
  const shared = readSharedFields(agent);
  const state = catchUp(agent, saved);
  // Every version writes recorder.json, so its fields are the newest.
  return { state: shared ? { ...state, ...shared } : withCheckpoints(agent, state), isWhole: !!saved && !!shared };
}

/** It needs no lock, since each file is replaced in one step. It never writes. */
export function readState(agent: AgentPaths): AgentState {
  return loadState(agent).state;
}

/** For polling: it reads the state again only when that has changed. */
export function stateWatcher(agent: AgentPaths): () => AgentState {
  const files = [agent.file('recorder.json'), agent.file('agent-state.json')];
  let last: { stamp: string; state: AgentState } | undefined;
  return () => {
    const stamp = files.map((file) => stampOf(statOf(file))).join();
    if (last?.stamp !== stamp) last = { stamp, state: readState(agent) };
    return last.state;
  };
}
