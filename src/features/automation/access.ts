import { constants, existsSync } from 'node:fs';
import { sandboxingHarness } from '../../core/harness/lookup';
import { canAccess, makeFolder, remove } from '../../data/os/files';
import { TAG_VARIABLE } from '../../data/os/processes';
import { saveEnvironment } from '../../data/os/saved-environment';
import { readConfig } from '../../data/store/config';
import { checkWorkspace, setUpWorkspace, type Workspace } from '../../data/store/workspace';
import { Refusal } from '../../domain/refusal';
import { HARNESSES } from '../../harnesses/list';
import type { Coordinated } from './coordinator';
import type { Event, NewMonitor } from './events';
import { automationFolder, monitorFile } from './paths';
import { hasBackgroundWork } from './runner/driver';
import { ensureRunner } from './runner/presence';
import type { State } from './state';
import { Store } from './store';

/** How commands and other features read and change a workspace's tasks, loops, monitors and goals. */

export function readAutomation(root: string): State {
  checkWorkspace(root);
  return new Store(root).read();
}

/** Where a sandbox keeps an agent from writing, the error names the setting. */
export function prepareAutomation(workspace: Workspace): void {
  const { root } = workspace;
  const nearest = [automationFolder(root), root].find((path) => existsSync(path)) ?? root;
  const sandboxing = sandboxingHarness(HARNESSES);
  if (sandboxing && !canAccess(nearest, constants.W_OK)) {
    throw new Refusal(
      'sandboxed',
      `${sandboxing.title}'s sandbox does not let this shell write to ${root}.`,
      `${sandboxing.shellSandbox.howToAllow(root)} That also lets monitors and checks run outside the sandbox.`,
    );
  }
  setUpWorkspace(workspace);
}

export interface Applied extends Coordinated {
  /** Work is waiting, and no runner could be started for it. */
  lacksRunner: boolean;
}

/** Dispatches the event, and starts the runner if work is left for it. */
export function applyEvent(workspace: Workspace, event: Event): Applied {
  const { root } = workspace;
  readConfig(root);
  prepareAutomation(workspace);
  const result = new Store(root).dispatch(event);
  const needsRunner = result.state.effects.length > 0 || hasBackgroundWork(result.state, Date.now());
  // A supervisor starts the runner for a command in its agent's sandbox.
  const isSupervised = Boolean(process.env[TAG_VARIABLE]);
  return { ...result, lacksRunner: needsRunner && !ensureRunner(root) && !isSupervised };
}

/** The command runs with the variables of whoever added it. They are on disk only until it starts. */
export function addMonitor(workspace: Workspace, monitor: Omit<NewMonitor, 'tag'>, env: NodeJS.ProcessEnv): Applied {
  const tag = crypto.randomUUID();
  prepareAutomation(workspace);
  makeFolder(automationFolder(workspace.root), 0o700);
  const saved = monitorFile(workspace.root, tag, 'env');
  saveEnvironment(saved, env);
  try {
    return applyEvent(workspace, { type: 'add_monitor', monitor: { ...monitor, tag } });
  } catch (error) {
    remove(saved);
    throw error;
  }
}
