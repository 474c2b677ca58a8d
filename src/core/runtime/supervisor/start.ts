import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { makeFolder } from '../../../data/os/files';
import { jobCommand, startJob } from '../../../data/os/jobs';
import { isAlive, refOf, TAG_VARIABLE } from '../../../data/os/processes';
import { saveEnvironment } from '../../../data/os/saved-environment';
import { currentPane, openWindow, paneExists } from '../../../data/os/tmux';
import { bundlePath } from '../../../data/store/paths';
import type { Pane } from '../../../domain/process';
import { Refusal } from '../../../domain/refusal';
import type { Recording } from '../../record/recording';

/** A pane in the tmux session that a new window would open in: ours, or else where the agent last ran. */
export function nearbyPane(last: Pane | null = null): Pane | undefined {
  return [currentPane(), last && { ...last, id: '' }].find(paneExists);
}

function writeCommand({ agent }: Recording): void {
  const script = `#!/bin/sh\nexec ${quote([process.execPath, bundlePath('cli.js')])} "$@"\n`;
  writeFileSync(join(makeFolder(agent.file('bin')), 'mission-control'), script, { mode: 0o700 });
}

/** Starts the agent's supervisor, unless it has one. It launches the harness as soon as the caller lets go of the lock. */
export function ensureSupervisor(recording: Recording): void {
  const { agent, spec, state } = recording;
  if (isAlive(state.supervisor)) return;
  const isRunning = isAlive(state.process);
  const near = spec.headless || isRunning ? undefined : nearbyPane(state.launch.pane);
  // It must not count as a process of the agent whose shell started it.
  const env = { ...process.env, [TAG_VARIABLE]: undefined };
  writeCommand(recording);
  // A pane gets tmux's environment and not ours, and arguments would show keys to every user.
  saveEnvironment(agent.file('launch.json'), env);
  const window = near && openWindow(near, agent.name, jobCommand('supervisor', [agent.root, agent.name]));
  const { pid } = window ?? startJob('supervisor', [agent.root, agent.name]);
  if (!pid) throw new Refusal('failed', `The supervisor of ${agent.name} could not be started.`, 'Try again.');
  if (!isRunning) recording.note({ event: 'launch_planned', pane: window?.pane });
  recording.emit({ event: 'supervised', pid, pidStart: refOf(pid).start });
}
