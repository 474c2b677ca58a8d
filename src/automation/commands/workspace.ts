import type { Context } from '../../actions/action';
import { readConfig } from '../../data/config';
import { checkWorkspace, setUpWorkspace } from '../../data/workspace';
import { isVisible, type Owned } from '../../domain/automation/items';
import { errorCode, Refusal } from '../../domain/refusal';
import { table } from '../../domain/table';
import type { Coordinated } from '../coordinator';
import type { Event } from '../events';
import { hasBackgroundWork } from '../runner/driver';
import { ensureRunner, isInCodexSandbox } from '../runner/presence';
import type { Family, State } from '../state';
import { Store } from '../store';
import { self } from './inputs';

/** How the commands reach a workspace's state. */

export function stateOf({ root }: Context): State {
  checkWorkspace(root);
  return new Store(root).read();
}

/** Where a sandbox keeps an agent from writing, the error names the setting. */
export function writing<T>({ workspace, root }: Context, write: () => T): T {
  try {
    setUpWorkspace(workspace);
    return write();
  } catch (error) {
    if (!['EROFS', 'EACCES', 'EPERM'].includes(errorCode(error) ?? '') || !(isInCodexSandbox() || self())) throw error;
    const folder = JSON.stringify(root);
    throw new Refusal(
      'sandboxed',
      `${root} cannot be written from this shell, as in Codex's workspace-write sandbox.`,
      `Add ${folder} to writable_roots under [sandbox_workspace_write] in Codex's config.toml, or start Codex with --add-dir ${folder}.`,
    );
  }
}

export interface Changed extends Coordinated {
  /** To be added to the message. */
  warning: string;
}

/** Dispatches the event, and starts the runner if work is left for it. */
export function change(context: Context, event: Event): Changed {
  const { root } = context;
  readConfig(root);
  return writing(context, () => {
    const result = new Store(root).dispatch(event);
    const isServed =
      !(result.state.effects.length || hasBackgroundWork(result.state, Date.now())) || ensureRunner(root);
    const warning =
      "\nNo runner can start inside this sandbox. The agent's supervisor starts it; for an agent started by hand, run `mission-control runner` outside.";
    return { ...result, warning: isServed ? '' : warning };
  });
}

export function visible<Item extends Owned>({ items }: Family<Item>, all: boolean): Item[] {
  return all ? items : items.filter((item) => isVisible(item, self()));
}

export function listing(header: string[], rows: (string | number)[][], empty: string): string {
  return rows.length ? table([header, ...rows]) : empty;
}
