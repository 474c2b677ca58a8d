import { stampOf, statOf } from '../../data/os/files';
import { readTimeline } from '../../data/store/audit-tail';
import { readDocument } from '../../data/store/documents';
import { readLedger } from '../../data/store/ledger';
import type { AgentPaths } from '../../data/store/paths';
import { type AgentState, RecorderStateSchema } from '../../domain/agent-state';
import type { TreeState } from '../../domain/checkpoint';

export function withoutModes(trees: readonly TreeState[]): TreeState[] {
  return trees.map((tree) => ({ ...tree, modes: [] }));
}

/** For a new agent, or one whose history was written by pi-shadow-git or copied by a branch. */
function stateFromHistory(agent: AgentPaths): AgentState {
  const { turns, head } = readTimeline(agent.audit);
  const ledger = readLedger(agent);
  const ended = turns.filter(({ endedAt }) => endedAt !== null).length;
  const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
  const toolCalls = sum(turns.map(({ tools }) => tools.length));
  const last = turns.at(-1);
  return {
    version: 1,
    nextTurn: (last?.turn ?? -1) + 1,
    head,
    open: last?.closedAt === null ? { turn: last.turn, tools: last.tools.length, results: 0, logged: true } : null,
    betweenPrompts: true,
    prompt: null,
    lastTool: null,
    errors: sum(turns.map(({ errors }) => errors)),
    stats: { commits: ledger.length, commitErrors: 0, toolCalls, turns: ended, patchesCaptured: 0 },
    spent: { turns: 0, cost: 0, unpriced: false },
    nextCheckpoint: (ledger.at(-1)?.id ?? -1) + 1,
    checkpointAt: 0,
    base: withoutModes(ledger.at(-1)?.trees ?? []),
    unsaved: null,
    process: null,
    claimed: false,
    ours: false,
    supervisor: null,
    pane: null,
    oneShot: false,
    conversation: null,
    rewound: false,
    intent: null,
    still: false,
    suspended: false,
    waiting: false,
    notes: [],
    listed: null,
    told: null,
    harness: {},
  };
}

/** It needs no lock, since the file is replaced in one step. */
export function readState(agent: AgentPaths): AgentState {
  return readDocument(agent.file('recorder.json'), RecorderStateSchema) ?? stateFromHistory(agent);
}

/** For polling: it reads the file again only when that has changed. */
export function stateWatcher(agent: AgentPaths): () => AgentState {
  let last: { stamp: string; state: AgentState } | undefined;
  return () => {
    const stamp = stampOf(statOf(agent.file('recorder.json')));
    if (last?.stamp !== stamp) last = { stamp, state: readState(agent) };
    return last.state;
  };
}
