import { orLog } from '../../data/os/debug-log';
import { orElse, sizeOf } from '../../data/os/files';
import { readFileLines, textLines } from '../../data/os/lines';
import type { AgentPaths } from '../../data/store/paths';
import { readSpec } from '../../data/store/spec';
import { allAgents } from '../../data/store/workspace';
import { EXTERNAL_HARNESS } from '../../domain/agent';
import { isLiveGoal } from '../../domain/automation/items';
import { type AgentEvent, parseEvent, parseJson } from '../../domain/events';
import type { ObservedEvent } from './events';
import { runsGitCommit } from './git-commit';
import type { Cursor, State } from './state';

/** What the agents did since their logs were last read. */

interface Observation {
  at: number;
  event: ObservedEvent;
}

const ACTIVITY = new Set(['turn_start', 'tool_call', 'tool_result', 'turn_end']);

/** Where no item could react, the logs need not be read. */
function isListening({ tasks, loops, wakes, monitors, goals }: State): boolean {
  const inUse = loops.items.length + wakes.items.length + monitors.items.length > 0 || goals.items.some(isLiveGoal);
  return inUse || tasks.items.some(({ status, scope }) => status !== 'pending' || scope === 'memory');
}

/** Changes `cursor`, which remembers what one line means for a later one. */
function translate(line: AgentEvent, cursor: Cursor, isExternal: boolean): ObservedEvent[] {
  const { agent } = cursor;
  const call = ('toolCallId' in line && line.toolCallId) || '';
  const failure = (): ObservedEvent[] => {
    if (!('error' in line) || !line.error || cursor.failed) return [];
    cursor.failed = true;
    return [
      { type: 'agent_failed', agent, error: line.error === true ? (line.message ?? 'no reason given') : line.error },
    ];
  };
  switch (line.event) {
    case 'launched':
    case 'turn_start':
      Object.assign(cursor, { failed: false, commits: [] });
      return [];
    case 'tool_call':
      if (runsGitCommit(line.input)) cursor.commits = [...cursor.commits, call];
      return [];
    case 'tool_result':
      if (!cursor.commits.includes(call)) return [];
      cursor.commits = cursor.commits.filter((id) => id !== call);
      return line.error ? [] : [{ type: 'agent_committed', agent }];
    case 'agent_end':
      return [
        ...failure(),
        { type: 'agent_ended', agent },
        ...(isExternal ? [{ type: 'agent_exited', agent } as const] : []),
      ];
    case 'exited':
    case 'session_shutdown':
      return [...failure(), { type: 'agent_exited', agent }];
    case 'stopped':
      return [
        { type: 'agent_stopped', agent },
        { type: 'agent_quit', agent },
        { type: 'agent_exited', agent },
      ];
    case 'dismissed':
      return [
        { type: 'agent_stopped', agent },
        { type: 'agent_quit', agent },
      ];
    case 'stopping':
    case 'rollback':
    case 'undo':
    case 'redo':
      return [{ type: 'agent_stopped', agent }];
    default:
      return [];
  }
}

/** Gives the offset after the last whole line. A log that was cut is taken up at its new end. */
function readNewLines(path: string, offset: number, size: number, take: (line: AgentEvent) => void): number {
  if (size <= offset) return size;
  const lines = (bytes: Buffer): void => {
    for (const text of textLines(bytes)) {
      const line = parseEvent(parseJson(text));
      if (line) take(line);
    }
  };
  return orElse(() => readFileLines(path, offset, size, { lines }), 0);
}

function follow(
  agent: AgentPaths,
  known: Cursor | undefined,
  listens: boolean,
  now: number,
): { cursor: Cursor; seen: Observation[] } {
  const paths = { audit: agent.audit, unrecorded: agent.file('unrecorded.jsonl') };
  const sizes = { audit: sizeOf(paths.audit), unrecorded: sizeOf(paths.unrecorded) };
  if (known?.audit === sizes.audit && known.unrecorded === sizes.unrecorded) return { cursor: known, seen: [] };
  const spec = orLog("reading an agent's spec", () => readSpec(agent));
  const identity = spec?.id ?? known?.identity ?? null;
  const isReplaced = known !== undefined && known.identity !== null && known.identity !== identity;
  const start = known && !isReplaced ? known : { audit: 0, unrecorded: 0, commits: [], failed: false };
  const cursor: Cursor = { ...start, agent: agent.name, identity };
  const removal: Observation[] = isReplaced ? [{ at: 0, event: { type: 'agent_removed', agent: agent.name } }] : [];
  if (!listens) return { cursor: { ...cursor, ...sizes }, seen: removal };
  let seen: Observation[] = [];
  let activeAt: number | undefined;
  const take = (line: AgentEvent): void => {
    const at = Math.min(line.ts ?? now, now);
    // What a branch's log holds before this line is its source's past.
    if (line.event === 'branched' && start !== known) seen = [];
    if (ACTIVITY.has(line.event)) activeAt = at;
    for (const event of translate(line, cursor, spec?.harness === EXTERNAL_HARNESS)) seen.push({ at, event });
  };
  for (const log of ['audit', 'unrecorded'] as const)
    cursor[log] = readNewLines(paths[log], cursor[log], sizes[log], take);
  if (activeAt !== undefined) seen.push({ at: activeAt, event: { type: 'agent_active', agent: agent.name } });
  return { cursor, seen: [...removal, ...seen] };
}

/** The observations come oldest first. */
export function observe(root: string, state: State, now: number): { cursors: Cursor[]; seen: Observation[] } {
  const known = new Map(state.cursors.map((cursor) => [cursor.agent, cursor]));
  const listens = isListening(state);
  const followed = allAgents(root).map((agent) => follow(agent, known.get(agent.name), listens, now));
  for (const { cursor } of followed) known.delete(cursor.agent);
  const removals = [...known.keys()].map((agent): Observation => ({ at: 0, event: { type: 'agent_removed', agent } }));
  const seen = [...removals, ...followed.flatMap((one) => one.seen)].sort((a, b) => a.at - b.at);
  return {
    cursors: followed.map(({ cursor }) => cursor),
    seen: seen.map(({ at, event }) => ({ at: at || now, event })),
  };
}
