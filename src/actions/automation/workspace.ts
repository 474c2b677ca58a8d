import { constants, existsSync } from 'node:fs';
import { canAccess } from '../../data/os/files';
import { TAG_VARIABLE } from '../../data/os/processes';
import { readConfig } from '../../data/store/config';
import { checkWorkspace, setUpWorkspace } from '../../data/store/workspace';
import { isVisible, type Owned } from '../../domain/automation/items';
import { Refusal } from '../../domain/refusal';
import { table } from '../../domain/table';
import type { Coordinated } from '../../features/automation/coordinator';
import type { Event } from '../../features/automation/events';
import { automationFolder } from '../../features/automation/paths';
import { hasBackgroundWork } from '../../features/automation/runner/driver';
import { ensureRunner, isInCodexSandbox, livingRunner } from '../../features/automation/runner/presence';
import type { Family, State } from '../../features/automation/state';
import { Store } from '../../features/automation/store';
import type { Context } from '../action';
import { self } from './inputs';

/** How the commands reach a workspace's state. */

export function stateOf({ root }: Context): State {
  checkWorkspace(root);
  return new Store(root).read();
}

/** Where a sandbox keeps an agent from writing, the error names the setting. */
export function prepareToWrite({ workspace, root }: Context): void {
  const nearest = [automationFolder(root), root].find((path) => existsSync(path)) ?? root;
  if (isInCodexSandbox() && !canAccess(nearest, constants.W_OK)) {
    const folder = JSON.stringify(root);
    throw new Refusal(
      'sandboxed',
      `Codex's sandbox does not let this shell write to ${root}.`,
      `Ask the user to add ${folder} to writable_roots under [sandbox_workspace_write] in Codex's config.toml, or to ` +
        `start Codex with --add-dir ${folder}. That also lets monitors and checks run outside the sandbox.`,
    );
  }
  setUpWorkspace(workspace);
}

export interface Changed extends Coordinated {
  /** To be added to the message. */
  warning: string;
}

/** Dispatches the event, and starts the runner if work is left for it. */
export function change(context: Context, event: Event): Changed {
  const { root } = context;
  readConfig(root);
  prepareToWrite(context);
  const result = new Store(root).dispatch(event);
  const needsRunner = result.state.effects.length > 0 || hasBackgroundWork(result.state, Date.now());
  const isSupervised = Boolean(process.env[TAG_VARIABLE]);
  const isServed = !needsRunner || ensureRunner(root) || isSupervised;
  const warning = '\nNo runner can start inside this sandbox. Ask the user to run `mission-control runner` outside.';
  return { ...result, warning: isServed ? '' : warning };
}

/** To be added to a list of background work. */
export function runnerWarning({ root }: Context, state: State): string {
  const isUnserved = hasBackgroundWork(state, Date.now()) && !isInCodexSandbox() && !livingRunner(root);
  return isUnserved ? '\n\nWork waits and no runner is alive. Start one with `mission-control runner`.' : '';
}

export function visible<Item extends Owned>({ items }: Family<Item>, all: boolean): Item[] {
  return all ? items : items.filter((item) => isVisible(item, self()));
}

export function listing(header: string[], rows: (string | number)[][], empty: string): string {
  return rows.length ? table([header, ...rows]) : empty;
}
