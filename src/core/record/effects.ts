import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { overlookFile } from '../../data/git/agent-repo';
import { logError, orLog } from '../../data/os/debug-log';
import { remove } from '../../data/os/files';
import { startNotifyCommand } from '../../data/os/notify-command';
import { updateManifestEntry } from '../../data/store/manifest';
import type { AgentPaths } from '../../data/store/paths';
import type { AgentSpec } from '../../domain/agent';
import type { AgentState } from '../../domain/agent-state';
import type { Config } from '../../domain/config';
import type { Effect } from '../../domain/live-effects';
import { messageOf } from '../../domain/refusal';
import { listedStatus } from '../../domain/status';

interface Recorded {
  agent: AgentPaths;
  spec: AgentSpec;
  state: AgentState;
  config: Config;
  emit(event: { event: 'manifest_error'; error: string }): void;
}

/** Writes state.json, which is for other programs. We never read it. */
export function writeStateFile({ agent, state }: Recorded): void {
  const { head, stats, report } = state;
  const lastTool = state.recording ? report.lastTool : null;
  const fields = { agent: agent.name, turn: head ?? 0, status: listedStatus(state), toolCalls: stats.toolCalls };
  const path = join(agent.dir, 'state.json');
  // Removed first, in case the agent put a link there.
  remove(path);
  writeFileSync(
    path,
    `${JSON.stringify({ ...fields, lastTool, lastActivity: Date.now(), errors: report.errors }, null, 2)}\n`,
  );
}

/** Writes the newest status to the manifest and to state.json. A failure here costs the agent nothing. */
export function publishStatus(recording: Recorded, effects: readonly Effect[]): void {
  const { agent, state } = recording;
  const status = effects.findLast((each) => each.effect === 'list')?.status;
  if (!status) return;
  const completedAt = status === 'done' || status === 'error' ? Date.now() : null;
  orLog('writing state.json', () => {
    // Until the first checkpoint, the folder holds only what the user put there.
    if (state.stats.commits) writeStateFile(recording);
    // A status that came after the last commit must not show as a change in `git status`. A running agent commits soon.
    if (state.stats.commits && status !== 'running') overlookFile(agent, 'state.json');
  });
  try {
    updateManifestEntry(agent.root, agent.name, { status, completedAt, pid: state.process?.pid ?? null });
  } catch (error) {
    logError('updating the manifest', error);
    recording.emit({ event: 'manifest_error', error: messageOf(error) });
  }
}

export function runNotifyCommand(recording: Recorded, effects: readonly Effect[]): void {
  const { agent, spec } = recording;
  for (const { status, detail } of effects.filter((each) => each.effect === 'notify')) {
    const { command } = recording.config.notify;
    // A run tells of its own end, and not of each agent's.
    if (!command || (spec.run && status === 'done')) continue;
    startNotifyCommand(agent.root, command, { agent: agent.name, status, detail });
  }
}
