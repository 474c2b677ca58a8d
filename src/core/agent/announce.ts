import { spawn } from 'node:child_process';
import { TAG_VARIABLE } from '../../data/os/processes';
import { updateManifestEntry } from '../../data/store/manifest';
import { messageOf } from '../../domain/refusal';
import type { Status } from '../../domain/status';
import { oneLine } from '../../domain/text';
import type { Recording } from './recording';

/** Writes a change of life to the manifest. A manifest that cannot be written costs the agent nothing. */
export function listAs(recording: Recording, status: 'pending' | 'running' | 'done' | 'error'): void {
  const { agent, state } = recording;
  if (state.listed === status) return;
  state.listed = status;
  const completedAt = status === 'done' || status === 'error' ? Date.now() : null;
  try {
    updateManifestEntry(agent.root, agent.name, { status, completedAt, pid: state.process?.pid ?? null });
  } catch (error) {
    recording.log('manifest_error', { error: messageOf(error) });
  }
}

/** Runs the config's notify command, once for each time that the agent comes to `status`. */
export function announce({ agent, spec, state, config }: Recording, status: Status, detail = ''): void {
  if (state.told === status) return;
  state.told = status;
  if (!config.notify.command || (spec.run && status === 'done')) return;
  const env = {
    ...process.env,
    [TAG_VARIABLE]: undefined,
    MISSION_CONTROL_AGENT: agent.name,
    MISSION_CONTROL_STATUS: status,
    MISSION_CONTROL_DETAIL: oneLine(detail),
  };
  const child = spawn('/bin/sh', ['-c', config.notify.command], {
    cwd: agent.root,
    env,
    stdio: 'ignore',
    detached: true,
  });
  child.on('error', () => undefined).unref();
}
